//! How each chat platform's connection is doing. A platform records here; `/healthz`, `/metrics` and `doctor` show it.

use std::collections::BTreeMap;
use std::fmt;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::metrics::describe;
use crate::model::{Millis, now};

/// How long a start or a reconnect may take before the platform counts as failing.
const GRACE: Duration = Duration::from_secs(60);

static RECORDED: Mutex<Records> = Mutex::new(Records(BTreeMap::new()));

/// The texts are shown to readers, so they must hold no secret.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum State {
    Connecting,
    Connected,
    /// With the reason. It keeps trying.
    Down(String),
    /// With the fix. It will not try again.
    Stopped(String),
}

impl State {
    const WORDS: [&str; 4] = ["connecting", "connected", "down", "stopped"];

    pub(crate) fn word(&self) -> &'static str {
        let [connecting, connected, down, stopped] = Self::WORDS;
        match self {
            Self::Connecting => connecting,
            Self::Connected => connected,
            Self::Down(_) => down,
            Self::Stopped(_) => stopped,
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Platform {
    pub name: String,
    pub state: State,
    /// A new reason for the same state does not change this.
    pub since: Millis,
    /// It has stopped, or has been without a connection for longer than a reconnect takes.
    pub is_failing: bool,
}

/// Every platform that has recorded a state, by name. Displays in Prometheus's text format.
#[derive(Serialize, Deserialize)]
pub(crate) struct Platforms(pub Vec<Platform>);

/// `platform` is its name in lower case.
pub(crate) fn record(platform: &'static str, state: State) {
    RECORDED.lock().set(platform, state, Instant::now());
}

/// Whether any platform has been connected since this process started.
pub(crate) fn has_any_connected() -> bool {
    RECORDED.lock().0.values().any(|record| record.has_connected)
}

pub(crate) fn platforms() -> Platforms {
    RECORDED.lock().at(Instant::now())
}

impl Platforms {
    /// False if there are none.
    pub(crate) fn are_all_failing(&self) -> bool {
        !self.0.is_empty() && self.0.iter().all(|platform| platform.is_failing)
    }
}

#[derive(Default)]
struct Records(BTreeMap<&'static str, Record>);

struct Record {
    state: State,
    since: Millis,
    /// Only a connection clears this, so trying again does not renew the grace.
    unconnected_since: Option<Instant>,
    has_connected: bool,
}

impl Records {
    fn set(&mut self, platform: &'static str, state: State, instant: Instant) {
        let earlier = self.0.get(platform);
        let unchanged = earlier.filter(|earlier| earlier.state.word() == state.word());
        let unconnected_since = earlier.and_then(|earlier| earlier.unconnected_since);
        let record = Record {
            since: unchanged.map_or_else(now, |earlier| earlier.since),
            unconnected_since: (state != State::Connected).then(|| unconnected_since.unwrap_or(instant)),
            has_connected: state == State::Connected || earlier.is_some_and(|earlier| earlier.has_connected),
            state,
        };
        self.0.insert(platform, record);
    }

    fn at(&self, instant: Instant) -> Platforms {
        let platforms = self.0.iter().map(|(&name, record)| Platform {
            name: name.to_owned(),
            state: record.state.clone(),
            since: record.since,
            is_failing: matches!(record.state, State::Stopped(_))
                || record.unconnected_since.is_some_and(|since| instant > since + GRACE),
        });
        Platforms(platforms.collect())
    }
}

impl fmt::Display for Platforms {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const STATE: &str = "workboard_platform_state";
        const SINCE: &str = "workboard_platform_state_since_seconds";

        describe(f, STATE, "gauge", "1 for the state that a chat platform is in.")?;
        for Platform { name, state, .. } in &self.0 {
            for word in State::WORDS {
                let value = u8::from(word == state.word());
                writeln!(f, r#"{STATE}{{platform="{name}",state="{word}"}} {value}"#)?;
            }
        }
        describe(f, SINCE, "gauge", "The Unix time at which it entered that state.")?;
        for Platform { name, since, .. } in &self.0 {
            writeln!(f, r#"{SINCE}{{platform="{name}"}} {}"#, since / 1000)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const MOMENT: Duration = Duration::from_millis(1);

    #[test]
    fn only_a_connection_renews_the_grace() {
        let (mut records, start) = (Records::default(), Instant::now());
        records.set("slack", State::Connecting, start);
        records.set("slack", State::Down("no answer".into()), start + GRACE / 2);
        records.set("slack", State::Connecting, start + GRACE);
        assert!(!records.at(start + GRACE).are_all_failing());
        assert!(records.at(start + GRACE + MOMENT).are_all_failing());

        records.set("slack", State::Connected, start + GRACE * 2);
        assert!(!records.at(start + GRACE * 9).are_all_failing());
        records.set("slack", State::Down("no answer".into()), start + GRACE * 9);
        assert!(!records.at(start + GRACE * 10).are_all_failing());
    }

    #[test]
    fn one_working_platform_is_enough_and_so_is_having_none() {
        let (mut records, start) = (Records::default(), Instant::now());
        assert!(!records.at(start).are_all_failing());
        records.set("slack", State::Stopped("a bad token".into()), start);
        assert!(records.at(start).are_all_failing());
        records.set("telegram", State::Connected, start);
        assert!(!records.at(start).are_all_failing());
    }

    #[test]
    fn a_new_reason_keeps_the_time_that_the_state_began() {
        let (mut records, start) = (Records::default(), Instant::now());
        records.set("slack", State::Down("one".into()), start);
        records.0.values_mut().for_each(|record| record.since = 7);
        records.set("slack", State::Down("another".into()), start);
        assert_eq!(records.at(start).0[0].since, 7);
        records.set("slack", State::Connected, start);
        assert_ne!(records.at(start).0[0].since, 7);
    }
}
