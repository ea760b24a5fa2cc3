//! A running outbox, with one channel that is bound to the default board.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::Instant;

use super::platform::FakePlatform;
use crate::auth::{Grant, Policy, Sender};
use crate::board;
use crate::chat::Chat;
use crate::chat::outbox::service::Outbox;
use crate::commands::Commands;
use crate::dispatch::{Agents, Dispatcher, Settings};
use crate::model::input::params;
use crate::model::{Access, BoardId, Card, ChannelId, PlatformId, Result};
use crate::store::{Tx, WriteTx};
use crate::test_clock::TestClock;

pub(super) const SECOND: Duration = Duration::from_secs(1);
pub(super) const MINUTE: Duration = Duration::from_secs(60);
pub(super) const DAY: Duration = Duration::from_secs(24 * 60 * 60);

pub(super) struct Rig {
    pub clock: TestClock,
    pub platform: Arc<FakePlatform>,
    owner: Grant,
}

pub(super) fn channel() -> ChannelId {
    ChannelId::new(PlatformId::Discord, 100)
}

impl Rig {
    pub(super) async fn start() -> Self {
        let clock = TestClock::start();
        let store = clock.store.clone();
        let gate = Arc::new(store.gate(Policy::default()));
        let rig = Self {
            clock,
            platform: Arc::default(),
            owner: gate.admit(&Sender::Local { reader: false }, Access::Owner).unwrap(),
        };
        rig.write(|tx| tx.bind(&channel(), &BoardId::default())).await;

        let dispatcher = Dispatcher::new(
            store.clone(),
            gate.system(),
            Settings::default(),
            Agents::default(),
            None,
        );
        let commands = Commands::new(store.clone(), Arc::clone(&gate), dispatcher.clone());
        let outbox = Outbox::new(Arc::new(Chat::new(store, gate, commands)), dispatcher).unwrap();
        let platform = Arc::clone(&rig.platform);
        tokio::spawn(async move { tokio::join!(outbox.queue_notices(), outbox.speak_on(&*platform)) });
        rig.clock.settle().await;
        rig
    }

    pub(super) fn read<T>(&self, read: impl FnOnce(&Tx) -> Result<T>) -> T {
        self.clock.store.read(&self.owner, read).unwrap()
    }

    /// Returns once the outbox has done all that it does without waiting.
    pub(super) async fn write<T: Send + 'static>(
        &self,
        write: impl FnOnce(&WriteTx) -> Result<T> + Send + 'static,
    ) -> T {
        let written = self.clock.store.write(&self.owner, write).await.unwrap();
        self.clock.settle().await;
        written
    }

    pub(super) async fn create(&self, fields: Value) -> Card {
        self.write(move |tx| board::create(tx, params(&fields)?)).await
    }

    /// Makes a card and moves it to `done`, which is news.
    pub(super) async fn finish(&self, fields: Value) -> Card {
        let (id, to) = (self.create(fields).await.id, json!({ "status": "done" }));
        self.write(move |tx| board::move_card(tx, &id.into(), params(&to)?))
            .await
    }
}

/// Each pause must be from half to all of its entry in `most_seconds`, whose last entry holds for all later pauses.
/// A try can be seen up to `step` late.
#[track_caller]
pub(super) fn assert_pauses(tries: &[Instant], most_seconds: &[u32], step: Duration) {
    let pauses: Vec<_> = tries.windows(2).map(|pair| pair[1] - pair[0]).collect();
    assert!(pauses.len() >= most_seconds.len(), "{pauses:?}");
    for (index, pause) in pauses.iter().enumerate() {
        let most = most_seconds[index.min(most_seconds.len() - 1)] * SECOND;
        assert!((most / 2..=most + step).contains(pause), "pause {index} of {pauses:?}");
    }
}
