//! Changes to a board that come from another process, as a worker's or a client's would, and looking at the outcome.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use workboard::auth::Policy;
use workboard::board;
use workboard::model::{CardId, Result, input};
use workboard::store::{Store, Tx, WriteTx};

use super::agent::eventually;
use super::chat::rules::{list, text};
use super::install::Install;

pub fn create(tx: &WriteTx, fields: Value) -> Result<CardId> {
    Ok(board::create(tx, input::params(&fields)?)?.id)
}

fn claim(tx: &WriteTx, card: &CardId) -> Result<()> {
    board::claim(tx, card, input::params(&json!({ "ownerId": "builder" }))?).map(drop)
}

pub fn complete_in(tx: &WriteTx, card: &CardId, summary: &str) -> Result<()> {
    claim(tx, card)?;
    board::complete(tx, card, input::params(&json!({ "summary": summary }))?).map(drop)
}

pub fn block_in(tx: &WriteTx, card: &CardId, reason: &str) -> Result<()> {
    claim(tx, card)?;
    board::block(tx, card, input::params(&json!({ "reason": reason }))?).map(drop)
}

impl Install {
    /// One transaction by the agent `builder`.
    pub async fn as_agent<T: Send + 'static>(&self, work: impl FnOnce(&WriteTx) -> Result<T> + Send + 'static) -> T {
        let store = Store::open(&self.database()).unwrap();
        let grant = store.gate(Policy::default()).system().as_agent("builder", None);
        store.write(&grant, work).await.unwrap()
    }

    pub async fn complete(&self, card: &str, summary: &str) {
        let (card, summary) = (card.parse().unwrap(), summary.to_owned());
        self.as_agent(move |tx| complete_in(tx, &card, &summary)).await;
    }

    pub async fn block(&self, card: &str, reason: &str) {
        let (card, reason) = (card.parse().unwrap(), reason.to_owned());
        self.as_agent(move |tx| block_in(tx, &card, &reason)).await;
    }

    /// Waits until `find` finds something in the file.
    pub async fn until_stored<T>(&self, what: &str, find: impl Fn(&Tx) -> Result<Option<T>>) -> T {
        let store = Store::open(&self.database()).unwrap();
        let grant = store.gate(Policy::default()).system();
        eventually(what, || store.read(&grant, &find).unwrap()).await
    }

    /// Waits until `serve` owes no notice of anything so far. It stores its place only at news, so this makes some.
    pub async fn all_told(&self) {
        let make_news = |tx: &WriteTx| {
            complete_in(
                tx,
                &create(tx, json!({ "title": "Marker", "boardId": "unbound" }))?,
                "Caught up",
            )?;
            tx.last_event()
        };
        let last = self.as_agent(make_news).await;
        let is_told =
            |tx: &Tx| Ok((tx.notice_cursor()? >= Some(last) && tx.undelivered_notices()?.is_empty()).then_some(()));
        self.until_stored("the last notice", is_told).await;
    }

    /// Every card's title, sorted.
    pub fn titles(&self) -> Vec<String> {
        let mut titles: Vec<_> = self
            .cards()
            .iter()
            .map(|card| text(&card["title"]).to_owned())
            .collect();
        titles.sort();
        titles
    }

    #[track_caller]
    pub fn id_by_title(&self, title: &str) -> String {
        text(&self.titled(title)["id"]).to_owned()
    }

    #[track_caller]
    pub fn titled(&self, title: &str) -> Value {
        let cards = self.cards();
        let found = cards.iter().find(|card| card["title"] == title);
        self.card(text(
            &found.unwrap_or_else(|| panic!("no {title} among {cards:?}"))["id"],
        ))
    }

    /// The text of every file on every card, sorted.
    pub fn stored_files(&self) -> Vec<String> {
        let export: Value = serde_json::from_str(&self.ok(&["export"])).unwrap();
        let decode =
            |file: &Value| String::from_utf8(BASE64_STANDARD.decode(text(&file["contentBase64"])).unwrap()).unwrap();
        let mut files: Vec<_> = list(&export["attachments"]).iter().map(decode).collect();
        files.sort();
        files
    }
}
