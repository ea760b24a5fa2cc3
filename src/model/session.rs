//! OpenClaw's sessions, as far as a card needs to know them.

use super::ids::{BoardId, CardId};
use super::names::names;

/// What follows the agent in the key of every session that a dispatch starts.
const DISPATCHED: &str = "subagent:workboard-";
/// The characters kept of each part of a session key.
const KEY_PART: usize = 96;
const UUID_LENGTH: usize = 36;

names! {
    pub enum SessionState("session state") {
        /// It has never run.
        Idle = "idle",
        /// A run is under way, or queued.
        Active = "active",
        /// It says that it is running, but has no run and has long been silent.
        Stale = "stale",
        Finished = "finished",
        /// Its last run failed, timed out or was aborted.
        Failed = "failed",
        /// The Gateway has no such session.
        Missing = "missing",
        /// The Gateway could not be asked.
        Unavailable = "unavailable",
    }
}

/// A session key, which reads `agent:<agent>:<rest>`. Without the first two parts it means the default agent's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SessionKey<'a> {
    pub agent: Option<&'a str>,
    pub rest: &'a str,
}

impl<'a> SessionKey<'a> {
    pub(crate) fn parse(key: &'a str) -> Self {
        match key.strip_prefix("agent:").and_then(|named| named.split_once(':')) {
            Some((agent, rest)) => Self {
                agent: Some(agent),
                rest,
            },
            None => Self { agent: None, rest: key },
        }
    }

    /// The key that OpenClaw gives a card's session.
    pub(crate) fn for_card(agent: Option<&str>, board: &BoardId, card: &CardId) -> String {
        let own = format!("{DISPATCHED}{}-{}", key_part(board.as_str()), key_part(card.as_str()));
        agent.map_or(own.clone(), |agent| format!("agent:{}:{own}", key_part(agent)))
    }

    /// The card that a dispatch started this session for.
    pub(crate) fn dispatched_card(&self) -> Option<CardId> {
        let board_and_card = self.rest.strip_prefix(DISPATCHED)?;
        board_and_card
            .get(board_and_card.len().checked_sub(UUID_LENGTH)?..)?
            .parse()
            .ok()
    }
}

fn key_part(text: &str) -> String {
    let words = text
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty());
    let mut part = words.collect::<Vec<_>>().join("-");
    part.truncate(KEY_PART);
    part
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_session_key_is_the_one_that_openclaw_derives() {
        let key = |agent| SessionKey::for_card(agent, &"ops.eu".parse().unwrap(), &"c:1".parse().unwrap());
        assert_eq!(key(None), "subagent:workboard-ops-eu-c-1");
        assert_eq!(
            key(Some("-My  ünit_1-")),
            "agent:My-nit_1:subagent:workboard-ops-eu-c-1"
        );
    }
}
