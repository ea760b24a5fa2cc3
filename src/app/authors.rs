//! Whether the author of a repeating card may still write on its board.

use std::sync::Arc;

use futures_util::FutureExt;

use super::config::Config;
use super::parts::Parts;
use crate::auth::{ChatSender, Client, Gate, Sender};
use crate::model::{Access, Author, BoardId, ChatId, Error};

pub(super) fn check_for(parts: &Parts) {
    let known = Arc::new((parts.config.clone(), Arc::clone(&parts.gate)));
    parts.dispatcher.check_authors_with(Box::new(move |author, board| {
        std::future::ready(may_write(&known.0, &known.1, author, &board)).boxed()
    }));
}

/// Only a clear refusal ends a repeat.
fn may_write(config: &Config, gate: &Gate, Author { actor, channel, roles }: Author, board: &BoardId) -> bool {
    let sender = if let Some(name) = actor.id.strip_prefix("client:") {
        let tokens = config.auth.tokens.iter().filter(|token| token.name == name);
        Sender::Client(Client {
            name: name.to_owned(),
            scopes: tokens.flat_map(|token| token.scopes.clone()).collect(),
        })
    } else if let Ok(user) = actor.id.parse::<ChatId>() {
        // The author may own the application, which only the platform can say, once it has connected.
        if config.auth.owners.is_empty() && gate.owners().is_empty() {
            return true;
        }
        Sender::Chat(ChatSender {
            user,
            name: actor.name,
            roles,
            channel,
        })
    } else {
        return true;
    };
    let grant = gate
        .admit(&sender, Access::Write)
        .and_then(|grant| grant.for_board(Some(board)));
    !matches!(grant, Err(Error::Denied { .. } | Error::Unbound))
}
