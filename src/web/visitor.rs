//! A request's cookie, turned into a grant.

use std::sync::Arc;

use axum::extract::FromRequestParts;
use axum::http::header::{COOKIE, HOST};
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

/// Someone whom the gate has let in: to read on a `GET`, and to write on anything else.
#[derive(Clone)]
pub(super) struct Visitor {
    pub shared: Arc<Shared>,
    pub grant: Grant,
    /// The script asked, and wants a piece of the page and not all of it.
    pub by_script: bool,
}

impl FromRequestParts<Arc<Shared>> for Visitor {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, shared: &Arc<Shared>) -> Result<Self, Problem> {
        let (Some(sign_ins), Some(peer)) = (parts.extensions.get::<Arc<SignIns>>(), parts.extensions.get::<Peer>())
        else {
            return Err(Error::internal("a page's route lacks its layers").into());
        };
        let by_script = is_script(&parts.headers);
        let now = shared.services.store.now();
        let Some(client) = cookies(&parts.headers).find_map(|secret| sign_ins.cookies.holder(secret, now)) else {
            let why = if by_script {
                "You are signed out. Sign in from another tab, then try again here."
            } else {
                ""
            };
            return Err(Problem::new(StatusCode::UNAUTHORIZED, why));
        };
        peer.trust();
        let needs = if parts.method.is_safe() {
            Access::Read
        } else {
            Access::Write
        };
        let grant = shared.services.gate.admit(&Sender::Client(client.clone()), needs)?;
        let key = parts
            .headers
            .get("workboard-key")
            .and_then(|key| key.to_str().ok())
            .unwrap_or_default();
        if needs == Access::Write && sign_ins.write_keys.holder(key, now) != Some(client) {
            let why = "This browser has lost the key that lets it write. Sign out and in again.";
            return Err(Problem::new(StatusCode::FORBIDDEN, why));
        }
        Ok(Self {
            shared: Arc::clone(shared),
            grant,
            by_script,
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

pub(super) fn is_script(headers: &HeaderMap) -> bool {
    headers.contains_key("workboard-script")
}

/// It holds the port, since a browser shares its cookies among all the servers on one host.
pub(super) fn cookie_name(headers: &HeaderMap) -> String {
    let port = || {
        headers
            .get(HOST)?
            .to_str()
            .ok()?
            .rsplit_once(':')?
            .1
            .parse::<u16>()
            .ok()
    };
    port().map_or_else(|| "workboard".to_owned(), |port| format!("workboard-{port}"))
}

/// The value of each cookie that has our name.
pub(super) fn cookies(headers: &HeaderMap) -> impl Iterator<Item = &str> {
    let ours = cookie_name(headers);
    // As bytes, since another program's cookie on this host need not be ASCII.
    let pairs = headers
        .get_all(COOKIE)
        .into_iter()
        .flat_map(|line| line.as_bytes().split(|&byte| byte == b';'));
    pairs.filter_map(move |pair| str::from_utf8(pair).ok()?.trim().strip_prefix(&ours)?.strip_prefix('='))
}
