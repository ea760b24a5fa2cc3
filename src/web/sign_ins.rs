//! Who is signed in, and which one-time links are still good.
//!
//! All of it is in memory alone. Tokens are read at start-up, so the restart that revokes one also ends its sign-ins.

use std::collections::VecDeque;

use parking_lot::Mutex;
use ring::digest::{Digest, SHA256, digest};
use subtle::ConstantTimeEq;

use crate::auth::Client;
use crate::model::{HOUR, MINUTE, Millis, Result, new_secret};

const LINK_LIFETIME: Millis = 10 * MINUTE;
const KEY_LIFETIME: Millis = 7 * 24 * HOUR;
/// For each token, so that its holder can push out only their own.
const MOST_PER_CLIENT: usize = 64;

#[derive(Default)]
pub(super) struct SignIns {
    pub links: Passes<LINK_LIFETIME>,
    pub keys: Passes<KEY_LIFETIME>,
}

/// Random secrets that each stand for a client for `LIFETIME`, oldest first.
#[derive(Default)]
pub(super) struct Passes<const LIFETIME: Millis>(Mutex<VecDeque<Pass>>);

struct Pass {
    hash: Digest,
    client: Client,
    expires_at: Millis,
}

impl<const LIFETIME: Millis> Passes<LIFETIME> {
    pub(super) fn issue(&self, client: Client, now: Millis) -> Result<String> {
        let secret = new_secret::<24>()?;

        let mut passes = self.0.lock();
        passes.retain(|pass| now < pass.expires_at);
        let is_theirs = |pass: &Pass| pass.client.name == client.name;
        if passes.iter().filter(|pass| is_theirs(pass)).count() >= MOST_PER_CLIENT
            && let Some(oldest) = passes.iter().position(is_theirs)
        {
            passes.remove(oldest);
        }
        passes.push_back(Pass {
            hash: digest(&SHA256, secret.as_bytes()),
            client,
            expires_at: now + LIFETIME,
        });
        Ok(secret)
    }

    pub(super) fn holder(&self, secret: &str, now: Millis) -> Option<Client> {
        let passes = self.0.lock();
        find(&passes, secret, now).map(|index| passes[index].client.clone())
    }

    /// As [`Self::holder`], for the last time.
    pub(super) fn take(&self, secret: &str, now: Millis) -> Option<Client> {
        let mut passes = self.0.lock();
        let index = find(&passes, secret, now)?;
        passes.remove(index).map(|pass| pass.client)
    }
}

fn find(passes: &VecDeque<Pass>, secret: &str, now: Millis) -> Option<usize> {
    let shown = digest(&SHA256, secret.as_bytes());
    passes
        .iter()
        .position(|pass| bool::from(pass.hash.as_ref().ct_eq(shown.as_ref())) && now < pass.expires_at)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn client(name: &str) -> Client {
        Client {
            name: name.into(),
            scopes: Vec::new(),
        }
    }

    #[test]
    fn a_pass_ends_when_its_time_is_up_or_it_is_taken() {
        let passes = Passes::<10>::default();
        let secret = passes.issue(client("ci"), 100).unwrap();
        assert_eq!(passes.holder(&secret, 110), None);
        assert_eq!(passes.take(&secret, 109), Some(client("ci")));
        assert_eq!(passes.holder(&secret, 109), None);
    }

    #[test]
    fn signing_in_over_and_over_pushes_out_nobody_else() {
        let passes = Passes::<10>::default();
        let owner = passes.issue(client("owner"), 0).unwrap();
        let reader: Vec<_> = (0..=MOST_PER_CLIENT)
            .map(|_| passes.issue(client("reader"), 0).unwrap())
            .collect();
        assert!(passes.holder(&owner, 0).is_some());
        assert!(passes.holder(&reader[0], 0).is_none());
        assert!(passes.holder(&reader[1], 0).is_some());
    }
}
