//! Clients that write for as long as they are left to, and record what was acknowledged.
//!
//! Each is dropped in the middle of whatever it is doing. Any refusal that the board's rules do not explain is a
//! failure.

use std::process::Stdio;
use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::{Value, json};
use tokio::process::Command;
use tokio::time::{sleep, timeout};
use workboard::model::{Error, Priority, new_id};

use super::audit::{number, read_only};
use super::ledger::Ledger;
use super::site::cards_named;
use crate::support::discord::Discord;
use crate::support::gateway::Rpc;
use crate::support::install::Install;
use crate::support::process::PATIENCE;

pub const AGENTS: [&str; 2] = ["one", "two"];
/// Steps that write a new file, and then record its name.
const WRITE: &str = "run mktemp work-XXXXXXXX\nnote wrote";
/// How many cards are kept waiting for a worker.
const READY_CARDS: u32 = 3;

/// Text that no other write has.
pub fn unique() -> String {
    new_id().replace('-', "")
}

pub async fn in_discord(discord: &Discord, ledger: &Ledger) {
    let ada = discord.user("ada").in_channel("shop");
    loop {
        let (title, comment) = (unique(), unique());
        let created = ada.slash("create", &[("title", &title)]).await;
        assert!(!created.is_private(), "{}", created.text());
        ledger.record("discord", format!("card {title}"));
        let answer = ada
            .slash(
                "comment",
                &[("card", &cards_named(created.message())[0]), ("text", &comment)],
            )
            .await;
        // Among many thousands of cards, two may have the same short id.
        if !answer.is_private() {
            ledger.record("discord", format!("comment {comment}"));
        }
    }
}

/// Runs commands one after another, and may kill a third of them at any point in their life.
pub struct Shell<'a> {
    install: &'a Install,
    killer: Option<Rng>,
    usual_life: Duration,
}

impl<'a> Shell<'a> {
    pub fn new(install: &'a Install, killer: Option<Rng>) -> Self {
        Self {
            install,
            killer,
            usual_life: Duration::from_millis(50),
        }
    }

    /// Whether it lived to succeed. Waiting too long for the write lock is the one failure allowed.
    pub async fn run(&mut self, args: &[&str]) -> bool {
        let share = self
            .killer
            .as_mut()
            .and_then(|random| (random.u8(..3) == 0).then(|| random.f64()));
        let (life, began) = (
            share.map_or(PATIENCE, |share| self.usual_life.mul_f64(share)),
            Instant::now(),
        );
        let mut command = Command::from(self.install.command(args));
        let Ok(output) = timeout(life, command.stdin(Stdio::null()).kill_on_drop(true).output()).await else {
            assert!(share.is_some(), "{args:?} hangs");
            return false;
        };
        let (output, busy) = (output.unwrap(), Error::Busy.to_string());
        assert!(
            output.status.success() || String::from_utf8_lossy(&output.stderr).contains(&busy),
            "{output:?}"
        );
        self.usual_life = began.elapsed();
        output.status.success()
    }

    pub async fn create_cards(mut self, ledger: &Ledger) {
        loop {
            let title = unique();
            if self.run(&["create", &title, "--labels", "shell"]).await {
                ledger.record("cli", format!("card {title}"));
            }
        }
    }
}

/// Takes one card after another through the writes that touch every kept count.
pub async fn over_rpc(rpc: &Rpc, ledger: &Ledger, mut random: Rng) {
    let write = async |method: &str, params: Value, fact: String| {
        let result = rpc.ok(method, params).await;
        ledger.record("rpc", fact);
        result
    };
    loop {
        let (title, comment, priority) = (unique(), unique(), random.choice(Priority::NAMES));
        let fields = json!({ "title": title, "priority": priority, "agentId": random.choice([None, Some("person")]) });
        let id = write("cards.create", fields, format!("card {title}")).await["card"]["id"].take();
        let name = id.as_str().unwrap();
        write(
            "cards.comment",
            json!({ "id": id, "body": comment }),
            format!("comment {comment}"),
        )
        .await;
        let labels = json!([random.choice(["bug", "ops", "UI"])]);
        write(
            "cards.update",
            json!({ "id": id, "patch": { "labels": labels } }),
            format!("label {name} {labels}"),
        )
        .await;

        let child = rpc
            .create(json!({ "title": "Child", "agentId": "person", "parents": [id] }))
            .await;
        let status = random
            .choice(["triage", "backlog", "backlog", "review", "blocked", "done"])
            .unwrap();
        write(
            "cards.move",
            json!({ "id": id, "status": status }),
            format!("status {name} {status}"),
        )
        .await;
        if random.bool() {
            write(
                "cards.archive",
                json!({ "id": id, "archived": true }),
                format!("archived {name}"),
            )
            .await;
        }
        write("cards.delete", json!({ "id": child }), format!("deleted {child}")).await;
    }
}

/// Keeps the agents supplied, and sends cards back to them whether or not their last worker is still there.
pub async fn for_workers(rpc: &Rpc, install: &Install, cards: &mut Vec<String>, mut random: Rng) {
    let file = read_only(&install.database());
    let ready = "SELECT count(*) FROM cards WHERE status = 'ready' AND archived_at IS NULL AND title = 'Work'";
    let hang = install.gate("the end");
    let endings = [
        "complete Finished.",
        "complete Finished.",
        "step Thinking\nrun sleep 0.1\ncomplete Finished.",
        &format!("complete Finished.\nrun sleep 0.05\n{WRITE}"),
        "block Which one?",
        "exit 3",
        &format!("{hang}\ncomplete Finished."),
        &format!("stubborn\n{hang}\ncomplete Finished."),
    ];
    loop {
        if number(&file, ready, []) >= READY_CARDS {
            sleep(Duration::from_millis(50)).await;
        } else if let Some(id) = random
            .choice(&cards[cards.len().saturating_sub(6)..])
            .filter(|_| random.bool())
        {
            // A parent that runs again would write files that its child had no way to inherit.
            let has_child = "SELECT count(*) FROM cards JOIN dependencies ON parent = row WHERE id = ?";
            if number(&file, has_child, [id]) == 0 {
                rpc.ok("cards.move", json!({ "id": id, "status": "ready" })).await;
            }
        } else {
            let (lock, ending) = (
                install.root().join("locks").join(unique()),
                random.choice(endings).unwrap(),
            );
            let notes = format!(
                "lock {}\nnote lock\ncall comment {{\"body\":\"Here\"}}\nnote comment\n{WRITE}\n{ending}",
                lock.display()
            );
            let fields =
                json!({ "title": "Work", "status": "ready", "agentId": random.choice(AGENTS), "notes": notes });
            let card = rpc.create(fields).await;
            if random.u8(..3) == 0 {
                let notes = "run ls\nnote inherited\ncomplete Finished.";
                rpc.create(
                    json!({ "title": "Follow-up", "parents": [card], "agentId": random.choice(AGENTS), "notes": notes }),
                )
                .await;
            }
            cards.push(card);
        }
    }
}
