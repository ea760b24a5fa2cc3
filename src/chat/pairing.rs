//! Becoming an owner by sending a code, on the platforms that cannot say who owns a bot.

use super::conversation::Chat;
use super::memory::Kind;
use crate::auth::ChatSender;
use crate::model::{PlatformId, Result};
use crate::present::{Line, Reply, Tone};
use crate::store::{PAIRING_MINUTES, WriteTx};

impl Chat {
    /// `None` if the sender is guessing too fast to be answered.
    pub(super) async fn pair(&self, sender: &ChatSender, code: &str) -> Option<Reply> {
        if sender.is_outsider || !self.may_answer(sender) {
            return None;
        }
        let (code, person, name) = (code.to_owned(), sender.user.clone(), sender.name.clone());
        let pair = move |tx: &WriteTx| tx.pair(&code, &person, &name);
        Some(match self.store.write(&self.gate.system(), pair).await {
            Ok(true) => {
                tracing::info!(person = %sender.user, "paired as an owner");
                self.learn_name(sender.user.clone(), sender.name.clone());
                let mut reply = Reply::saying(Tone::Success, "You are now an owner of this Workboard.");
                let bind = Line::from("To give a channel or a group a board, add me to it and send ");
                reply.line(
                    bind.code(self.command_in_groups(sender.user.platform(), "bind"))
                        .text(" there."),
                );
                reply
            }
            Ok(false) => {
                let line =
                    format!("That code is wrong, used, or over {PAIRING_MINUTES} minutes old. For a new one, run ");
                Reply::saying(
                    Tone::Refusal,
                    Line::from(line).code("workboard pair").text(" on the host."),
                )
            }
            Err(error) => error.into(),
        })
    }

    pub(crate) async fn new_pairing_code(&self, platform: PlatformId) -> Result<String> {
        self.store
            .write(&self.gate.system(), move |tx| tx.new_pairing_code(platform))
            .await
    }

    /// Lets `workboard pair` know of a bot whose token only `serve` has.
    pub(super) async fn note_bot(&self, platform: PlatformId, name: &str) {
        self.memory.remember(Kind::Fact, format!("bot {platform}"), &name);
        self.memory.save().await;
    }

    pub(super) fn bot_name(&self, platform: PlatformId) -> Option<String> {
        self.memory.recall(&format!("bot {platform}"))
    }

    /// Telegram may keep a command from the bot unless it names the bot.
    pub(super) fn command_in_groups(&self, platform: PlatformId, verb: &str) -> String {
        match self.bot_name(platform).filter(|_| platform == PlatformId::Telegram) {
            Some(bot) => format!("/workboard@{bot} {verb}"),
            None => format!("/workboard {verb}"),
        }
    }
}
