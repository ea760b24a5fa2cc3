//! A fake's handle: it starts the server, and lets a test change or wait for the world.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::serve::ListenerExt;
use parking_lot::Mutex;
use tokio::net::TcpListener;
use tokio::sync::Notify;
use tokio::time::{Instant, timeout_at};
use tokio_util::task::AbortOnDropHandle;

use super::Platform;
use crate::support::process::PATIENCE;

pub trait Served: Platform + Default {
    fn routes() -> Router<Arc<Shared<Self>>>;
}

pub struct Shared<W: ?Sized> {
    pub address: SocketAddr,
    changed: Notify,
    world: Mutex<W>,
}

impl<W: ?Sized> Shared<W> {
    pub fn change<T>(&self, change: impl FnOnce(&mut W) -> T) -> T {
        let result = change(&mut self.world.lock());
        self.changed.notify_waiters();
        result
    }

    /// Waits until `find` finds something, looking again after each change.
    pub async fn wait_for<T>(&self, limit: Duration, mut find: impl FnMut(&mut W) -> Option<T>) -> Option<T> {
        let deadline = Instant::now() + limit;
        loop {
            let changed = self.changed.notified();
            if let Some(found) = find(&mut self.world.lock()) {
                return Some(found);
            }
            timeout_at(deadline, changed).await.ok()?;
        }
    }
}

pub struct Fake<W: Platform + ?Sized> {
    shared: Arc<Shared<W>>,
    server: Arc<AbortOnDropHandle<()>>,
}

/// The fake of any platform.
pub type Chat = Fake<dyn Platform>;

impl<W: Served> Fake<W> {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (address, mut world) = (listener.local_addr().unwrap(), W::default());
        world.traffic().origin = format!("http://{address}");
        let shared = Arc::new(Shared {
            address,
            changed: Notify::new(),
            world: Mutex::new(world),
        });
        let routes = W::routes()
            .layer(DefaultBodyLimit::disable())
            .with_state(Arc::clone(&shared));
        let listener = listener.tap_io(|socket| socket.set_nodelay(true).unwrap());
        let server = tokio::spawn(async { axum::serve(listener, routes).await.unwrap() });
        Self {
            shared,
            server: Arc::new(AbortOnDropHandle::new(server)),
        }
    }

    /// The same fake, for what every platform can do.
    pub fn chat(&self) -> Chat {
        Fake {
            shared: self.shared.clone(),
            server: self.server.clone(),
        }
    }
}

impl<W: Platform + ?Sized> Fake<W> {
    /// The value for `api_base`.
    pub fn url(&self) -> String {
        format!("http://{}", self.shared.address)
    }

    /// Reads or changes the world.
    pub fn with<T>(&self, change: impl FnOnce(&mut W) -> T) -> T {
        self.shared.change(change)
    }

    /// As [`Shared::wait_for`], but it fails the test if nothing is found.
    pub async fn until<T>(&self, what: &str, find: impl FnMut(&mut W) -> Option<T>) -> T {
        self.shared.wait_for(PATIENCE, find).await.unwrap_or_else(|| {
            let (shown, broken) = self.with(|world| (world.shown_since(None), world.traffic().broken_rules.clone()));
            let newest: Vec<_> = shown.iter().rev().take(8).map(|it| &it.text).collect();
            panic!("gave up waiting for {what}\nbroken rules: {broken:?}\nnewest messages: {newest:#?}")
        })
    }
}

impl<W: Platform + ?Sized> Drop for Fake<W> {
    fn drop(&mut self) {
        let (name, broken) = self.with(|world| (world.facts().name, std::mem::take(&mut world.traffic().broken_rules)));
        assert!(
            broken.is_empty() || std::thread::panicking(),
            "the bot broke the rules of {name}: {broken:#?}"
        );
    }
}
