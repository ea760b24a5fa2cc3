//! A landing asks nobody. It reaches the hosts that have been allowed for its card, or for its agent on its board.

use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, ready};
use parking_lot::Mutex;

use crate::dispatch::attempt::Context;
use crate::model::{Card, RequestKind};
use crate::sandbox::{Destination, HostRequests};

pub(super) struct AllowedHosts {
    pub context: Arc<Context>,
    pub card: Card,
    pub agent: String,
    /// The last host that was refused.
    pub refused: Mutex<Option<String>>,
}

impl HostRequests for AllowedHosts {
    fn allows<'a>(&'a self, host: &'a Destination) -> BoxFuture<'a, bool> {
        let host = host.to_string();
        let found = self
            .context
            .read(|tx| tx.allowance_for(&self.card, &self.agent, RequestKind::Host, &host));
        let is_allowed = matches!(found, Ok(Some(_)));
        if !is_allowed {
            *self.refused.lock() = Some(host);
        }
        ready(is_allowed).boxed()
    }

    fn refused_as_private(&self, _: &Destination) -> BoxFuture<'_, ()> {
        ready(()).boxed()
    }
}
