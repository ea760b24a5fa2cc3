//! A board in this process, on a real file and a clock that only the test moves.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::runtime::Runtime;
use workboard::auth::{ChatSender, Client, Gate, Grant, Policy, Scope, Sender};
use workboard::board::{self, DataPass};
use workboard::model::input::params;
use workboard::model::{Access, Card, CardId, ChannelId, ClaimKey, Millis, PersonId, PlatformId, Result, Status};
use workboard::store::{Store, Tx, WriteTx};

/// Clones share the board. Each acts under its own grant.
#[derive(Clone)]
pub struct Scene {
    pub store: Store,
    pub gate: Arc<Gate>,
    pub grant: Grant,
    clock: Arc<AtomicI64>,
    runtime: Arc<Runtime>,
    _folder: Arc<TempDir>,
}

impl Default for Scene {
    fn default() -> Self {
        Self::with_policy(Policy::default())
    }
}

impl Scene {
    /// Acts as the owner.
    pub fn with_policy(policy: Policy) -> Self {
        let (folder, clock) = (TempDir::new().unwrap(), Arc::new(AtomicI64::new(1_800_000_000_000)));
        let time = Arc::clone(&clock);
        let store =
            Store::open_with_clock(&folder.path().join("board.db"), move || time.load(Ordering::SeqCst)).unwrap();
        let gate = Arc::new(store.gate(policy));
        let grant = gate.admit(&Sender::Local { reader: false }, Access::Owner).unwrap();
        let runtime = Arc::new(tokio::runtime::Builder::new_current_thread().build().unwrap());
        Self {
            store,
            gate,
            grant,
            clock,
            runtime,
            _folder: Arc::new(folder),
        }
    }

    pub fn acting_as(&self, sender: &Sender) -> Self {
        Self {
            grant: self.gate.admit(sender, Access::Read).unwrap(),
            ..self.clone()
        }
    }

    pub fn as_client(&self, scope: Scope) -> Self {
        self.acting_as(&Sender::Client(Client {
            name: "ci".into(),
            scopes: vec![scope],
        }))
    }

    pub fn as_agent(&self, id: &str, key: Option<&ClaimKey>) -> Self {
        Self {
            grant: self.grant.as_agent(id, key),
            ..self.clone()
        }
    }

    pub fn as_worker(&self, key: &ClaimKey) -> Self {
        self.acting_as(&Sender::Worker(key.clone()))
    }

    /// An owner, in a channel that is bound to `board`.
    pub fn in_channel_of(&self, board: &str) -> Self {
        let (user, channel) = (
            PersonId::new(PlatformId::Discord, 1),
            ChannelId::new(PlatformId::Discord, 2),
        );
        let (sender, board) = (
            ChatSender::new(user.clone(), "owner", Some(channel.clone())),
            board.parse().unwrap(),
        );
        self.gate.people().set_application_owners(vec![user]);
        self.write(move |tx| tx.bind(&channel, &board)).unwrap();
        self.acting_as(&Sender::Chat(sender))
    }

    pub fn advance(&self, span: Millis) {
        self.clock.fetch_add(span, Ordering::SeqCst);
    }

    pub fn block_on<F: Future>(&self, future: F) -> F::Output {
        self.runtime.block_on(future)
    }

    pub fn read<T>(&self, read: impl FnOnce(&Tx) -> Result<T>) -> Result<T> {
        self.store.read(&self.grant, read)
    }

    pub fn write<T: Send + 'static>(&self, write: impl FnOnce(&WriteTx) -> Result<T> + Send + 'static) -> Result<T> {
        self.block_on(self.store.write(&self.grant, write))
    }

    /// Runs an operation with parameters written as a client would send them.
    pub fn call<P: DeserializeOwned + Send + 'static, T: Send + 'static>(
        &self,
        operation: fn(&WriteTx, P) -> Result<T>,
        given: Value,
    ) -> Result<T> {
        self.write(move |tx| operation(tx, params(&given)?))
    }

    /// As [`Self::call`], for an operation on one card.
    pub fn on<I: From<CardId> + 'static, P: DeserializeOwned + Send + 'static, T: Send + 'static>(
        &self,
        id: &CardId,
        operation: fn(&WriteTx, &I, P) -> Result<T>,
        given: Value,
    ) -> Result<T> {
        let id = id.clone();
        self.write(move |tx| operation(tx, &id.into(), params(&given)?))
    }

    #[track_caller]
    pub fn create(&self, mut fields: Value) -> CardId {
        fields
            .as_object_mut()
            .unwrap()
            .entry("title")
            .or_insert("A card".into());
        self.call(board::create, fields).unwrap().id
    }

    pub fn move_to(&self, id: &CardId, status: &str) -> Result<Card> {
        self.on(id, board::move_card, json!({ "status": status }))
    }

    pub fn claim(&self, id: &CardId, owner: &str) -> Result<ClaimKey> {
        self.on(id, board::claim, json!({ "ownerId": owner }))
            .map(|(_, key)| key)
    }

    pub fn link(&self, parent: &CardId, child: &CardId) -> Result<Card> {
        let (parent, child) = (parent.clone(), child.clone());
        self.write(move |tx| board::link_dependency(tx, &parent, &child))
    }

    pub fn unblock(&self, id: &CardId) -> Result<Card> {
        let id = id.clone();
        self.write(move |tx| board::unblock(tx, &id))
    }

    pub fn delete(&self, id: &CardId) -> Result<board::Deletion> {
        let target = id.clone().into();
        self.write(move |tx| board::delete(tx, &target))
    }

    #[track_caller]
    pub fn pass(&self) -> DataPass {
        self.write(|tx| board::data_pass(tx, None)).unwrap()
    }

    #[track_caller]
    pub fn card(&self, id: &CardId) -> Card {
        self.read(|tx| tx.card(id)).unwrap()
    }

    /// Every card's id, in the order stored. Read straight from the table, so that it relies on none of the indexes.
    pub fn ids(&self) -> Vec<CardId> {
        let connection = rusqlite::Connection::open(self.store.path()).unwrap();
        let mut ids = connection.prepare("SELECT id FROM cards ORDER BY row").unwrap();
        ids.query_map([], |row| row.get(0))
            .unwrap()
            .map(|id| id.unwrap())
            .collect()
    }

    #[track_caller]
    pub fn status(&self, id: &CardId) -> Status {
        self.card(id).status
    }

    /// The card as a client is sent it.
    #[track_caller]
    pub fn view(&self, id: &CardId) -> Value {
        serde_json::to_value(self.read(|tx| tx.view(tx.card(id)?)).unwrap()).unwrap()
    }

    /// The kinds of the card's events, oldest first, with spaces between.
    #[track_caller]
    pub fn history(&self, id: &CardId) -> String {
        let events = self.read(|tx| tx.events(&tx.card(id)?, 0, u32::MAX)).unwrap();
        events
            .iter()
            .map(|event| event.kind.as_str())
            .collect::<Vec<_>>()
            .join(" ")
    }
}

/// The message of a refusal.
#[track_caller]
pub fn refusal<T>(outcome: Result<T>) -> String {
    outcome.err().expect("it should have been refused").to_string()
}
