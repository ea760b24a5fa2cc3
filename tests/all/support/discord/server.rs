//! The fake's handle, for what only Discord has.

use std::sync::Arc;

use axum::Router;
use axum::routing::get;

use super::world::World;
use super::{Message, Person, gateway, rest};
use crate::support::chat::{Fake, Served, Shared};

pub type Discord = Fake<World>;

impl Served for World {
    fn routes() -> Router<Arc<Shared<Self>>> {
        Router::new()
            .route("/gateway", get(gateway::accept))
            .route("/resume", get(gateway::accept))
            .fallback(rest::serve)
    }
}

impl Discord {
    /// Someone in `#general`, with no roles.
    pub fn user(&self, name: &str) -> Person<'_> {
        Person::new(self, name)
    }

    /// Waits until a bot has connected or resumed more than `times` times, and has its commands registered.
    pub async fn connected_after(&self, times: usize) {
        self.chat().connects_after(times).await;
    }

    /// Waits for a post in `channel` that holds `words`.
    pub async fn post_saying(&self, channel: u64, words: &str) -> Message {
        self.until(words, |world| {
            world
                .posts(channel)
                .into_iter()
                .find(|post| post.text().contains(words))
        })
        .await
    }
}
