//! The limit on connections. When it is reached, the oldest connection that has shown no token makes way, so idle
//! strangers cannot keep a token's holder out.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

pub(super) struct ConnectionLimit {
    limit: usize,
    taken: Mutex<Taken>,
}

#[derive(Default)]
struct Taken {
    last_number: u64,
    trusted: usize,
    strangers: BTreeMap<u64, CancellationToken>,
}

/// The far end of one connection. Every request carries it as an extension, and the last clone frees its place.
#[derive(Clone)]
pub struct Peer {
    pub address: IpAddr,
    /// Which of this host's addresses it connected to.
    pub reached: IpAddr,
    connection: Arc<Connection>,
}

struct Connection {
    connections: Arc<ConnectionLimit>,
    number: u64,
    evicted: CancellationToken,
}

impl ConnectionLimit {
    pub(super) fn new(limit: usize) -> Arc<Self> {
        Arc::new(Self {
            limit,
            taken: Mutex::default(),
        })
    }

    /// `None` if every connection is held by someone with a token.
    pub(super) fn take(self: &Arc<Self>, address: IpAddr, reached: IpAddr) -> Option<Peer> {
        let mut taken = self.taken.lock();
        if taken.trusted + taken.strangers.len() >= self.limit {
            taken.strangers.pop_first()?.1.cancel();
        }
        taken.last_number += 1;
        let connection = Connection {
            connections: Arc::clone(self),
            number: taken.last_number,
            evicted: CancellationToken::new(),
        };
        taken.strangers.insert(connection.number, connection.evicted.clone());
        Some(Peer {
            address: address.to_canonical(),
            reached: reached.to_canonical(),
            connection: Arc::new(connection),
        })
    }
}

impl Peer {
    /// It has proved who it is, and is never closed to make way.
    pub fn trust(&self) {
        let mut taken = self.connection.connections.taken.lock();
        if taken.strangers.remove(&self.connection.number).is_some() {
            taken.trusted += 1;
        }
    }

    pub async fn evicted(&self) {
        self.connection.evicted.cancelled().await;
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        let mut taken = self.connections.taken.lock();
        if taken.strangers.remove(&self.number).is_none() && !self.evicted.is_cancelled() {
            taken.trusted -= 1;
        }
    }
}
