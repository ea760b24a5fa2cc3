//! How many requests this process has answered, and how fast. Any surface records here; the gateway serves it.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use parking_lot::Mutex;

use crate::model::{Error, Result};

/// The upper edges of the latency buckets, in seconds.
const EDGES: [f64; 8] = [0.0001, 0.0003, 0.001, 0.003, 0.01, 0.1, 1.0, 10.0];

/// Labels are `'static`, so nothing that a sender writes can add a series.
type Label = &'static str;

static RECORDED: Mutex<Requests> = Mutex::new(Requests {
    outcomes: BTreeMap::new(),
    latencies: BTreeMap::new(),
});

/// Displays in Prometheus's text format.
#[derive(Clone)]
pub(crate) struct Requests {
    /// By surface, name and outcome.
    outcomes: BTreeMap<(Label, Label, Label), u64>,
    /// By surface.
    latencies: BTreeMap<Label, Histogram>,
}

#[derive(Clone, Default)]
struct Histogram {
    /// The last is for what passed every edge.
    buckets: [u64; EDGES.len() + 1],
    total: Duration,
}

/// The word for how a request ended.
pub(crate) fn outcome<T>(result: &Result<T>) -> Label {
    result.as_ref().map_or_else(Error::kind, |_| "done")
}

pub(crate) fn record(surface: Label, name: Label, outcome: Label, took: Duration) {
    let bucket = EDGES.partition_point(|&edge| edge < took.as_secs_f64());
    let mut recorded = RECORDED.lock();
    *recorded.outcomes.entry((surface, name, outcome)).or_default() += 1;
    let histogram = recorded.latencies.entry(surface).or_default();
    histogram.buckets[bucket] += 1;
    histogram.total += took;
}

pub(crate) fn requests() -> Requests {
    RECORDED.lock().clone()
}

/// Starts a family of series.
pub(crate) fn describe(f: &mut fmt::Formatter<'_>, name: &str, kind: &str, help: &str) -> fmt::Result {
    writeln!(f, "# HELP {name} {help}\n# TYPE {name} {kind}")
}

impl fmt::Display for Requests {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const COUNT: &str = "workboard_requests_total";
        const SECONDS: &str = "workboard_request_seconds";

        describe(f, COUNT, "counter", "Chat commands, RPC calls and tool calls answered.")?;
        for ((surface, name, outcome), count) in &self.outcomes {
            writeln!(
                f,
                r#"{COUNT}{{surface="{surface}",name="{name}",outcome="{outcome}"}} {count}"#
            )?;
        }
        describe(f, SECONDS, "histogram", "Time taken to answer, without the network.")?;
        for (surface, Histogram { buckets, total }) in &self.latencies {
            let mut count = 0;
            for (edge, within) in EDGES.iter().map(f64::to_string).chain(["+Inf".into()]).zip(buckets) {
                count += within;
                writeln!(f, r#"{SECONDS}_bucket{{surface="{surface}",le="{edge}"}} {count}"#)?;
            }
            writeln!(f, r#"{SECONDS}_sum{{surface="{surface}"}} {}"#, total.as_secs_f64())?;
            writeln!(f, r#"{SECONDS}_count{{surface="{surface}"}} {count}"#)?;
        }
        Ok(())
    }
}
