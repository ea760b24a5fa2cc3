//! A running bot: its memory, its idle cost, how soon it tells of a change, and many writers at once.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use serde_json::json;

use crate::bench::{Bench, memory};
use crate::chat::{Chat, InDiscord};
use crate::clients::{Caller, Socket};
use crate::report::{Sheet, percentile};
use crate::support::discord::{Discord, id_of};
use crate::support::gateway::Gateway;

const WRITERS: usize = 64;
const SPELL: Duration = Duration::from_secs(3);

pub async fn measure(Bench { team, known }: Bench, sheet: &mut Sheet, commands: usize) {
    let (discord, gateway) = (team.discord, Gateway::on(team.install).await);
    discord.connected_after(0).await;
    let pid = gateway.server.pid();
    sheet.record("idle, % of a core", idle_load(pid).await);
    sheet.record("idle, MB", memory(pid, "VmRSS").unwrap());

    notices(&discord, &gateway, sheet).await;

    let mut chat = InDiscord(&discord, "general");
    for round in 0..commands {
        match round % 10 {
            0 => chat.send("create", &[("title", "One more card")]).await,
            1..5 => chat.send("show", &[("card", known.finished(round))]).await,
            _ => chat.send("list", &[]).await,
        };
    }
    sheet.record(&format!("after {commands} commands, MB"), memory(pid, "VmRSS").unwrap());

    many_writers(&gateway, sheet).await;
    for _ in 0..1000 {
        let (answer, _) = chat.send("create", &[("title", "A chore"), ("every", "6h")]).await;
        assert!(answer.contains("repeats"), "{answer}");
    }
    sheet.record("idle with 1,000 repeating cards, % of a core", idle_load(pid).await);
}

async fn idle_load(pid: u32) -> f64 {
    tokio::time::sleep(Duration::from_secs(1)).await;
    let before = processor_time(pid);
    tokio::time::sleep(SPELL).await;
    processor_time(pid).saturating_sub(before).div_duration_f64(SPELL) * 100.0
}

/// Each timing starts before the write, so it includes the commit.
async fn notices(discord: &Discord, gateway: &Gateway, sheet: &mut Sheet) {
    let mut socket = Socket::open(gateway).await;
    for round in 0..10 {
        let title = format!("Announced {round}");
        let id = socket.timed("cards.create", json!({ "title": title })).await.0["card"]["id"].take();
        // A bot that has just posted is not idle: it keeps to Discord's pace.
        tokio::time::sleep(Duration::from_millis(1100 + 37 * round)).await;
        let began = Instant::now();
        let case = if round % 2 == 0 {
            socket.timed("cards.complete", json!({ "id": id })).await;
            "from a write to its notice"
        } else {
            gateway.install.ok(&["move", id.as_str().unwrap(), "--status", "done"]);
            "from another process's write to its notice"
        };
        discord.post_saying(id_of("general"), &title).await;
        sheet.record_time(case, began.elapsed());
    }
}

async fn many_writers(gateway: &Gateway, sheet: &mut Sheet) {
    let (mut reader, writers) = (
        Socket::open(gateway).await,
        join_all((0..WRITERS).map(|_| Socket::open(gateway))).await,
    );
    let began = Instant::now();
    let write = |mut socket: Socket| {
        tokio::spawn(async move {
            let mut created = 0;
            while began.elapsed() < SPELL {
                socket
                    .request("workboard.cards.create", json!({ "title": "Made under load" }))
                    .await;
                created += 1;
            }
            created
        })
    };
    let writing: Vec<_> = writers.into_iter().map(write).collect();
    let mut reads = Vec::new();
    while began.elapsed() < SPELL {
        reads.push(reader.send("list", &[]).await.1.as_secs_f64() * 1000.0);
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    let created: u32 = join_all(writing).await.into_iter().map(Result::unwrap).sum();
    sheet.record(
        &format!("durable creates a second, {WRITERS} clients"),
        f64::from(created) / began.elapsed().as_secs_f64(),
    );
    sheet.record("list meanwhile", percentile(reads.clone(), 50));
    sheet.record("list meanwhile, 99th percentile", percentile(reads, 99));
}

/// Over all of the process's threads, by the scheduler's own count.
fn processor_time(pid: u32) -> Duration {
    let threads = std::fs::read_dir(format!("/proc/{pid}/task")).unwrap();
    let statistics = threads.filter_map(|thread| std::fs::read_to_string(thread.ok()?.path().join("schedstat")).ok());
    statistics
        .map(|line| Duration::from_nanos(line.split(' ').next().unwrap().parse().unwrap()))
        .sum()
}
