//! The soak on the platforms beside Discord. They take far fewer messages, so they get one notice for each kill.

use serde_json::json;

use super::ledger::Ledger;
use super::writers::unique;
use crate::support::chat::{Chat, Fault, every_platform, join_with_owner};
use crate::support::gateway::Rpc;
use crate::support::install::Install;

const BOARD: &str = "news";

pub struct OtherChats {
    chats: Vec<Chat>,
    /// The title of each card whose end was acknowledged.
    news: Vec<String>,
}

impl OtherChats {
    pub async fn join(install: &mut Install) -> Self {
        let mut chats = every_platform().await;
        chats.retain(|chat| chat.facts().name != "discord");
        join_with_owner(install, &chats);
        chats.iter().for_each(|chat| chat.bind(install, BOARD, BOARD));
        Self {
            chats,
            news: Vec::new(),
        }
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.chats.iter().map(|chat| chat.facts().name)
    }

    /// With `hangs`, the next post on each platform is taken and never answered.
    pub async fn make_news(&mut self, rpc: &Rpc, hangs: bool) {
        self.chats
            .iter()
            .filter(|_| hangs)
            .for_each(|chat| chat.spoil_posts(&[Fault::Hang]));
        let title = unique();
        let id = rpc.create(json!({ "title": title, "boardId": BOARD })).await;
        rpc.ok("cards.move", json!({ "id": id, "status": "blocked" })).await;
        self.news.push(title);
    }

    /// What a kill leaves unconfirmed, the platform delivers again to the next `serve`.
    pub async fn write(&self, ledger: &Ledger) {
        let write = async |chat: &Chat| loop {
            let title = unique();
            chat.member("ada")
                .in_dm()
                .say(&format!("create {title} --board shop --yes"))
                .saying(&title)
                .await;
            ledger.record(chat.facts().name, format!("card {title}"));
        };
        futures_util::future::join_all(self.chats.iter().map(write)).await;
    }

    pub fn after_a_kill(&self) {
        for chat in &self.chats {
            // The fakes look through all their messages at each change, so the answers are not kept.
            let answers = chat.shown().into_iter().filter(|it| it.place.is_none());
            chat.with(|world| {
                answers.for_each(|answer| world.delete_shown(&answer));
                world.let_minutes_pass();
                world.traffic().clear_faults();
            });
        }
    }

    pub fn assert_told_once(&self) {
        for (chat, title) in self
            .chats
            .iter()
            .flat_map(|chat| self.news.iter().map(move |title| (chat, title)))
        {
            chat.assert_told_once(BOARD, title);
        }
    }
}
