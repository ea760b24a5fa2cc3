//! Changes to a team's board that come from another process, as a worker's or a client's would.

use serde_json::{Value, json};
use workboard::auth::Policy;
use workboard::board;
use workboard::model::{CardId, Result, input};
use workboard::store::{Store, WriteTx};

use crate::support::agent::eventually;
use crate::support::discord::{Message, id_of};
use crate::support::team::Team;

/// One transaction by the agent `builder`.
pub async fn as_agent<T: Send + 'static>(team: &Team, work: impl FnOnce(&WriteTx) -> Result<T> + Send + 'static) -> T {
    let store = Store::open(&team.install.database()).unwrap();
    let grant = store.gate(Policy::default()).system().as_agent("builder", None);
    store.write(&grant, work).await.unwrap()
}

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

pub async fn complete(team: &Team, card: &str, summary: &str) {
    let (card, summary) = (card.parse().unwrap(), summary.to_owned());
    as_agent(team, move |tx| complete_in(tx, &card, &summary)).await;
}

pub async fn block(team: &Team, card: &str, reason: &str) {
    let (card, reason) = (card.parse().unwrap(), reason.to_owned());
    as_agent(team, move |tx| block_in(tx, &card, &reason)).await;
}

pub fn id_by_title(team: &Team, title: &str) -> String {
    let cards = team.install.cards();
    cards.iter().find(|card| card["title"] == title).unwrap()["id"]
        .as_str()
        .unwrap()
        .to_owned()
}

pub fn posts_saying(team: &Team, channel: u64, words: &str) -> Vec<Message> {
    team.discord
        .with(|world| world.posts(channel))
        .into_iter()
        .filter(|post| post.text().contains(words))
        .collect()
}

/// Waits until `channel` has been told all that happened so far, by sending it one more notice.
pub async fn catch_up(team: &Team, channel: &str, board: &str) {
    let card = team.install.create("Marker", &["--board", board]);
    block(team, &card, "Caught up").await;
    team.discord.post_saying(id_of(channel), &card[..8]).await;
    // That one needs a person, so it went ahead of any finished cards.
    let file = rusqlite::Connection::open(team.install.database()).unwrap();
    let sql = "SELECT count(*) FROM notices WHERE shown < wanted AND instr(destination, ?)";
    let due = || {
        file.query_row(sql, [id_of(channel).to_string()], |row| row.get::<_, i64>(0))
            .unwrap()
    };
    eventually("the rest of the notices", || (due() == 0).then_some(())).await;
}
