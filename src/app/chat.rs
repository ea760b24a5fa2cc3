//! `workboard chat`.

use futures_util::FutureExt;

use super::parts::Parts;
use super::tasks::Tasks;
use super::workers;
use crate::auth::Sender;
use crate::chat::terminal::{Announcer, Terminal};
use crate::cli::Role;
use crate::dispatch::Lock;
use crate::gateway::{LocalServer, Server};
use crate::model::{Access, Error};
use crate::present::{Reply, Tone};
use crate::store::Store;

pub(super) async fn run(parts: Parts, role: Role) -> anyhow::Result<()> {
    let mut tasks = Tasks::new()?;
    let sender = Sender::Local {
        reader: role == Role::Reader,
    };
    let terminal = Terminal::open(parts.store.beside(".history"))?;
    let announcer = Announcer::new(
        parts.store.clone(),
        parts.local_grant()?,
        parts.dispatcher.clone(),
        terminal.screen(),
    )?;
    parts.dispatcher.leave_earlier_queue();
    if role == Role::Owner && !parts.config.agents.is_empty() {
        match Lock::acquire(&parts.store, "chat") {
            Ok(lock) => workers::take_charge(&parts, lock, Server::for_workers(parts.services()).await?, &mut tasks)?,
            // Another process has the workers.
            Err(Error::Refused(_)) => {}
            Err(error) => return Err(error.into()),
        }
    }
    let store = parts.store.clone();
    let hand_over = move |message| ask_server(store.clone(), role, message).boxed();
    let (commands, stop) = (parts.commands.clone(), tasks.stop());
    let conversation = async move {
        announcer
            .accompany(terminal.converse(&commands, &sender, &hand_over))
            .await
    };
    tasks.spawn("chat", async move {
        stop.run_until_cancelled(Box::pin(conversation)).await.unwrap_or(Ok(()))
    });
    tasks.finish().await
}

/// `None` if no `serve` is there to ask. It is looked for each time, since one may come or go while this runs.
async fn ask_server(store: Store, role: Role, message: String) -> Option<Reply> {
    let access = if role == Role::Reader {
        Access::Read
    } else {
        Access::Admin
    };
    match LocalServer::find(&store)?.say(&message, access).await {
        Ok(text) => {
            let mut reply = Reply::new(Tone::Neutral);
            text.lines().for_each(|line| reply.line(line.to_owned()));
            Some(reply)
        }
        Err(error) => Some(Reply::saying(
            Tone::Refusal,
            format!("`workboard serve` did not answer: {error}"),
        )),
    }
}
