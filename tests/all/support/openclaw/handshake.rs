//! Who is let in. The signature is checked here from the wire alone, with none of the product's code.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::digest::{SHA256, digest};
use ring::signature::{ED25519, UnparsedPublicKey};
use serde_json::{Value, json};
use workboard::protocol::Failure;

use super::State;

#[derive(Clone)]
pub struct Peer {
    pub device: String,
    pub is_admin: bool,
}

pub fn restarting() -> Failure {
    Failure {
        retryable: Some(true),
        ..Failure::new("UNAVAILABLE", "gateway restarting")
    }
}

/// The peer and its hello.
pub fn admit(state: &mut State, challenge: &Value, connect: &Value) -> Result<(Peer, Value), Failure> {
    let refusal = |code, detail: &str| {
        Failure::new(code, detail.to_lowercase()).with_details(json!({ "code": detail, "requestId": "5e1f-77" }))
    };
    if state.draining {
        return Err(restarting());
    }
    if connect["minProtocol"].as_u64() > Some(4) || connect["maxProtocol"].as_u64() < Some(4) {
        return Err(refusal("INVALID_REQUEST", "PROTOCOL_MISMATCH"));
    }
    if state.token.is_some() && connect["auth"]["token"].as_str() != state.token.as_deref() {
        return Err(refusal("INVALID_REQUEST", "AUTH_TOKEN_MISMATCH"));
    }
    let device =
        signer(challenge, connect).ok_or_else(|| refusal("INVALID_REQUEST", "DEVICE_AUTH_SIGNATURE_INVALID"))?;
    state.devices.insert(device.clone());
    if state.wants_pairing {
        return Err(refusal("NOT_PAIRED", "PAIRING_REQUIRED"));
    }
    let scopes = if state.grants_scopes {
        connect["scopes"].clone()
    } else {
        json!([])
    };
    let is_admin = scopes.as_array().unwrap().contains(&json!("operator.admin"));
    Ok((
        Peer { device, is_admin },
        json!({ "type": "hello-ok", "protocol": 4, "auth": { "scopes": scopes } }),
    ))
}

fn signer(challenge: &Value, connect: &Value) -> Option<String> {
    let (device, client) = (&connect["device"], &connect["client"]);
    let bytes = |field: &str| URL_SAFE_NO_PAD.decode(device[field].as_str()?).ok();
    let (key, signature) = (bytes("publicKey")?, bytes("signature")?);
    let id = hex::encode(digest(&SHA256, &key));
    let scopes: Option<Vec<_>> = connect["scopes"].as_array()?.iter().map(Value::as_str).collect();
    let statement = format!(
        "v3|{id}|{}|{}|{}|{}|{}|{}|{}|{}|",
        client["id"].as_str()?,
        client["mode"].as_str()?,
        connect["role"].as_str()?,
        scopes?.join(","),
        challenge["ts"],
        connect["auth"]["token"].as_str().unwrap_or_default(),
        challenge["nonce"].as_str()?,
        client["platform"].as_str()?,
    );
    UnparsedPublicKey::new(&ED25519, key)
        .verify(statement.as_bytes(), &signature)
        .ok()?;
    (device["id"] == id && device["nonce"] == challenge["nonce"] && device["signedAt"] == challenge["ts"]).then_some(id)
}
