//! Kills `serve` again and again while cards land on a bare remote and a teammate pushes to it.
//!
//! Each card and each push adds a file. The check fails on a tree that has both files of a pair, which pass alone.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::json;
use tokio::time::sleep;

use super::audit::{assert_sound, number, read_only, texts};
use crate::fuzz::{seed, setting};
use crate::support::agent::{eventually, last_attempt};
use crate::support::gateway::Gateway;
use crate::support::git::{checkout, commit, git, git_command, publish};
use crate::support::install::Install;

const CHECK: &str = "for left in left-*; do test ! -e right-${left#left-} || exit 1; done";
/// Cards with this title are never approved.
const UNWANTED: &str = "Unwanted";
/// So that the queue is never empty, and never grows without end.
const CARDS_UNDER_WAY: u32 = 4;

struct Soak {
    gateway: Gateway,
    random: Rng,
    cards: usize,
    /// The commits whose approval was asked for, whether or not the answer came.
    approved: HashSet<String>,
}

#[tokio::test(flavor = "multi_thread")]
async fn each_approved_card_lands_once_and_the_base_always_passes_its_check() {
    let (kills, seed, began) = (setting("SOAK_KILLS", 8), seed(), Instant::now());
    let wb = Install::new();
    wb.configure("[dispatch]\nmax_running = 4\ndaily_starts = 1000000\nstop_grace_seconds = 1");
    wb.configure(&format!(
        "[boards.default]\nworkspace = 'shop'\nland = 'push'\ncheck_retries = 0\ncheck = {}",
        json!(CHECK)
    ));
    wb.add_agent("builder", "slots = 4");
    let shop = wb.root().join("shop");
    checkout(&shop, &[("readme", "A shop\n")]);
    let stop_pushing = Arc::new(AtomicBool::new(false));
    let teammate = std::thread::spawn({
        let (clone, stop) = (publish(&shop), Arc::clone(&stop_pushing));
        move || keep_pushing(&clone, &stop, Rng::with_seed(seed))
    });
    let mut soak = Soak {
        gateway: Gateway::on(wb).await,
        random: Rng::with_seed(seed),
        cards: 0,
        approved: HashSet::new(),
    };

    let mut cut_landings = 0;
    for _ in 0..kills {
        while soak.count("cards WHERE landing_at IS NOT NULL") == 0 {
            soak.take_a_turn().await;
        }
        // Short and long pauses, so that kills fall in every step of a landing on a fast machine or a slow one.
        let longest = 100_000 << soak.random.u8(..4);
        sleep(Duration::from_micros(soak.random.u64(..longest))).await;
        soak.gateway.server.kill().await;
        let log = soak.gateway.server.output();
        assert!(!log.contains("ERROR") && !log.contains("panicked"), "{log}");
        cut_landings += soak.count("cards WHERE landing_at IS NOT NULL").min(1);
        soak.gateway.restart().await;
        soak.take_a_turn().await;
    }
    stop_pushing.store(true, Ordering::Relaxed);
    let pushes = teammate.join().unwrap();
    let busy = "cards WHERE landing_at IS NOT NULL OR queued_at IS NOT NULL OR status = 'running'";
    eventually("the queue empties", || (soak.count(busy) == 0).then_some(())).await;
    assert_eq!(soak.gateway.server.terminate().await, Some(0));

    let landed = soak.check_base(&shop.with_extension("git"), pushes);
    let sent_back = soak.count("events WHERE ending = 'returned'");
    println!(
        "{kills} kills, seed {seed}, {:.0?}: {cut_landings} during a landing; {landed} cards landed, {sent_back} sent back, \
         {pushes} pushes by the teammate",
        began.elapsed()
    );
}

/// Returns how many of its pushes arrived.
fn keep_pushing(clone: &Path, stop: &AtomicBool, mut random: Rng) -> usize {
    let mut pushes = 0;
    while !stop.load(Ordering::Relaxed) {
        git(clone, &["fetch", "-q"]);
        git(clone, &["reset", "-q", "--hard", "origin/main"]);
        commit(clone, &[(&format!("teammate-{pushes}"), "")]);
        // A landing may have come between.
        pushes += usize::from(git_command(clone, &["push", "-q"]).output().unwrap().status.success());
        std::thread::sleep(Duration::from_millis(random.u64(..2000)));
    }
    pushes
}

impl Soak {
    fn count(&self, rows: &str) -> u32 {
        number(
            &read_only(&self.gateway.install.database()),
            &format!("SELECT count(*) FROM {rows}"),
            [],
        )
    }

    fn ids(&self, condition: &str) -> Vec<String> {
        texts(
            &read_only(&self.gateway.install.database()),
            &format!("SELECT id FROM cards WHERE {condition}"),
        )
    }

    /// Does what a team would: adds work, retries what a kill interrupted, and approves what is wanted.
    async fn take_a_turn(&mut self) {
        let rpc = self.gateway.rpc("write").await;
        let wanted = format!("title <> '{UNWANTED}'");
        if self.count(&format!(
            "cards WHERE {wanted} AND status IN ('ready', 'running', 'review')"
        )) < CARDS_UNDER_WAY
        {
            self.cards += 1;
            let (title, file) = match self.cards % 5 {
                0 => (UNWANTED, format!("unwanted-{}", self.cards)),
                1 => ("Left", format!("left-{}", self.cards)),
                2 => ("Right", format!("right-{}", self.cards - 1)),
                _ => ("Plain", format!("plain-{}", self.cards)),
            };
            rpc.create(
                json!({ "title": title, "status": "ready", "notes": format!("run touch {file}\ncomplete Done.") }),
            )
            .await;
        }
        for id in self.ids("status = 'ready' OR status = 'blocked' AND attempt ->> 'ending' = 'interrupted'") {
            // It may have started by itself meanwhile.
            let _ = rpc.call("cards.retry", json!({ "id": id })).await;
        }
        for id in self.ids(&format!("{wanted} AND status = 'review' AND landing_at IS NULL")) {
            let card = self.gateway.install.card(&id);
            self.approved
                .insert(last_attempt(&card)["headCommit"].as_str().unwrap().to_owned());
            rpc.ok("cards.approve", json!({ "id": id })).await;
        }
        // People take a moment, and without one this would only measure how fast a board can be read.
        sleep(Duration::from_millis(self.random.u64(..50))).await;
    }

    /// Returns how many cards landed.
    fn check_base(&self, remote: &Path, pushes: usize) -> usize {
        assert_sound(&read_only(&self.gateway.install.database()));
        let format = "--format=%H %P %(trailers:key=Workboard-Card,valueonly,separator= )";
        let mut landed = HashMap::new();
        for line in git(remote, &["log", "--first-parent", format, "main"]).lines() {
            let words: Vec<_> = line.split_whitespace().collect();
            if let [commit, _, merged, card] = words[..] {
                assert!(self.approved.contains(merged), "{merged} of {card} was never approved");
                assert_eq!(
                    landed.insert(card.to_owned(), commit.to_owned()),
                    None,
                    "{card} landed twice"
                );
            }
            let files = git(remote, &["ls-tree", "--name-only", words[0]]);
            let has_pair = |file: &str| {
                file.strip_prefix("left-")
                    .is_some_and(|pair| files.lines().any(|other| other == format!("right-{pair}")))
            };
            assert!(
                !files.lines().any(has_pair) && !files.contains("unwanted"),
                "{line} has {files}"
            );
        }
        let done = self.ids("status = 'done'");
        for id in &done {
            assert_eq!(
                self.gateway.install.card(id)["metadata"]["approval"]["landing"]["commit"],
                json!(landed.get(id)),
                "{id}"
            );
        }
        assert_eq!(landed.len(), done.len(), "a card landed and is not done");
        assert!(!done.is_empty());
        assert_eq!(
            git(remote, &["ls-tree", "--name-only", "main"])
                .matches("teammate-")
                .count(),
            pushes
        );
        done.len()
    }
}
