//! A worker's request for leave to act, shown for as long as it is open.
//!
//! A request lives only as long as its worker, so nothing about it is stored.

use super::audience::interested_in;
use super::jobs::{Jobs, persistently};
use super::service::{Outbox, or_nothing};
use crate::chat::platform::{Buttons, Key, Platform, Sent};
use crate::commands::permission_buttons;
use crate::dispatch::PermissionRequest;
use crate::model::{ChatId, Result};
use crate::present::{Block, Line, Reply, Tone, printable};
use crate::store::Destination;

/// The longest action that every platform shows as one unbroken block, in UTF-16 units.
const MAX_ACTION: usize = 1800;

impl Outbox {
    pub(super) async fn show_requests(&self, platform: &impl Platform) {
        let (mut showing, mut activity) = (Jobs::new(), self.activity());
        loop {
            for request in self.dispatcher.requests(&self.system) {
                for to in or_nothing(self.destinations_for(&request)) {
                    let request = request.clone();
                    showing.start((request.id.clone(), to.clone()), async move {
                        if let Err(failure) = self.show_request(platform, &request, &to).await {
                            tracing::warn!(%failure, "could not show a worker's request in {to}");
                        }
                        // Ending sooner would start it again.
                        self.until_closed(&request).await;
                    });
                }
            }
            tokio::select! {
                () = activity.next() => {}
                () = showing.one_finished() => {}
            }
        }
    }

    /// With no channel to ask in, the owners are asked: nobody else can answer in a direct message.
    fn destinations_for(&self, request: &PermissionRequest) -> Result<Vec<Destination>> {
        let channels: Vec<_> = self
            .audience(&request.board)?
            .channels()
            .cloned()
            .map(Destination::Channel)
            .collect();
        Ok(if channels.is_empty() {
            self.gate.owners().into_iter().map(Destination::Person).collect()
        } else {
            channels
        })
    }

    /// Those who care about the card, and someone who may allow it if none of them may.
    fn pings_for(&self, request: &PermissionRequest) -> Result<Vec<ChatId>> {
        let interested = self.read(|tx| interested_in(tx, &tx.card(&request.card)?))?;
        let admins = self.gate.admins();
        let has_admin = interested.iter().any(|person| admins.contains(person));
        Ok(if has_admin {
            interested
        } else {
            [admins, interested].concat()
        })
    }

    async fn show_request(&self, platform: &impl Platform, request: &PermissionRequest, to: &Destination) -> Sent<()> {
        let pings: Vec<ChatId> = match to {
            Destination::Channel(_) => self.pings_for(request)?,
            Destination::Person(_) => Vec::new(),
        };
        let (key, mut reply) = (Key::new(to, &request.id), request_notice(request));
        let posted = persistently(|| async {
            if self.is_open(request) {
                platform.post(to, &key, &reply, &pings).await.map(Some)
            } else {
                Ok(None)
            }
        });
        let Some(posted) = posted.await? else { return Ok(()) };
        self.until_closed(request).await;
        reply = describe(request, Tone::Neutral);
        let outcome = if self.now() >= request.deadline {
            "Denied: nobody answered in time"
        } else {
            "No longer waiting"
        };
        reply.footer = Some(outcome.to_owned());
        persistently(|| platform.edit(&posted, &reply, Buttons::Replace)).await
    }

    fn is_open(&self, request: &PermissionRequest) -> bool {
        self.dispatcher
            .requests(&self.system)
            .iter()
            .any(|open| open.id == request.id)
    }

    async fn until_closed(&self, request: &PermissionRequest) {
        let mut activity = self.activity();
        while self.is_open(request) {
            activity.next().await;
        }
    }
}

/// Offers `Allow` only if the action can be shown exactly as it is.
pub(crate) fn request_notice(request: &PermissionRequest) -> Reply {
    let mut reply = describe(request, Tone::Attention);
    let is_whole = can_be_shown_whole(&request.what);
    reply.line(if is_whole {
        Line::new()
            .text("An owner or admin can allow this. Otherwise it is denied ")
            .time(request.deadline)
    } else {
        Line::from("This is too long, or holds hidden characters, so it cannot be shown exactly and cannot be allowed.")
    });
    reply.buttons = permission_buttons(&request.id, is_whole);
    reply
}

fn describe(request: &PermissionRequest, tone: Tone) -> Reply {
    let mut reply = Reply::titled(tone, format!("🔐 Asks permission: {}", request.title));
    reply.line(
        Line::new()
            .code(request.card.short().to_owned())
            .text(format!(" · {}", request.agent)),
    );
    reply.blocks.push(Block::Verbatim(request.kind.describe(&request.what)));
    reply
}

fn can_be_shown_whole(action: &str) -> bool {
    let is_invisible = |character| matches!(character, '\u{ad}' | '\u{200b}' | '\u{2060}'..='\u{2064}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}');
    action.encode_utf16().count() <= MAX_ACTION
        && printable(action).to_string() == action
        && !action.contains(is_invisible)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_action_that_could_hide_something_is_not_whole() {
        assert!(can_be_shown_whole("make deploy\n\techo `date`"));
        assert!(can_be_shown_whole(&"x".repeat(MAX_ACTION)));
        for action in [&"x".repeat(MAX_ACTION + 1), "ls\rrm", "ls \u{202e}mr", "r\u{200b}m"] {
            assert!(!can_be_shown_whole(action), "{action:?}");
        }
    }
}
