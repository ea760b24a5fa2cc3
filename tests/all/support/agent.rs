//! The scripted agent of `examples/scripted_agent.rs` in an installation, and ways to wait for what it does.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::install::Install;
use super::process::PATIENCE;

/// A PNG of one pixel, in base64.
pub const PIXEL: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8DwHwAFBQIAX8jx0gAAAABJRU5ErkJggg==";

pub fn scripted_agent() -> PathBuf {
    let program = Path::new(env!("CARGO_BIN_EXE_workboard")).with_file_name("examples/scripted_agent");
    assert!(
        program.exists(),
        "plain `cargo test` builds the agent, and so does `cargo build --example scripted_agent`"
    );
    program
}

/// Waits for something in another process, which gives no signal that could be awaited.
pub async fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let began = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(began.elapsed() < PATIENCE, "never happened: {what}");
        tokio::time::sleep(Duration::from_millis(40)).await;
    }
}

pub fn is_alive(pid: &Value) -> bool {
    let pid = pid.as_u64().unwrap();
    fs::read_to_string(format!("/proc/{pid}/stat"))
        .is_ok_and(|stat| !stat.rsplit_once(')').unwrap().1.starts_with(" Z"))
}

pub fn attempts(card: &Value) -> &[Value] {
    card["metadata"]["attempts"].as_array().map_or(&[], Vec::as_slice)
}

#[track_caller]
pub fn last_attempt(card: &Value) -> &Value {
    attempts(card).last().unwrap()
}

/// The lines of the card's log that answer a worker's requests, without the names of the fake Discord's users.
pub fn decisions(card: &Value) -> Vec<String> {
    let log = card["metadata"]["workerLogs"].as_array().into_iter().flatten();
    let is_decision = |line: &&str| {
        ["Allowed", "Always", "Denied"]
            .iter()
            .any(|word| line.starts_with(word))
    };
    let without_name = |line: &str| match line.split_once(" by user") {
        Some((before, after)) => format!("{before}{}", after.trim_start_matches(char::is_numeric)),
        None => line.to_owned(),
    };
    log.map(|entry| entry["message"].as_str().unwrap())
        .filter(is_decision)
        .map(without_name)
        .collect()
}

/// Waits until every worker has gone and its attempt is recorded.
pub async fn no_workers(wb: &Install) {
    let database = rusqlite::Connection::open(wb.database()).unwrap();
    let open = || {
        database
            .query_row("SELECT count(*) FROM open_attempts", [], |row| row.get::<_, i64>(0))
            .unwrap()
    };
    eventually("the workers end", || (open() == 0).then_some(())).await;
}

#[track_caller]
pub fn assert_holds(text: impl ToString, wanted: &str) {
    let text = text.to_string();
    assert!(text.contains(wanted), "{wanted:?} is not in: {text}");
}

impl Install {
    /// Configures the scripted agent without isolation, so that it can record what it does. `settings` is more TOML.
    pub fn add_agent(&self, name: &str, settings: &str) {
        self.add_agent_with(name, &[], settings);
    }

    pub fn add_agent_with(&self, name: &str, arguments: &[&str], settings: &str) {
        let mut command = vec![
            json!(scripted_agent()),
            json!("--record"),
            json!(self.root().join("agent.jsonl")),
        ];
        command.extend(arguments.iter().map(|argument| json!(argument)));
        self.configure(&format!(
            "[agents.{name}]\ncommand = {}\nisolation = 'none'\n{settings}",
            json!(command)
        ));
    }

    /// A ready card whose worker takes these steps.
    #[track_caller]
    pub fn scripted(&self, steps: &[&str], flags: &[&str]) -> String {
        self.create(
            "Scripted",
            &[&["--status", "ready", "--notes", &steps.join("\n")], flags].concat(),
        )
    }

    /// The step that holds a worker until [`Self::open_gate`].
    pub fn gate(&self, name: &str) -> String {
        format!("wait {}", self.root().join(name).display())
    }

    pub fn open_gate(&self, name: &str) {
        fs::write(self.root().join(name), "").unwrap();
    }

    /// What the agent has recorded under `kind`: `prompt`, `stubborn`, or the name of a `note` step.
    pub fn records(&self, kind: &str) -> Vec<Value> {
        let log = fs::read_to_string(self.root().join("agent.jsonl")).unwrap_or_default();
        let whole_lines = log.split_inclusive('\n').filter(|line| line.ends_with('\n'));
        whole_lines
            .map(|line| serde_json::from_str::<Value>(line).unwrap())
            .filter(|entry| entry["kind"] == kind)
            .collect()
    }

    /// The first such record by a worker on `card`.
    pub async fn recorded(&self, kind: &str, card: &str) -> Value {
        eventually(kind, || {
            self.records(kind).into_iter().find(|entry| entry["card"] == card)
        })
        .await
    }

    /// The card, once it is in `status`.
    pub async fn reaches(&self, card: &str, status: &str) -> Value {
        eventually(status, || Some(self.card(card)).filter(|card| card["status"] == status)).await
    }
}
