//! A worker's request for permission, shown for as long as it is open.
//!
//! A request lives only as long as its worker, so nothing about it is stored.

use futures_util::future::join_all;

use super::audience::interested_in;
use super::jobs::{Jobs, persistently};
use super::service::Outbox;
use crate::chat::budget::Urgency;
use crate::chat::platform::{Key, Platform, Post, Sent};
use crate::commands::permission_buttons;
use crate::dispatch::PermissionRequest;
use crate::model::{Access, PlatformId, Result, Who};
use crate::present::{Block, Line, Reply, Tone, printable};
use crate::store::Destination;

/// The longest action that every platform shows as one unbroken block, in UTF-16 units.
const MAX_ACTION: usize = 1800;

impl Outbox {
    pub(super) async fn show_requests(&self, platform: &dyn Platform) {
        let (mut showing, mut activity) = (Jobs::new(), self.activity());
        loop {
            for request in self.dispatcher.requests(&self.system) {
                showing.start(request.id.clone(), async move {
                    let destinations = persistently(|| self.destinations_for(platform, &request)).await;
                    join_all(destinations.unwrap_or_default().iter().map(async |to| {
                        if let Err(failure) = self.show_request(platform, &request, to).await {
                            tracing::warn!(%failure, "could not show a worker's request in {to}");
                        }
                    }))
                    .await;
                    // Ending sooner would start it again.
                    self.until_closed(&request).await;
                });
            }
            tokio::select! {
                () = activity.next() => {}
                () = showing.one_finished() => {}
            }
        }
    }

    /// With no channel to ask in, the owners are asked: nobody else can answer in a direct message.
    async fn destinations_for(&self, platform: &dyn Platform, request: &PermissionRequest) -> Sent<Vec<Destination>> {
        let (audience, mut channels) = (self.audience(&request.board)?, Vec::new());
        for channel in audience.channels_on(platform.id()) {
            match audience.is_open(channel, platform).await {
                Ok(true) => channels.push(Destination::Channel(channel.clone())),
                Err(failure) if failure.is_outage() => return Err(failure),
                Ok(false) | Err(_) => {}
            }
        }
        if !channels.is_empty() || audience.is_only_elsewhere(platform.id()) {
            return Ok(channels);
        }
        let owners = self.gate().people().holders(platform.id(), None, Access::Owner)?;
        Ok(owners
            .iter()
            .filter_map(Who::person)
            .cloned()
            .map(Destination::Person)
            .collect())
    }

    /// Those who care about the card, and someone who may allow it if none of them may. Roles are a last resort.
    fn pings_for(&self, request: &PermissionRequest, platform: PlatformId) -> Result<Vec<Who>> {
        let interested = self.read(|tx| interested_in(tx, &tx.card(&request.card)?))?;
        let interested: Vec<_> = interested
            .into_iter()
            .filter(|it| it.platform() == platform)
            .map(Who::Person)
            .collect();
        let admins = self
            .gate()
            .people()
            .holders(platform, Some(&request.board), Access::Admin)?;
        if interested.iter().any(|person| admins.contains(person)) {
            return Ok(interested);
        }
        let (people, roles): (Vec<_>, _) = admins.into_iter().partition(|who| who.person().is_some());
        Ok([if people.is_empty() { roles } else { people }, interested].concat())
    }

    async fn show_request(&self, platform: &dyn Platform, request: &PermissionRequest, to: &Destination) -> Sent<()> {
        let pings = match to {
            Destination::Channel(_) => self.pings_for(request, platform.id())?,
            Destination::Person(_) => Vec::new(),
        };
        let (key, reply) = (Key::new(to, &request.id), request_notice(request));
        let post = Post {
            pings: &pings,
            ..Post::new(to, &key, &reply, Urgency::Question)
        };
        let Some(posted) = self.post_while(platform, post, || self.is_open(request)).await? else {
            return Ok(());
        };
        self.until_closed(request).await;
        if self.chat.is_settled(&posted.id) {
            return Ok(());
        }
        let mut reply = describe(request, Tone::Neutral, "🔐 Asked permission");
        let outcome = if self.now() >= request.deadline {
            "Denied: nobody answered in time"
        } else {
            "No longer waiting"
        };
        reply.footer = Some(outcome.to_owned());
        persistently(|| self.edit(platform, &posted, &reply, Urgency::Result)).await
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
    let mut reply = describe(request, Tone::Attention, "🔐 Asks permission");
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

fn describe(request: &PermissionRequest, tone: Tone, headline: &str) -> Reply {
    let mut reply = Reply::titled(tone, format!("{headline}: {}", request.title));
    reply.about = Some(request.card.clone().into());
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
