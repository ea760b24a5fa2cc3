//! An installation whose bot talks to the fake of any platform, and waiting for what it posts.

use serde_json::json;
use workboard::store::Tx;

use super::{Chat, Facts, Fault, Kind, Shown};
use crate::support::discord::Discord;
use crate::support::install::Install;
use crate::support::process::Process;
use crate::support::slack::Slack;
use crate::support::telegram::Telegram;

/// The one list of the fakes.
pub async fn every_platform() -> Vec<Chat> {
    vec![
        Discord::start().await.chat(),
        Slack::start().await.chat(),
        Telegram::start().await.chat(),
    ]
}

/// Gives `install` a bot on each of `chats`, with `ada` as its owner.
pub fn join_with_owner(install: &mut Install, chats: &[Chat]) {
    for chat in chats {
        let (facts, settings) = chat.with(|world| (world.facts(), world.set_up()));
        facts
            .tokens
            .iter()
            .for_each(|(name, value)| install.set_env(name, value));
        install.configure(&format!("[{}]\napi_base = {:?}\n{settings}", facts.name, chat.url()));
    }
    let owners: Vec<_> = chats.iter().map(|chat| chat.person("ada")).collect();
    install.configure(&format!("[auth]\nowners = {}", json!(owners)));
}

/// `ada` is the owner, `al` an admin and `cy` a writer. Anyone else may read `#general`, which has the default board.
pub struct Room {
    pub chat: Chat,
    pub install: Install,
}

impl Room {
    pub fn on(chat: Chat) -> Self {
        let mut install = Install::new();
        join_with_owner(&mut install, std::slice::from_ref(&chat));
        install.configure("[gateway]\nlisten = \"127.0.0.1:0\"");
        for (name, scope) in [("al", "operator.admin"), ("cy", "operator.write")] {
            install.configure(&format!(
                "[[auth.grants]]\nto = {:?}\nscopes = [{scope:?}]",
                chat.person(name)
            ));
        }
        chat.bind(&install, "general", "default");
        Self { chat, install }
    }

    pub fn bind(&self, channel: &str, board: &str) {
        self.chat.bind(&self.install, channel, board);
    }

    pub fn bind_for_readers(&self, channel: &str, board: &str, readers: &[String]) {
        self.bind(channel, board);
        self.install.configure(&format!("readers = {}", json!(readers)));
    }

    /// Starts `workboard serve` and waits until the bot is connected.
    pub async fn serve(&self) -> Process {
        let before = self.chat.with(|world| world.connections());
        let server = self.install.serve().await;
        self.chat.connects_after(before).await;
        server
    }

    pub fn comments(&self, card: &str) -> Vec<String> {
        let card = self.install.card(card);
        let comments = card["metadata"]["comments"].as_array().into_iter().flatten();
        comments.map(|it| it["body"].as_str().unwrap().to_owned()).collect()
    }

    /// Waits until the file holds this many messages that have not been carried out yet.
    pub async fn until_unfinished(&self, count: usize) {
        let start = format!("{} unfinished ", self.chat.facts().name);
        let is_so = |tx: &Tx| Ok((tx.remembered_under(&start)?.len() == count).then_some(()));
        self.install.until_stored("the unfinished messages", is_so).await;
    }

    /// Has the running `serve` start a card with these steps, with no word in chat.
    pub fn start(&self, steps: &[&str]) -> String {
        let card = self.install.scripted(steps, &[]);
        self.install.chat(&[&format!("start {card}")]);
        card
    }
}

impl Chat {
    pub fn facts(&self) -> &'static Facts {
        self.with(|world| world.facts())
    }

    pub fn person(&self, name: &str) -> String {
        self.with(|world| world.id(Kind::Person, name))
    }

    pub fn role(&self, name: &str) -> String {
        self.with(|world| world.id(Kind::Role, name))
    }

    pub fn channel(&self, name: &str) -> String {
        self.with(|world| world.id(Kind::Channel, name))
    }

    pub fn bind(&self, install: &Install, channel: &str, board: &str) {
        install.configure(&format!(
            "[[channels]]\nid = {:?}\nboard = {board:?}",
            self.channel(channel)
        ));
    }

    pub async fn set_role(&self, person: &str, role: &str, is_held: bool) {
        self.with(|world| world.set_role(person, role, is_held));
        self.heard_all().await;
    }

    pub async fn heard_all(&self) {
        self.until("the bot to take all", |world| world.has_heard_all().then_some(()))
            .await;
    }

    pub async fn connects_after(&self, connections: usize) {
        self.until("the bot to connect", |world| {
            (world.connections() > connections).then_some(())
        })
        .await;
    }

    pub fn spoil_posts(&self, faults: &[Fault]) {
        let post = self.facts().post;
        self.with(|world| world.traffic().inject(post, faults.iter().copied()));
    }

    pub async fn has_tried(&self, kind: &str, times: usize) {
        self.until(kind, |world| (world.traffic().count(kind) >= times).then_some(()))
            .await;
    }

    pub fn shown(&self) -> Vec<Shown> {
        self.with(|world| world.shown_since(None))
    }

    /// The messages with these words that everyone in a channel can see, apart from its threads.
    pub fn posts(&self, channel: &str, words: &str) -> Vec<Shown> {
        let place = Some(self.channel(channel));
        self.shown()
            .into_iter()
            .filter(|it| is_post(it, &place, words))
            .collect()
    }

    /// Where a bot cannot look for what it may have posted, it may post again if it says so.
    #[track_caller]
    pub fn assert_told_once(&self, channel: &str, words: &str) {
        let posts = self.posts(channel, words);
        let is_owned_up = !self.facts().has_history && posts.iter().skip(1).all(|it| it.says("may repeat"));
        assert!(
            posts.len() == 1 || (posts.len() > 1 && is_owned_up),
            "{words}: {posts:#?}"
        );
    }

    /// Waits for the first of [`Self::posts`].
    pub async fn post(&self, channel: &str, words: &str) -> Shown {
        let place = Some(self.channel(channel));
        self.shows(words, |it| is_post(it, &place, words)).await
    }

    /// Waits for a message in `#general` that has this button and these words.
    pub async fn offering(&self, label: &str, words: &str) -> Shown {
        let place = Some(self.channel("general"));
        self.shows(label, |it| is_post(it, &place, words) && it.offers(label))
            .await
    }

    pub async fn dm(&self, name: &str, words: &str) -> Shown {
        let person = Some(self.person(name));
        self.shows(words, |it| {
            it.place.is_none() && it.only_for == person && it.says(words)
        })
        .await
    }

    /// Waits until `message` has been edited to hold `words`.
    pub async fn edited(&self, message: &Shown, words: &str) -> Shown {
        self.shows(words, |it| it.id == message.id && it.says(words)).await
    }

    /// Waits for a file with this name, and returns its text.
    pub async fn file(&self, name: &str) -> String {
        let shown = self.shows(name, |it| it.files.iter().any(|(it, _)| it == name)).await;
        shown.files.into_iter().find(|(it, _)| it == name).unwrap().1
    }

    pub async fn shows(&self, what: &str, is_it: impl Fn(&Shown) -> bool) -> Shown {
        self.until(what, |world| world.shown_since(None).into_iter().find(&is_it))
            .await
    }
}

fn is_post(message: &Shown, place: &Option<String>, words: &str) -> bool {
    message.place == *place && message.only_for.is_none() && message.thread.is_none() && message.says(words)
}
