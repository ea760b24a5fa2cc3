//! Whether the author of a repeating card may still write on its board.

use std::sync::Arc;

use futures_util::FutureExt;

use super::config::Config;
use super::parts::Parts;
use crate::auth::{ChatSender, Client, Gate, Sender};
use crate::chat::Chat;
use crate::model::{Access, Author, BoardId, Error, PersonId, PlatformId};

pub(super) fn check_for(parts: &Parts) {
    let known = Arc::new((parts.config.clone(), Arc::clone(&parts.gate), Arc::clone(&parts.chat)));
    parts.dispatcher.check_authors_with(Box::new(move |author, board| {
        let known = Arc::clone(&known);
        async move { may_write(&known.0, &known.1, &known.2, author, &board).await }.boxed()
    }));
}

/// Only a clear refusal ends a repeat.
async fn may_write(config: &Config, gate: &Gate, chat: &Chat, author: Author, board: &BoardId) -> bool {
    let Author {
        actor,
        channel,
        mut roles,
    } = author;
    let sender = if let Some(name) = actor.id.strip_prefix("client:") {
        let tokens = config.auth.tokens.iter().filter(|token| token.name == name);
        Sender::Client(Client {
            name: name.to_owned(),
            scopes: tokens.flat_map(|token| token.scopes.clone()).collect(),
        })
    } else if let Ok(user) = actor.id.parse::<PersonId>() {
        // The author may own the application, which only Discord can say, once it has connected.
        let owners = gate.people().holders(user.platform(), None, Access::Owner);
        if user.platform() == PlatformId::Discord && !owners.is_ok_and(|owners| !owners.is_empty()) {
            return true;
        }
        // Where the platform cannot be asked now, the roles that they had when they wrote it must do.
        if let Some(channel) = channel.as_ref().filter(|_| !roles.is_empty())
            && let Some(member) = chat.lookups.member(channel, &user).await
        {
            roles = member.map(|member| member.roles).unwrap_or_default();
        }
        Sender::Chat(ChatSender {
            roles,
            ..ChatSender::new(user, actor.name, channel)
        })
    } else {
        return true;
    };
    let grant = gate
        .admit(&sender, Access::Write)
        .and_then(|grant| grant.for_board(Some(board)));
    !matches!(grant, Err(Error::Denied { .. } | Error::Unbound))
}
