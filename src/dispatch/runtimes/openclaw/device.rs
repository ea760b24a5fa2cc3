//! The key by which Gateways know this installation. Pairing is tied to it, and only it may abort the runs it started.

use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ring::digest::{SHA256, digest};
use ring::rand::SystemRandom;
use ring::signature::{Ed25519KeyPair, KeyPair};

use crate::protocol::{Challenge, Connect, Device};

pub(super) struct DeviceKey(Ed25519KeyPair);

impl DeviceKey {
    /// Reads the key, making it on first use. The error says what to do.
    pub(super) fn load(path: &Path) -> Result<Self, String> {
        let shown = path.display();
        let unusable = |error: io::Error| format!("The device key {shown} cannot be used: {error}.");
        if !path.exists() {
            create(path).map_err(unusable)?;
        }
        if path.metadata().map_err(unusable)?.permissions().mode() & 0o077 != 0 {
            return Err(format!(
                "Other users can reach the device key. Run `chmod 600 {shown}`."
            ));
        }
        let damaged = |_| format!("The device key {shown} is damaged. Restore it, or delete it and pair again.");
        Ed25519KeyPair::from_pkcs8(&std::fs::read(path).map_err(unusable)?)
            .map(Self)
            .map_err(damaged)
    }

    /// The proof for one `connect`. It covers the token and the scopes, so those must be final.
    pub(super) fn sign(&self, challenge: &Challenge, connect: &Connect) -> Device {
        let public_key = self.0.public_key().as_ref();
        let id = hex::encode(digest(&SHA256, public_key));
        let (client, device_family) = (&connect.client, "");
        let statement = [
            "v3",
            &id,
            &client.id,
            &client.mode,
            &connect.role,
            &connect.scopes.join(","),
            &challenge.ts.to_string(),
            connect.auth.token.as_deref().unwrap_or_default(),
            &challenge.nonce,
            &client.platform,
            device_family,
        ]
        .join("|");
        Device {
            id,
            public_key: URL_SAFE_NO_PAD.encode(public_key),
            signature: URL_SAFE_NO_PAD.encode(self.0.sign(statement.as_bytes())),
            signed_at: challenge.ts,
            nonce: challenge.nonce.clone(),
        }
    }
}

/// The file appears whole and owner-only. If two processes make one at once, both use the first.
fn create(path: &Path) -> io::Result<()> {
    let key = Ed25519KeyPair::generate_pkcs8(&SystemRandom::new()).map_err(|_| io::Error::other("no random bytes"))?;
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
    file.write_all(key.as_ref())?;
    file.as_file().sync_all()?;
    match file.persist_noclobber(path) {
        Err(refusal) if refusal.error.kind() != ErrorKind::AlreadyExists => Err(refusal.error),
        _ => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_key_that_is_exposed_or_damaged_is_refused_and_left_alone() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("key");
        DeviceKey::load(&path).unwrap();

        fs::write(&path, "half a key").unwrap();
        assert!(DeviceKey::load(&path).err().unwrap().contains("is damaged"));
        fs::set_permissions(&path, fs::Permissions::from_mode(0o644)).unwrap();
        assert!(DeviceKey::load(&path).err().unwrap().contains("chmod 600"));
        assert_eq!(fs::read(&path).unwrap(), b"half a key");
    }
}
