//! Message in to reply out, in this process: parsing, the gate, the store and the reply's text, with no transport.

use std::time::{Duration, Instant};

use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;
use workboard::app::{Config, Parts};
use workboard::auth::{ChatSender, Sender};
use workboard::commands::{Commands, Input};
use workboard::dispatch::Lock;
use workboard::gateway::{Server, Services};
use workboard::model::{ChannelId, PersonId, PlatformId};

use crate::bench::Bench;
use crate::chat::{Chat, Options, Script, typed};
use crate::report::{Sheet, rounds};
use crate::support::discord::id_of;

/// Long enough for the last commit to have been announced, so that it is not taken for the next one.
const SETTLING: Duration = Duration::from_millis(20);

struct Handler(Commands, Sender);

impl Chat for Handler {
    async fn send(&mut self, verb: &str, options: Options<'_>) -> (String, Duration) {
        let (message, began) = (typed(verb, options), Instant::now());
        let reply = self.0.answer(&self.1, Input::Text(&message)).await.0.to_string();
        (reply, began.elapsed())
    }
}

pub async fn measure(Bench { team, known }: Bench, sheet: &mut Sheet) {
    let config = Config::load(Some(&team.install.config()), None).unwrap();
    let Parts {
        store,
        gate,
        dispatcher,
        commands,
        ..
    } = Parts::open(config).unwrap();
    let user = PersonId::new(PlatformId::Discord, id_of("ada"));
    let channel = ChannelId::new(PlatformId::Discord, id_of("general"));
    gate.people().set_application_owners(vec![user.clone()]);
    let chat = Handler(
        commands.clone(),
        Sender::Chat(ChatSender::new(user, "ada", Some(channel))),
    );

    let stop = CancellationToken::new();
    let services = Services::new(store.clone(), gate, dispatcher.clone());
    let tools = Server::for_workers(services).await.unwrap();
    let dispatching = dispatcher
        .run(Lock::acquire(&store, "serve").unwrap(), tools.mcp_url(), stop.clone())
        .unwrap();
    let (dispatching, tools) = (tokio::spawn(dispatching), tokio::spawn(tools.run(stop.clone())));

    let mut script = Script { chat, sheet };
    script.reads(&known).await;
    script.deep_page(&known).await;
    bare_commits(&team.install.root().join("bare.db"), script.sheet);
    script.writes(&known).await;
    for _ in 0..51 {
        let mut changes = store.changes().unwrap();
        let card = script
            .create(
                "create, ready",
                &[("title", "Work"), ("status", "ready"), ("agent", "builder")],
            )
            .await;
        changes.changed().await.unwrap();
        // The launch begins once the claim is committed, which is the next change. This thread is then busy launching.
        let runtime = Handle::current();
        let claimed = std::thread::spawn(move || runtime.block_on(changes.changed()).map(|()| Instant::now()));
        let began = Instant::now();
        let (reply, _) = script.chat.send("dispatch", &[]).await;
        assert!(reply.contains("builder"), "{reply}");
        script.sheet.record_time(
            "dispatch, from the command to the launch",
            claimed.join().unwrap().unwrap() - began,
        );
        dispatcher.idle().await;
        // In review, it would keep the agent's slot from the next one.
        script.chat.send("archive", &[("card", &card)]).await;
        tokio::time::sleep(SETTLING).await;
    }
    script.queue().await;
    stop.cancel();
    dispatching.await.unwrap();
    tools.await.unwrap();
}

/// What the disk allows: one small row a commit, with the same settings.
fn bare_commits(path: &std::path::Path, sheet: &mut Sheet) {
    let connection = rusqlite::Connection::open(path).unwrap();
    connection
        .execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE bare (text)")
        .unwrap();
    let mut insert = connection
        .prepare("INSERT INTO bare VALUES ('Card number 1 with an ordinary title')")
        .unwrap();
    // Until the log has wrapped once, each commit also grows the file, which is slower.
    for _ in 0..1100 {
        insert.execute([]).unwrap();
    }
    for _ in rounds(1) {
        let began = Instant::now();
        insert.execute([]).unwrap();
        sheet.record_time("a bare durable commit", began.elapsed());
    }
}
