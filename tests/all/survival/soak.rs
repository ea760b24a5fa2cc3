//! Kills `serve` again and again under mixed load. `SOAK_KILLS` makes it longer, and `FUZZ_SEED` different.
//!
//! The seed fixes what the writers do and when each kill is due, but not how the processes interleave.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use fastrand::Rng;
use tokio::time::{sleep, timeout};

use super::audit::{assert_sound, number, texts};
use super::ledger::Ledger;
use super::other_chats::OtherChats;
use super::site::Site;
use super::writers::{self, AGENTS, Shell};
use crate::fuzz::{seed, setting};
use crate::support::agent::eventually;
use crate::support::discord::{Fault, Operation};
use crate::support::git::{checkout, git};
use crate::support::process::PATIENCE;
use crate::support::team::Team;

/// The fake lists a channel by walking it, so it is kept short.
const NOTICES_KEPT: usize = 60;

struct Soak {
    site: Site,
    others: OtherChats,
    ledger: Ledger,
    random: Rng,
    worker_cards: Vec<String>,
    /// Worker processes that a kill left running.
    orphans: usize,
    /// Counted before `serve` starts, since it may at once fill its slots with workers that never end.
    workers_before_restart: usize,
}

#[tokio::test(flavor = "multi_thread")]
async fn kills_lose_nothing_and_double_nothing() {
    let (kills, seed, began) = (setting("SOAK_KILLS", 8), seed(), Instant::now());
    let mut soak = Soak::begin(seed).await;
    for kill in 0..kills {
        match kill % 8 {
            0 => soak.kill_once_everyone_has_written().await,
            7 => soak.kill_while_starting().await,
            _ => soak.kill_at_random().await,
        }
        soak.look_at_the_wreck(kill);
        soak.site.restart().await;
    }
    let figures = soak.settle_and_check().await;
    println!("{kills} kills, seed {seed}, {:.0?}: {figures}", began.elapsed());
}

impl Soak {
    async fn begin(seed: u64) -> Self {
        let mut team = Team::new().await;
        let others = OtherChats::join(&mut team.install).await;
        team.bind("shop", "shop");
        team.install
            .configure("[dispatch]\nauto = true\nmax_running = 4\ndaily_starts = 1000000\nstop_grace_seconds = 1");
        checkout(&team.install.root().join("shop"), &[("README.md", "A shop\n")]);
        AGENTS
            .iter()
            .for_each(|agent| team.install.add_agent(agent, "slots = 2\nworkspace = 'shop'"));
        std::fs::create_dir(team.install.root().join("locks")).unwrap();
        let (site, random) = (Site::start(team).await, Rng::with_seed(seed));
        Self {
            site,
            others,
            ledger: Ledger::default(),
            random,
            worker_cards: Vec::new(),
            orphans: 0,
            workers_before_restart: 0,
        }
    }

    /// However slow the machine, every kind of writer gets its turn, and so does a worker.
    async fn kill_once_everyone_has_written(&mut self) {
        let chats: Vec<_> = self.others.names().chain(["discord"]).collect();
        let before = self.workers_before_restart;
        self.load_until(false, async |site, ledger| {
            let started = || site.gateway.install.records("lock").len();
            let worker = eventually("a worker starts", || (started() > before).then_some(()));
            tokio::join!(
                futures_util::future::join_all(chats.iter().map(|chat| ledger.grows(chat, 1))),
                ledger.grows("rpc", 1),
                ledger.grows("cli", 1),
                worker
            );
        })
        .await;
    }

    async fn kill_at_random(&mut self) {
        let (writes, pause) = (
            self.random.usize(..40),
            Duration::from_micros(self.random.u64(..20_000)),
        );
        // A post that is taken and never answered is the one that a restart would send twice.
        let hangs = self.random.u8(..4) == 0;
        if hangs {
            self.site
                .discord
                .with(|world| world.faults.inject(Operation::Post, [Fault::Hang]));
        }
        self.load_until(hangs, async |_, ledger| {
            ledger.grows("", writes).await;
            sleep(pause).await;
        })
        .await;
    }

    async fn kill_while_starting(&mut self) {
        let gateway = &mut self.site.gateway;
        assert_eq!(gateway.server.terminate().await, Some(0));
        gateway.server = gateway.install.spawn(&["serve"]);
        sleep(Duration::from_micros(self.random.u64(..60_000))).await;
        gateway.server.kill().await;
    }

    async fn load_until(&mut self, hangs: bool, due: impl AsyncFnOnce(&Site, &Ledger)) {
        let Self {
            site,
            ledger,
            random,
            worker_cards,
            others,
            ..
        } = self;
        let (rpc, install) = (site.gateway.rpc("write").await, &site.gateway.install);
        others.make_news(&rpc, hangs).await;
        let load = async {
            tokio::join!(
                others.write(ledger),
                writers::in_discord(&site.discord, ledger),
                Shell::new(install, None).create_cards(ledger),
                writers::over_rpc(&rpc, ledger, random.fork()),
                writers::over_rpc(&rpc, ledger, random.fork()),
                writers::for_workers(&rpc, install, worker_cards, random.fork()),
            )
        };
        tokio::select! {
            _ = load => unreachable!(),
            due = timeout(PATIENCE, due(site, ledger)) => {
                assert!(due.is_ok(), "the writers stalled:\n{}", site.gateway.server.output());
            }
        }
        site.gateway.server.kill().await;
    }

    fn look_at_the_wreck(&mut self, kill: u64) {
        let log = self.site.gateway.server.output();
        assert!(
            !log.contains("ERROR") && !log.contains("panicked"),
            "before kill {kill}:\n{log}"
        );
        // Every other time, `serve` is left to be the first to open what the crash left.
        if kill % 2 == 1 {
            let open = texts(&self.site.file(), "SELECT run_id FROM open_attempts");
            let live = self.site.live_runs();
            assert!(
                live.iter().all(|run| open.contains(run)),
                "forgotten after kill {kill}: {live:?}, not in {open:?}"
            );
            self.orphans += live.len();
        }
        self.workers_before_restart = self.site.gateway.install.records("lock").len();
        self.site.clear_old_notices(NOTICES_KEPT);
        self.others.after_a_kill();
        // Discord remembers a post's nonce for minutes, and a restart may take longer.
        self.site.discord.with(|world| {
            world.nonces.clear();
            world.faults.clear();
        });
    }

    async fn settle_and_check(mut self) -> String {
        let (site, file) = (&self.site, self.site.file());
        site.gateway.install.open_gate("the end");
        // Most parents are interrupted, and their children would never start.
        let interrupted = "SELECT id FROM cards WHERE title = 'Work' AND status = 'blocked'
                             AND row IN (SELECT parent FROM dependencies) LIMIT 20";
        for parent in texts(&file, interrupted) {
            site.gateway.install.ok(&["move", &parent, "--status", "ready"]);
        }
        // A child stays in todo for a moment after its parent is done, and then starts.
        let unfinished = "SELECT (SELECT count(*) FROM open_attempts)
                               + (SELECT count(*) FROM cards WHERE title IN ('Work', 'Follow-up')
                                  AND status IN ('ready', 'running'))
                               + (SELECT count(*) FROM cards WHERE title = 'Follow-up'
                                  AND status = 'todo' AND open_parents = 0)";
        let finished = eventually("the workers finish", || {
            (number(&file, unfinished, []) == 0).then_some(())
        });
        let why_not = || {
            (
                site.gateway
                    .install
                    .chat(&["status", "dispatch --dry-run", "list --status running"]),
                site.gateway.server.output(),
            )
        };
        assert!(
            timeout(PATIENCE / 2, finished).await.is_ok(),
            "the workers did not finish: {:#?}",
            why_not()
        );
        assert_eq!(site.live_runs(), [""; 0], "workers are left over");
        site.catch_up().await;
        let owed = "SELECT count(*) FROM notices WHERE shown < wanted";
        eventually("the last notice", || (number(&file, owed, []) == 0).then_some(())).await;
        assert_eq!(self.site.gateway.server.terminate().await, Some(0));

        assert_sound(&file);
        self.ledger.assert_kept(&file);
        let doubled = "SELECT title FROM cards WHERE length(title) = 32 GROUP BY title HAVING count(*) > 1";
        assert_eq!(texts(&file, doubled), [""; 0], "commands were carried out twice");
        self.others.assert_told_once();
        let notices = self.site.assert_told_once(&file);
        let (workers, comments) = self.check_workers(&file);
        let (files, children) = self.check_branches(&file);
        let count = |rows: &str| number(&file, &format!("SELECT count(*) FROM {rows}"), []);
        assert_eq!(
            count("entries WHERE list = 'attempts' AND (body ->> 'ending' IS NULL OR body ->> 'phase' <> 'settled')"),
            0
        );
        format!(
            "acknowledged writes {:?} and {comments} by workers; {} cards; {} attempts, {workers} of which got to work \
             and {} were interrupted; {} worker processes seen to outlive a kill; {notices} notices; \
             {files} files on the branches of done cards; {children} children that started with their parents' work",
            self.ledger.counts(),
            count("cards"),
            count("entries WHERE list = 'attempts'"),
            count("events WHERE detail LIKE '%interrupted%'"),
            self.orphans,
        )
    }

    /// Returns how many files and children it checked.
    fn check_branches(&self, file: &rusqlite::Connection) -> (usize, usize) {
        let install = &self.site.gateway.install;
        let mut written = HashMap::<String, Vec<String>>::new();
        for record in install.records("wrote") {
            let text = |key: &str| record[key].as_str().unwrap().trim().to_owned();
            written.entry(text("card")).or_default().push(text("out"));
        }
        let lacks = |listing: &str, card: &str| -> Vec<&String> {
            written
                .get(card)
                .into_iter()
                .flatten()
                .filter(|name| !listing.contains(*name))
                .collect()
        };
        let mut files = 0;
        for card in texts(file, "SELECT id FROM cards WHERE title = 'Work' AND status = 'done'") {
            let branch = format!("workboard/{}", &card[..13]);
            let listing = git(&install.root().join("shop"), &["ls-tree", "--name-only", &branch]);
            assert_eq!(
                lacks(&listing, &card),
                [""; 0],
                "{card} is done, and its branch lacks these"
            );
            files += written[&card].len();
        }
        let children = install.records("inherited");
        for record in &children {
            let child = install.card(record["card"].as_str().unwrap());
            let parent = child["metadata"]["links"][0]["targetCardId"].as_str().unwrap();
            assert!(
                written.contains_key(parent),
                "a child of {parent} started before it had written anything"
            );
            assert_eq!(
                lacks(record["out"].as_str().unwrap(), parent),
                [""; 0],
                "a child of {parent} started without these"
            );
        }
        (files, children.len())
    }

    /// Returns how many workers got to their first step, and how many of their comments were acknowledged.
    fn check_workers(&self, file: &rusqlite::Connection) -> (usize, u32) {
        let install = &self.site.gateway.install;
        let locks = install.records("lock");
        assert!(
            locks.iter().all(|lock| lock["out"] == "ok"),
            "a card had two live workers: {locks:?}"
        );
        let mut acknowledged = HashMap::<String, u32>::new();
        for comment in install
            .records("comment")
            .iter()
            .filter(|comment| comment["out"] == "ok")
        {
            *acknowledged
                .entry(comment["card"].as_str().unwrap().to_owned())
                .or_default() += 1;
        }
        let stored = "SELECT count(*) FROM cards JOIN entries ON card = row
                      WHERE cards.id = ? AND list = 'comments' AND body ->> 'body' = 'Here'";
        for (card, comments) in &acknowledged {
            assert!(
                number(file, stored, [card]) >= *comments,
                "a worker's comment on {card} was lost"
            );
        }
        (locks.len(), acknowledged.values().sum())
    }
}
