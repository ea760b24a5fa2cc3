//! `workboard chat`.

use super::Parts;
use super::tasks::Tasks;
use crate::auth::Sender;
use crate::chat::terminal::Terminal;
use crate::cli::Role;

pub(super) async fn run(parts: Parts, role: Role) -> anyhow::Result<()> {
    let mut tasks = Tasks::new()?;
    let sender = Sender::Local { reader: role == Role::Reader };
    let terminal = Terminal::open(parts.store.beside(".history"))?;
    let (commands, dispatcher, stop) = (parts.commands.clone(), parts.dispatcher.clone(), tasks.stop());
    let conversation = async move {
        terminal.converse(&commands, &sender).await?;
        dispatcher.idle().await;
        anyhow::Ok(())
    };
    tasks.spawn("chat", async move { stop.run_until_cancelled(conversation).await.unwrap_or(Ok(())) });
    tasks.finish().await
}
