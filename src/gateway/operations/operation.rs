//! What a binding is, and how one is run.

use futures_util::future::BoxFuture;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::Semaphore;

use super::params::OfCard;
use super::results::{self, Json};
use super::schema::Schema;
use crate::auth::Grant;
use crate::gateway::limits;
use crate::gateway::shared::Services;
use crate::model::{Access, Card, CardId, Error, Result, input};
use crate::store::{Tx, WriteTx};

static SCANS: Semaphore = Semaphore::const_new(limits::SCANS);

/// A part of a request's parameters. A binding reads two parts from the one object, such as a card and a change.
pub(super) trait Params: DeserializeOwned + JsonSchema + Send + 'static {}

impl<T: DeserializeOwned + JsonSchema + Send + 'static> Params for T {}

type Plan = dyn Fn(&Value) -> Result<Job> + Send + Sync;
type Reading = dyn FnOnce(&Tx) -> Result<Json> + Send;
type Writing = dyn FnOnce(&WriteTx) -> Result<Json> + Send;
type Dispatching = dyn FnOnce(Services, Grant) -> BoxFuture<'static, Result<Json>> + Send;

pub(crate) struct Operation {
    pub access: Access,
    /// What it does, for the reference and for a model that is choosing a tool.
    pub about: &'static str,
    /// The fields of its result.
    pub returns: &'static str,
    pub schema: fn() -> Schema,
    plan: Box<Plan>,
}

/// A request whose parameters have been read, by where it has to run.
pub(crate) enum Job {
    /// Bounded, so it runs at once on the caller's thread.
    Read(Box<Reading>),
    /// Grows with the board, so it waits its turn for a thread that may block.
    Scan(Box<Reading>),
    Write(Box<Writing>),
    Dispatch(Box<Dispatching>),
}

impl Operation {
    /// For an operation whose parameters decide where it runs.
    pub(super) fn new<A: Params, B: Params>(
        access: Access,
        plan: impl Fn(A, B) -> Job + Send + Sync + 'static,
    ) -> Self {
        let plan = Box::new(move |params: &Value| Ok(plan(input::params(params)?, input::params(params)?)));
        Self {
            access,
            about: "",
            returns: "card",
            schema: Schema::of::<A, B>,
            plan,
        }
    }

    pub(super) fn read<A: Params, B: Params>(run: fn(&Tx, A, B) -> Result<Json>) -> Self {
        Self::new(Access::Read, move |a, b| Job::Read(Box::new(move |tx| run(tx, a, b))))
    }

    pub(super) fn scan<A: Params, B: Params>(run: fn(&Tx, A, B) -> Result<Json>) -> Self {
        Self::new(Access::Read, move |a, b| Job::Scan(Box::new(move |tx| run(tx, a, b))))
    }

    pub(super) fn write<A: Params, B: Params>(run: fn(&WriteTx, A, B) -> Result<Json>) -> Self {
        Self::new(Access::Write, move |a, b| Job::Write(Box::new(move |tx| run(tx, a, b))))
    }

    /// The usual write: it takes a card's `id` and returns that card.
    pub(super) fn on_card<P: Params>(run: fn(&WriteTx, &CardId, P) -> Result<Card>) -> Self {
        Self::new(Access::Write, move |OfCard { id }, params| {
            Job::Write(Box::new(move |tx| results::card(tx, run(tx, &id, params)?)))
        })
    }

    pub(super) fn about(self, about: &'static str) -> Self {
        Self { about, ..self }
    }

    pub(super) fn returns(self, returns: &'static str) -> Self {
        Self { returns, ..self }
    }

    pub(crate) fn plan(&self, params: &Value) -> Result<Job> {
        match params {
            Value::Null => (self.plan)(&Value::Object(serde_json::Map::new())),
            Value::Object(_) if nests_within(params, limits::NESTING) => (self.plan)(params),
            Value::Object(_) => Err(Error::invalid(format!(
                "params: may nest at most {} deep",
                limits::NESTING
            ))),
            _ => Err(Error::invalid("params: takes an object")),
        }
    }
}

impl Job {
    pub(crate) fn is_read(&self) -> bool {
        matches!(self, Self::Read(_) | Self::Scan(_))
    }

    /// A write or a dispatch that has begun goes on to its end even if this future is dropped.
    pub(crate) async fn run(self, services: &Services, grant: &Grant) -> Result<Json> {
        match self {
            Self::Read(read) => services.store.read(grant, read),
            Self::Scan(read) => {
                let turn = SCANS.acquire().await.map_err(Error::internal)?;
                services.store.read_long(grant, move |tx| (read(tx), turn).0).await
            }
            Self::Write(write) => services.store.write(grant, write).await,
            Self::Dispatch(start) => tokio::spawn(start(services.clone(), grant.clone()))
                .await
                .map_err(Error::internal)?,
        }
    }
}

fn nests_within(value: &Value, levels: usize) -> bool {
    match value {
        Value::Array(items) => levels > 0 && items.iter().all(|item| nests_within(item, levels - 1)),
        Value::Object(fields) => levels > 0 && fields.values().all(|field| nests_within(field, levels - 1)),
        _ => true,
    }
}

/// A job that goes through the dispatcher, and so may wait for a launch.
pub(super) fn job<F: Future<Output = Result<Json>> + Send + 'static>(
    run: impl FnOnce(Services, Grant) -> F + Send + 'static,
) -> Job {
    Job::Dispatch(Box::new(|services, grant| Box::pin(run(services, grant))))
}
