//! What `grant` asks for.

use super::names::Resolver;
use crate::commands::command::Command;
use crate::commands::grammar::{Arguments, bare_word};
use crate::commands::verbs::ACCESS_WORDS;
use crate::model::{Access, Error, PlatformId, Result, Who, shorten};

impl Resolver<'_> {
    pub(super) fn access_to_give(&mut self, given: &Arguments) -> Result<Command> {
        if self.chat_sender().is_some() && self.grant.board().is_none() && given.get("board").is_none() {
            return Err(Error::refused(
                "A grant is for one board. Use this command in that board's channel, or name it with --board.",
            ));
        }
        let board = self.board(given.get("board"))?.unwrap_or_default();
        let author = self.context.quoted.as_ref().and_then(|quoted| quoted.author.clone());
        let is_access = |word: &&str| ACCESS_WORDS.iter().any(|known| known.eq_ignore_ascii_case(word));
        let (who, word) = match (given.get("who").map(bare_word), given.get("access"), author) {
            (None, None, _) => return Ok(Command::Grants(board)),
            // In a reply, the person is whoever wrote the other message.
            (Some(word), None, Some(author)) if is_access(&word) => (Who::Person(author), word),
            (None, Some(word), Some(author)) => (Who::Person(author), word),
            (Some(who), Some(word), _) => (self.who(who)?, word),
            _ => return Err(Error::invalid("Say who, and then read, write, admin or none.")),
        };
        let access = match word.to_ascii_lowercase().as_str() {
            "read" => Some(Access::Read),
            "write" => Some(Access::Write),
            "admin" => Some(Access::Admin),
            _ => None,
        };
        Ok(Command::Grant { board, who, access })
    }

    /// An id without its platform is one of the sender's own platform.
    fn who(&self, typed: &str) -> Result<Who> {
        let platform = self.chat_sender().map(|sender| sender.user.platform());
        match platform.filter(|_| !typed.contains(':')) {
            None => typed.parse(),
            Some(platform) => format!("{platform}:{typed}").parse().map_err(|_| {
                let advice = match platform {
                    // It tells a bot nothing about a username.
                    PlatformId::Telegram => "Reply to a message of theirs with this command and only the access.",
                    _ => "Pick them from the list that @ opens.",
                };
                Error::invalid(format!("I cannot tell who \"{}\" is. {advice}", shorten(typed, 40)))
            }),
        }
    }
}
