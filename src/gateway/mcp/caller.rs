//! Who calls a tool: which tools they are offered, and as whom they pass the gate.

use super::tool::{KeySource, Tool};
use crate::auth::{Client, Gate, Grant, Scope, Sender};
use crate::model::{ClaimKey, Error, Result};

#[derive(Clone)]
pub(super) enum Caller {
    /// Whoever started `workboard mcp`, under the name that they gave.
    Local { agent: String },
    /// The holder of a token, under the token's name.
    Client(Client),
    /// A worker whose bearer is its claim key.
    Worker(ClaimKey),
}

impl Caller {
    /// How the key must come for `tool`, if this caller is offered it at all.
    pub(super) fn offer(&self, tool: &Tool) -> Option<KeySource> {
        match self {
            Self::Local { .. } => Some(KeySource::Optional),
            Self::Client(client) if client.access() >= Some(tool.operation.access) => Some(KeySource::Optional),
            Self::Client(client) if client.scopes.contains(&Scope::Worker) => {
                tool.for_workers.then_some(KeySource::Required)
            }
            Self::Client(_) => None,
            Self::Worker(_) => tool.for_workers.then_some(KeySource::Bearer),
        }
    }

    /// `shown` is the call's `token` argument. It is ignored if the bearer token is the claim key.
    pub(super) fn admit(&self, gate: &Gate, tool: &Tool, shown: Result<Option<ClaimKey>>) -> Result<Grant> {
        let needs = tool.operation.access;
        let denied = |why: &str| Error::denied(needs, format!("{} {why}.", tool.name));
        match (self, self.offer(tool)) {
            (Self::Client(client), None) if client.access().is_some() => Err(denied(&format!("needs {needs}"))),
            (_, None) => Err(denied("is not for a worker, which acts only on its own card")),
            (Self::Worker(key), _) => gate.admit(&Sender::Worker(key.clone()), needs),
            (_, Some(KeySource::Required)) => gate.admit(
                &Sender::Worker(shown?.ok_or_else(|| denied("needs your claim key as `token`"))?),
                needs,
            ),
            (Self::Client(client), _) => Ok(gate
                .admit(&Sender::Client(client.clone()), needs)?
                .as_agent(&client.name, shown?.as_ref())),
            (Self::Local { agent }, _) => Ok(gate
                .admit(&Sender::Local { reader: false }, needs)?
                .as_agent(agent, shown?.as_ref())),
        }
    }
}
