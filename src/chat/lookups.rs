//! Asking a running bot who somebody is now, from outside that bot.

use std::collections::HashMap;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

use super::platform::Platform;
use crate::auth::ChatSender;
use crate::model::{ChannelId, PersonId, PlatformId};

const WAITING: usize = 16;
const PATIENCE: Duration = Duration::from_secs(10);

type Question = (ChannelId, PersonId, oneshot::Sender<Option<ChatSender>>);

#[derive(Default)]
pub(crate) struct Lookups(Mutex<HashMap<PlatformId, mpsc::Sender<Question>>>);

impl Lookups {
    /// As [`Platform::member`]. The outer `None` means that the platform could not say.
    pub(crate) async fn member(&self, channel: &ChannelId, person: &PersonId) -> Option<Option<ChatSender>> {
        let (bot, (answer, answered)) = (self.0.lock().get(&person.platform())?.clone(), oneshot::channel());
        bot.try_send((channel.clone(), person.clone(), answer)).ok()?;
        timeout(PATIENCE, answered).await.ok()?.ok()
    }

    pub(super) async fn answer_on(&self, platform: &dyn Platform) {
        let (bot, mut questions) = mpsc::channel(WAITING);
        self.0.lock().insert(platform.id(), bot);
        while let Some((channel, person, answer)) = questions.recv().await {
            if let Ok(member) = platform.member(&channel, &person).await {
                // Whoever asked may have stopped waiting.
                _ = answer.send(member);
            }
        }
    }
}
