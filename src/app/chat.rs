//! `workboard chat`.

use super::Parts;
use super::tasks::Tasks;
use crate::auth::Sender;
use crate::chat::terminal::{Announcer, Terminal};
use crate::cli::Role;

pub(super) async fn run(parts: Parts, role: Role) -> anyhow::Result<()> {
    let mut tasks = Tasks::new()?;
    let sender = Sender::Local { reader: role == Role::Reader };
    let terminal = Terminal::open(parts.store.beside(".history"))?;
    let announcer =
        Announcer::new(parts.store.clone(), parts.local_grant()?, parts.dispatcher.clone(), terminal.screen())?;
    let (commands, stop) = (parts.commands.clone(), tasks.stop());
    let conversation = async move { announcer.accompany(terminal.converse(&commands, &sender)).await };
    tasks.spawn("chat", async move { stop.run_until_cancelled(conversation).await.unwrap_or(Ok(())) });
    tasks.finish().await
}
