//! The connected bot, and who is speaking to it.

use std::sync::Arc;

use serde_json::Value;
use tokio_util::task::TaskTracker;

use super::api::{Api, Failure};
use super::directory::Directory;
use super::wire::{Place, SLACK, person, text};
use crate::auth::ChatSender;
use crate::chat::backlog::Backlog;
use crate::chat::conversation::{Answer, Asked, Begun, Chat, unnamed};
use crate::chat::recent::Recent;
use crate::commands::{Input, Verb};
use crate::model::{ChannelId, MessageId};
use crate::present::{Line, Reply, Tone};

const MOST_NAMES_LOOKED_UP: usize = 5;
const OUTSIDER: &str = "They are from another organisation, so no grant can let them in.";

pub(super) struct Bot {
    pub api: Arc<Api>,
    pub directory: Directory,
    pub chat: Arc<Chat>,
    /// The envelopes being answered, so that shutdown can wait for them.
    pub answering: TaskTracker,
    pub backlog: Backlog,
    /// One mention can come as two events.
    handled: Recent<MessageId, ()>,
}

impl Bot {
    pub(super) fn new(api: Arc<Api>, me: Value, chat: Arc<Chat>) -> Self {
        Self {
            directory: Directory::new(Arc::clone(&api), me),
            api,
            chat,
            answering: TaskTracker::new(),
            backlog: Backlog::default(),
            handled: Recent::default(),
        }
    }

    pub(super) fn user_id(&self) -> &str {
        text(&self.directory.me["user_id"])
    }

    pub(super) fn is_first_delivery(&self, message: MessageId) -> bool {
        self.handled.insert(message, ())
    }

    pub(super) async fn look_up(&self, user: &str, place: &Place) -> Result<ChatSender, Failure> {
        let channel = (!place.is_dm()).then(|| ChannelId::new(SLACK, &place.channel));
        let is_shared = async { Ok(!place.is_dm() && self.directory.channel(&place.channel).await?.is_shared) };
        let roles = async {
            match self.chat.gate.people().has_use_for_roles(SLACK, channel.as_ref()) {
                Ok(false) => Ok(Vec::new()),
                _ => self.directory.roles_of(user).await,
            }
        };
        let (who, is_channel_shared, roles) = tokio::try_join!(self.directory.person(user), is_shared, roles)?;
        Ok(ChatSender {
            roles,
            is_outsider: who.is_outsider,
            is_channel_shared,
            time_zone: who.time_zone,
            ..ChatSender::new(person(user), who.name, channel)
        })
    }

    /// As [`Chat::answer`], with what only Slack needs: pairing, being in a channel to bind it, and no grant for an outsider.
    pub(super) async fn carry_out(&self, asked: Asked<'_>, place: &Place) -> Begun<Answer> {
        if let Input::Text(typed) | Input::Slash(typed) = asked.input
            && let [pair, code] | ["/workboard", pair, code] = typed.split_whitespace().collect::<Vec<_>>()[..]
            && pair.eq_ignore_ascii_case("pair")
            && asked.on.is_none()
        {
            // A refusal is what goes to the sender alone.
            return self
                .chat
                .pair(&asked.sender, code.trim_matches('`'))
                .await
                .map_or(Begun::Ignored, Begun::Refused);
        }
        match self.chat.begin(asked).admitted() {
            Err(Begun::Refused(refusal)) => Begun::Refused(self.with_names(refusal).await),
            Err(other) => other,
            Ok(pending) => {
                if pending.admitted.verb() == Some(Verb::Bind) && !self.is_invited(place).await {
                    let invite = format!("/invite @{}", text(&self.directory.me["user"]));
                    let line = Line::from("I am not in this channel, so I could post nothing here. Send ").code(invite);
                    return Begun::Refused(Reply::saying(Tone::Refusal, line.text(", then bind again.")));
                }
                if let Some(user) = pending.admitted.grantee().and_then(|person| person.on(SLACK))
                    && self.directory.person(user).await.is_ok_and(|it| it.is_outsider)
                {
                    return Begun::Refused(Reply::saying(Tone::Refusal, OUTSIDER));
                }
                let mut answer = pending.finish().await;
                answer.reply = self.with_names(answer.reply).await;
                Begun::Admitted(answer)
            }
        }
    }

    /// Looks up those in `reply` who have never spoken to the bot. A mention would show their name too, but it pings.
    async fn with_names(&self, mut reply: Reply) -> Reply {
        for (person, name) in unnamed(&mut reply).into_iter().take(MOST_NAMES_LOOKED_UP) {
            if let Some(user) = person.on(SLACK)
                && let Ok(found) = self.directory.person(user).await
            {
                self.chat.learn_name(person.clone(), name.insert(found.name).clone());
            }
        }
        reply
    }

    async fn is_invited(&self, place: &Place) -> bool {
        self.directory.forget(&place.channel);
        place.is_dm()
            || self
                .directory
                .channel(&place.channel)
                .await
                .is_ok_and(|channel| channel.has_bot)
    }
}
