//! The opening exchange: the server sends a challenge, the client `connect`, the server its hello.

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use crate::model::Millis;

pub(crate) const PROTOCOL: u32 = 4;
pub(crate) const CHALLENGE: &str = "connect.challenge";
pub(crate) const CONNECT: &str = "connect";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Challenge {
    pub nonce: String,
    pub ts: Millis,
}

/// The parameters of `connect`. It holds a secret, so it has no `Debug`.
#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Connect {
    pub min_protocol: u32,
    pub max_protocol: u32,
    pub role: String,
    pub scopes: Vec<String>,
    pub client: ClientInfo,
    pub auth: Credentials,
    pub device: Option<Device>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ClientInfo {
    pub id: String,
    pub mode: String,
    pub version: String,
    pub platform: String,
}

#[skip_serializing_none]
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Credentials {
    pub token: Option<String>,
}

/// A client's proof that it holds a device key, made for one challenge.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Device {
    pub id: String,
    pub public_key: String,
    pub signature: String,
    pub signed_at: Millis,
    pub nonce: String,
}

/// What a client needs from the server's hello.
#[derive(Clone, Debug)]
pub struct Hello {
    /// Those granted, which may be fewer than those asked for, or none.
    pub scopes: Vec<String>,
    /// Changes when the server restarts.
    pub boot_id: Option<String>,
}

impl Connect {
    /// OpenClaw takes a client's id and mode from closed lists, and this is the pair meant for other programs.
    pub fn operator(token: Option<&str>, scopes: &[&str]) -> Self {
        Self {
            min_protocol: PROTOCOL,
            max_protocol: PROTOCOL,
            role: "operator".into(),
            scopes: scopes.iter().map(|&scope| scope.into()).collect(),
            client: ClientInfo {
                id: "gateway-client".into(),
                mode: "backend".into(),
                version: env!("CARGO_PKG_VERSION").into(),
                platform: std::env::consts::OS.into(),
            },
            auth: Credentials {
                token: token.map(Into::into),
            },
            device: None,
        }
    }
}
