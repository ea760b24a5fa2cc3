//! A request's key, turned into a grant.

use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};

use super::answer::Problem;
use super::sign_ins::SignIns;
use crate::actions::Actions;
use crate::auth::{Grant, Sender};
use crate::dispatch::Dispatcher;
use crate::gateway::{Peer, Shared};
use crate::model::{Access, Error, Millis, Result};
use crate::store::{Tx, WriteTx};

/// Holds the sign-in's key. Unlike a cookie, no browser sends it anywhere unasked.
pub(super) const KEY_HEADER: &str = "workboard-key";
/// Names a write, and is the same each time that it is sent.
pub(super) const WRITE_HEADER: &str = "workboard-write";
const LONGEST_NAME: usize = 64;

/// Someone whom the gate has let in: to read on a `GET`, and to write on anything else.
#[derive(Clone)]
pub(super) struct Visitor {
    pub shared: Arc<Shared>,
    pub grant: Grant,
}

impl FromRequestParts<Arc<Shared>> for Visitor {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, shared: &Arc<Shared>) -> Result<Self, Problem> {
        let (Some(sign_ins), Some(peer)) = (parts.extensions.get::<Arc<SignIns>>(), parts.extensions.get::<Peer>())
        else {
            return Err(Error::internal("a page's route lacks its layers").into());
        };
        let key = header(&parts.headers, KEY_HEADER).unwrap_or_default();
        let Some(client) = sign_ins.keys.holder(key, shared.services.store.now()) else {
            return Err(Problem::new(StatusCode::UNAUTHORIZED, "You are signed out."));
        };
        peer.trust();
        let needs = if parts.method.is_safe() {
            Access::Read
        } else {
            Access::Write
        };
        let mut grant = shared.services.gate.admit(&Sender::Client(client), needs)?;
        if let Some(write) = header(&parts.headers, WRITE_HEADER).filter(|name| name.len() <= LONGEST_NAME) {
            let key = format!("web:{}:{write}", grant.actor().id);
            grant = grant.once(key);
        }
        Ok(Self {
            shared: Arc::clone(shared),
            grant,
        })
    }
}

impl Visitor {
    pub(super) fn can_write(&self) -> bool {
        self.grant.allows(Access::Write)
    }

    pub(super) fn dispatcher(&self) -> &Dispatcher {
        &self.shared.services.dispatcher
    }

    pub(super) fn actions(&self) -> &Actions {
        &self.shared.services.actions
    }

    pub(super) fn now(&self) -> Millis {
        self.shared.services.store.now()
    }

    pub(super) fn read<T>(&self, read: impl FnOnce(&Tx) -> Result<T>) -> Result<T> {
        self.shared.services.store.read(&self.grant, read)
    }

    pub(super) async fn write<T: Send + 'static>(
        &self,
        write: impl FnOnce(&WriteTx) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.shared.services.store.write(&self.grant, write).await
    }
}

pub(super) fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}
