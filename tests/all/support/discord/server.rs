//! The fake's handle: it starts the server, and lets a test change or wait for the world.

use std::sync::Arc;

use axum::Router;
use axum::routing::get;
use axum::serve::ListenerExt;
use parking_lot::Mutex;
use tokio::net::TcpListener;
use tokio::sync::Notify;
use tokio_util::task::AbortOnDropHandle;

use super::world::World;
use super::{Message, Person, gateway, rest};
use crate::support::process::PATIENCE;

pub(super) struct Shared {
    pub address: std::net::SocketAddr,
    world: Mutex<World>,
    changed: Notify,
}

impl Shared {
    pub fn change<T>(&self, change: impl FnOnce(&mut World) -> T) -> T {
        let result = change(&mut self.world.lock());
        self.changed.notify_waiters();
        result
    }
}

pub struct Discord {
    shared: Arc<Shared>,
    _server: AbortOnDropHandle<()>,
}

impl Discord {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let shared = Arc::new(Shared {
            address,
            world: Mutex::default(),
            changed: Notify::new(),
        });
        let routes = Router::new()
            .route("/gateway", get(gateway::accept))
            .route("/resume", get(gateway::accept))
            .fallback(rest::serve);
        let routes = routes.with_state(Arc::clone(&shared));
        let listener = listener.tap_io(|socket| socket.set_nodelay(true).unwrap());
        let server = tokio::spawn(async { axum::serve(listener, routes).await.unwrap() });
        Self {
            shared,
            _server: AbortOnDropHandle::new(server),
        }
    }

    /// The value for `api_base`.
    pub fn url(&self) -> String {
        format!("http://{}", self.shared.address)
    }

    /// Someone in `#general`, with no roles.
    pub fn user(&self, name: &str) -> Person<'_> {
        Person::new(self, name)
    }

    /// Reads or changes the world.
    pub fn with<T>(&self, change: impl FnOnce(&mut World) -> T) -> T {
        self.shared.change(change)
    }

    /// Waits until `find` finds something, looking again after each change.
    pub async fn until<T>(&self, what: &str, mut find: impl FnMut(&World) -> Option<T>) -> T {
        let deadline = tokio::time::Instant::now() + PATIENCE;
        loop {
            let changed = self.shared.changed.notified();
            if let Some(found) = find(&self.shared.world.lock()) {
                return found;
            }
            if tokio::time::timeout_at(deadline, changed).await.is_err() {
                let world = self.shared.world.lock();
                let newest: Vec<_> = world.messages.values().rev().take(8).map(Message::text).collect();
                panic!(
                    "gave up waiting for {what}\nbroken rules: {:?}\nnewest messages: {newest:#?}",
                    world.broken_rules
                );
            }
        }
    }

    /// Waits until a bot has connected or resumed more than `times` times, and has its commands registered.
    pub async fn connected_after(&self, times: usize) {
        let is_ready = |world: &World| {
            world.gateway.logins() > times && world.commands.iter().any(|command| command["name"] == "workboard")
        };
        self.until("the bot to connect", |world| is_ready(world).then_some(()))
            .await;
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

impl Drop for Discord {
    fn drop(&mut self) {
        let broken = std::mem::take(&mut self.shared.world.lock().broken_rules);
        assert!(
            broken.is_empty() || std::thread::panicking(),
            "the bot broke Discord's rules: {broken:#?}"
        );
    }
}
