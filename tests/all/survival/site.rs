//! A running `serve` with all of its parts, and what can be seen of it from outside.

use std::collections::BTreeMap;
use std::fs;

use rusqlite::Connection;
use serde_json::json;

use super::audit::{read_only, texts};
use crate::support::discord::{Discord, Message, id_of};
use crate::support::gateway::Gateway;
use crate::support::team::Team;

/// The short id of the card of each event that `#general` is owed a notice of.
const NEWS: &str = "SELECT substr(cards.id, 1, 8) FROM events JOIN cards ON row = card
                    WHERE events.board = 'default' AND to_status IN ('done', 'review', 'blocked')
                      AND from_status IS NOT to_status AND origin IS NULL";

pub struct Site {
    pub gateway: Gateway,
    pub discord: Discord,
    /// The cards named by the notices that were taken out of the channel.
    cleared: Vec<String>,
}

impl Site {
    pub async fn start(Team { discord, install }: Team) -> Self {
        let gateway = Gateway::on(install).await;
        discord.connected_after(0).await;
        Self {
            gateway,
            discord,
            cleared: Vec::new(),
        }
    }

    pub async fn restart(&mut self) {
        let logins = self.discord.with(|world| world.gateway.logins());
        self.gateway.restart().await;
        self.discord.connected_after(logins).await;
    }

    pub fn file(&self) -> Connection {
        read_only(&self.gateway.install.database())
    }

    /// Makes a card and blocks it, which is news. Returns its short id.
    pub async fn make_news(&self, title: &str) -> String {
        let rpc = self.gateway.rpc("write").await;
        let id = rpc.create(json!({ "title": title })).await;
        rpc.ok("cards.move", json!({ "id": id, "status": "blocked" })).await;
        id[..8].to_owned()
    }

    /// Deletes all but the newest notices, as a moderator might. They still count as told.
    pub fn clear_old_notices(&mut self, kept: usize) {
        for notice in self.notices().iter().rev().skip(kept) {
            self.cleared.extend(cards_named(notice));
            self.discord.with(|world| world.delete(notice.id));
        }
    }

    /// Waits until `#general` has been told of all that has happened.
    pub async fn catch_up(&self) {
        self.discord
            .post_saying(id_of("general"), &self.make_news("Marker").await)
            .await;
    }

    /// Each card is named by as many notices as it has had news. Returns how many that is in all.
    pub fn assert_told_once(&self, file: &Connection) -> usize {
        let news = texts(file, NEWS);
        let mut owed = BTreeMap::<String, i32>::new();
        news.iter().for_each(|card| *owed.entry(card.clone()).or_default() += 1);
        for card in self
            .notices()
            .iter()
            .flat_map(cards_named)
            .chain(self.cleared.iter().cloned())
        {
            *owed.entry(card).or_default() -= 1;
        }
        owed.retain(|_, notices| *notices != 0);
        assert!(owed.is_empty(), "notices lost (+) or doubled (-): {owed:?}");
        news.len()
    }

    /// The run of each live process that belongs to a worker of this board.
    pub fn live_runs(&self) -> Vec<String> {
        let suffix = format!(" {}", self.gateway.install.database().display());
        let environments = fs::read_dir("/proc")
            .unwrap()
            .filter_map(|it| fs::read(it.ok()?.path().join("environ")).ok());
        let run_of = |environment: Vec<u8>| {
            let environment = String::from_utf8_lossy(&environment);
            let mark = environment
                .split('\0')
                .find_map(|entry| entry.strip_prefix("WORKBOARD_RUN="))?;
            mark.strip_suffix(&suffix).map(str::to_owned)
        };
        environments.filter_map(run_of).collect()
    }

    fn notices(&self) -> Vec<Message> {
        let mut posts = self.discord.with(|world| world.posts(id_of("general")));
        posts.retain(|post| post.invoker.is_none());
        posts
    }
}

/// The short ids that a message has in code spans.
pub fn cards_named(message: &Message) -> Vec<String> {
    let is_short_id = |span: &&str| span.len() == 8 && span.bytes().all(|byte| byte.is_ascii_hexdigit());
    message
        .text()
        .split('`')
        .filter(is_short_id)
        .map(str::to_owned)
        .collect()
}
