//! A server with three channels and a clock that the test moves.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use serde::de::DeserializeOwned;
use tempfile::TempDir;
use workboard::auth::{ChatSender, Gate, Policy, Sender};
use workboard::board::{self, CardFields};
use workboard::commands::{Admission, Commands, Delivery, Input, Pressed};
use workboard::dispatch::Dispatcher;
use workboard::model::{Card, CardId, ChannelId, Millis, PersonId, PlatformId, Result, input};
use workboard::present::{Block, Form, Reply, Span, Tone};
use workboard::store::{Filter, Order, Store, WriteTx};

pub const OWNER: u64 = 1;
pub const WRITER: u64 = 2;
pub const READER: u64 = 3;
pub const OUTSIDER: u64 = 4;

pub const SHOP: u64 = 10;
pub const PAYROLL: u64 = 11;
/// Has the shop's board, for `READER` and those with grants only.
pub const LOBBY: u64 = 12;
pub const UNBOUND: u64 = 13;

const START: Millis = 1_893_456_000_000;

pub struct Server {
    pub store: Store,
    pub commands: Commands,
    gate: Arc<Gate>,
    clock: Arc<AtomicI64>,
    _folder: TempDir,
}

#[derive(Debug)]
pub struct Answer {
    pub reply: Reply,
    /// `None` for a refusal at the gate.
    pub delivery: Option<Delivery>,
}

pub fn from(user: u64, channel: u64) -> Sender {
    let (name, discord) = (["", "ada", "bo", "cy", "di"][user as usize], PlatformId::Discord);
    Sender::Chat(ChatSender::new(
        PersonId::new(discord, user),
        name,
        Some(ChannelId::new(discord, channel)),
    ))
}

pub fn params<T: DeserializeOwned>(json: serde_json::Value) -> T {
    input::params(&json).unwrap()
}

impl Server {
    pub fn new() -> Self {
        Self::limited_to(100_000)
    }

    pub fn limited_to(commands_per_minute: u32) -> Self {
        let (folder, clock) = (TempDir::new().unwrap(), Arc::new(AtomicI64::new(START)));
        let time = Arc::clone(&clock);
        let store =
            Store::open_with_clock(&folder.path().join("board.db"), move || time.load(Ordering::Relaxed)).unwrap();
        let gate = Arc::new(store.gate(Policy {
            auth: params(
                serde_json::json!({ "owners": [OWNER], "grants": [{ "to": WRITER, "scopes": ["operator.write"] }] }),
            ),
            channels: params(serde_json::json!([
                { "id": SHOP, "board": "shop" },
                { "id": PAYROLL, "board": "payroll" },
                { "id": LOBBY, "board": "shop", "readers": [READER] },
            ])),
            limits: params(serde_json::json!({ "commands_per_minute": commands_per_minute })),
            ..Policy::default()
        }));
        let dispatcher = Dispatcher::new(
            store.clone(),
            gate.system(),
            Default::default(),
            Default::default(),
            None,
        );
        Self {
            commands: Commands::new(store.clone(), Arc::clone(&gate), dispatcher),
            store,
            gate,
            clock,
            _folder: folder,
        }
    }

    pub fn wait(&self, span: Millis) {
        self.clock.fetch_add(span, Ordering::Relaxed);
    }

    /// Changes the board behind chat's back, a moment later.
    pub async fn write<T: Send + 'static>(&self, write: impl FnOnce(&WriteTx) -> Result<T> + Send + 'static) -> T {
        self.wait(1);
        self.store.write(&self.gate.system(), write).await.unwrap()
    }

    /// A card on the shop's board, unless `fields` name another.
    pub async fn add(&self, fields: serde_json::Value) -> CardId {
        let mut fields: CardFields = params(fields);
        fields.board_id.get_or_insert("shop".parse().unwrap());
        self.write(|tx| board::create(tx, fields)).await.id
    }

    pub fn card(&self, id: &CardId) -> Card {
        self.store.read(&self.gate.system(), |tx| tx.card(id)).unwrap()
    }

    /// Oldest first.
    pub fn cards(&self) -> Vec<Card> {
        let all = self.store.read(&self.gate.system(), |tx| {
            tx.cards(&Filter::everything(None), Order::Columns, None, 1000)
        });
        let mut cards = all.unwrap().items;
        cards.sort_by_key(|card| card.row);
        cards
    }

    pub async fn send(&self, sender: &Sender, input: Input<'_>) -> Answer {
        self.wait(1);
        match self.commands.admit(sender, input) {
            Admission::Refused(reply) | Admission::Limited(reply) => Answer { reply, delivery: None },
            Admission::Form(form) => panic!("opened {form:?}"),
            Admission::Admitted(admitted) => Answer {
                delivery: Some(admitted.delivery()),
                reply: self.commands.run(admitted).await,
            },
        }
    }

    pub async fn say(&self, sender: &Sender, text: &str) -> Answer {
        self.send(sender, Input::Text(text)).await
    }

    /// What the owner is told in the shop's channel.
    pub async fn ask(&self, text: &str) -> Answer {
        self.say(&from(OWNER, SHOP), text).await
    }

    pub async fn press(&self, sender: &Sender, message: &Answer, label: &str) -> Answer {
        self.send(
            sender,
            Input::Press {
                id: message.button(label),
                on: Pressed::Own,
            },
        )
        .await
    }

    pub fn open_form(&self, sender: &Sender, input: Input<'_>) -> Form {
        let Admission::Form(form) = self.commands.admit(sender, input) else {
            panic!("no form opened")
        };
        form
    }

    /// A reply as a snapshot: ids numbered by age, and times counted from the start so that no zone shows.
    pub fn readable(&self, answer: &Answer) -> String {
        let mut reply = answer.reply.clone();
        for block in &mut reply.blocks {
            let Block::Line(line) = block else { continue };
            for span in &mut line.0 {
                if let Span::Time(time) = *span {
                    *span = Span::Text(format!("<+{} min>", (time - START) / 60_000).into());
                }
            }
        }
        let buttons: String = answer.labels().iter().map(|label| format!("[{label}]")).collect();
        let named = |text: String, card: &Card| text.replace(card.id.short(), &format!("card#{:03}", card.row));
        self.cards()
            .iter()
            .fold(format!("{reply}{buttons}"), named)
            .trim_end()
            .to_owned()
    }
}

impl Answer {
    pub fn text(&self) -> String {
        self.reply.to_string()
    }

    pub fn is_refusal(&self) -> bool {
        self.reply.tone == Tone::Refusal
    }

    pub fn labels(&self) -> Vec<&str> {
        self.reply.buttons.iter().map(|button| button.label.as_str()).collect()
    }

    #[track_caller]
    pub fn button(&self, label: &str) -> &str {
        let found = self.reply.buttons.iter().find(|button| button.label == label);
        &found.unwrap_or_else(|| panic!("no {label} button in {self:#?}")).id
    }
}
