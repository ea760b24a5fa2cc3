//! Finds and ends every process of one worker.
//!
//! Signalling the process group is not enough: agents give their shells groups of their own, and after a crash we no
//! longer know the group. So each worker's environment carries a mark, and `/proc` tells who bears it, who shares a
//! group with them and who descends from them. Without `/proc` only the group is reached.

use std::collections::BTreeSet;
use std::fs;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use tokio::time::Instant;

use crate::retry::Retry;

pub(super) const MARK_VARIABLE: &str = "WORKBOARD_RUN";

/// Processes that are not our children give no signal when they end. Most are gone within a moment.
const FIRST_POLL: Duration = Duration::from_millis(2);
const POLL: Duration = Duration::from_millis(50);

/// The start time tells a process from a later one with the same id.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Member {
    pid: i32,
    started: u64,
}

struct Process {
    member: Member,
    parent: i32,
    group: i32,
}

#[derive(Clone)]
pub(super) struct Tree {
    /// The mark as it stands in an environment block.
    entry: String,
    members: BTreeSet<Member>,
}

impl Tree {
    pub(super) fn marked(mark: &str) -> Self {
        Self {
            entry: format!("{MARK_VARIABLE}={mark}"),
            members: BTreeSet::new(),
        }
    }

    /// Drops members that have ended and adds those that have appeared.
    pub(super) async fn refresh(&mut self) {
        let mut tree = self.clone();
        let scanned = tokio::task::spawn_blocking(move || {
            tree.scan();
            tree
        });
        if let Ok(tree) = scanned.await {
            *self = tree;
        }
    }

    pub(super) fn scan(&mut self) {
        let our_group = rustix::process::getpgrp().as_raw_pid();
        let (mut inside, mut outside): (Vec<_>, Vec<_>) = live_processes()
            .filter(|process| process.group != our_group)
            .partition(|process| self.members.contains(&process.member) || self.bears_mark(process.member.pid));
        let mut next = 0;
        while let Some(&Process { member, group, .. }) = inside.get(next) {
            // Group 0 stands for any group outside our pid namespace.
            let related = |other: &mut Process| other.parent == member.pid || (group != 0 && other.group == group);
            inside.extend(outside.extract_if(.., related));
            next += 1;
        }
        self.members = inside.into_iter().map(|process| process.member).collect();
    }

    fn bears_mark(&self, pid: i32) -> bool {
        fs::read(format!("/proc/{pid}/environ")).is_ok_and(|block| {
            block
                .split(|byte| *byte == 0)
                .any(|entry| entry == self.entry.as_bytes())
        })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    pub(super) fn signal(&self, signal: Signal, spared: Option<Pid>) {
        let pids = self.members.iter().filter_map(|member| Pid::from_raw(member.pid));
        for pid in pids.filter(|pid| Some(*pid) != spared) {
            // It may have ended since the last look.
            let _ = kill_process(pid, signal);
        }
    }

    pub(super) async fn wait_until(&mut self, deadline: Instant) {
        let mut polls = Retry::new(FIRST_POLL, POLL).backoff();
        while !self.is_empty() && Instant::now() < deadline {
            polls.pause().await;
            self.refresh().await;
        }
    }

    /// Kills until nothing is left, since a member may fork between a look and the signal.
    pub(super) async fn kill(&mut self) {
        // A process that changed its user, or hangs in the kernel, cannot be killed.
        let give_up = Instant::now() + Duration::from_secs(10);
        while !self.is_empty() && Instant::now() < give_up {
            self.signal(Signal::KILL, None);
            self.wait_until(Instant::now() + POLL).await;
        }
        if !self.is_empty() {
            let pids: Vec<_> = self.members.iter().map(|member| member.pid).collect();
            tracing::error!(?pids, "processes of a worker survived SIGKILL");
        }
    }
}

fn live_processes() -> impl Iterator<Item = Process> {
    fs::read_dir("/proc").into_iter().flatten().filter_map(|entry| {
        let pid = entry.ok()?.file_name().to_str()?.parse().ok()?;
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        // The fields of proc_pid_stat(5), from the third on. The second is a name that may hold anything.
        let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
        fields.next().filter(|state| *state != "Z")?;
        let (parent, group) = (fields.next()?.parse().ok()?, fields.next()?.parse().ok()?);
        Some(Process {
            member: Member {
                pid,
                started: fields.nth(16)?.parse().ok()?,
            },
            parent,
            group,
        })
    })
}
