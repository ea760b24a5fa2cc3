//! Bearer tokens, held only as hashes.

use parking_lot::RwLock;
use ring::digest::{Digest, SHA256, digest};
use secrecy::{ExposeSecret, SecretString};
use subtle::ConstantTimeEq;

use super::sender::Client;
use crate::model::{Error, Result};

/// A valid token is never refused for others' failed guesses, so it must be too long to guess.
const SHORTEST_SECRET: usize = 16;

#[derive(Default)]
pub(super) struct Tokens(RwLock<Vec<(Digest, Client)>>);

impl Tokens {
    pub(super) fn add(&self, client: Client, secret: &SecretString) -> Result<()> {
        let secret = secret.expose_secret().trim();
        if secret.len() < SHORTEST_SECRET {
            return Err(Error::invalid(format!(
                "needs a secret of at least {SHORTEST_SECRET} characters, such as the output of `openssl rand -hex 24`"
            )));
        }
        if let Some(other) = self.find(secret) {
            return Err(Error::invalid(format!(
                "has the same secret as token \"{}\"",
                other.name
            )));
        }
        self.0.write().push((digest(&SHA256, secret.as_bytes()), client));
        Ok(())
    }

    pub(super) fn find(&self, secret: &str) -> Option<Client> {
        let shown = digest(&SHA256, secret.trim().as_bytes());
        let tokens = self.0.read();
        let found = tokens.iter().fold(None, |found, (hash, client)| {
            if bool::from(hash.as_ref().ct_eq(shown.as_ref())) {
                Some(client)
            } else {
                found
            }
        });
        found.cloned()
    }
}
