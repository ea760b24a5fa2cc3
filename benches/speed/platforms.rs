//! The same commands through each chat platform side by side, and large files arriving through each.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures_util::future::join_all;
use workboard::model::MAX_FILE_BYTES;

use crate::bench::{Bench, memory};
use crate::chat::Chat as _;
use crate::clients::Socket;
use crate::report::{Sheet, percentile};
use crate::support::chat::{Asking, Chat, File, Shown, every_platform, join_with_owner};
use crate::support::gateway::Gateway;
use crate::support::install::Install;
use crate::support::team::Team;

/// Each has a channel of its own, since a Telegram group takes only 20 messages a minute.
const ROUNDS: usize = 100;
const FILES: usize = 20;

async fn join_all_platforms(Team { discord, mut install }: Team) -> (Install, Vec<Chat>) {
    let mut chats = every_platform().await;
    chats.retain(|chat| chat.facts().name != "discord");
    join_with_owner(&mut install, &chats);
    chats.insert(0, discord.chat());
    for chat in &chats {
        (0..ROUNDS).for_each(|round| chat.bind(&install, &format!("round{round}"), "default"));
    }
    (install, chats)
}

async fn serve_on_all(team: Team) -> (Gateway, Vec<Chat>) {
    let (install, chats) = join_all_platforms(team).await;
    let gateway = Gateway::on(install).await;
    join_all(chats.iter().map(|chat| chat.connects_after(0))).await;
    (gateway, chats)
}

/// Times from the person's act until the fake has the answer, so that reading the answer costs no platform anything.
async fn time<'a>(
    sheet: &mut Sheet,
    chat: &'a Chat,
    case: &str,
    expected: &str,
    act: impl FnOnce() -> Asking<'a>,
) -> Shown {
    let (requests, name) = (|| chat.with(|world| world.traffic().total()), chat.facts().name);
    let (before, asking) = (requests(), act());
    let (began, answer) = (asking.asked.at, asking.await.message());
    assert!(
        answer.text.to_lowercase().contains(expected),
        "{case} in {name}: {answer:?}"
    );
    chat.heard_all().await;
    sheet.record_time(&format!("{case}: {name}"), answer.changed_at.unwrap() - began);
    sheet.record(&format!("{case}: {name}, requests"), (requests() - before) as f64);
    answer
}

pub async fn measure_commands(Bench { team, known }: Bench, sheet: &mut Sheet) {
    let (install, chats) = join_all_platforms(team).await;
    let server = install.serve().await;
    join_all(chats.iter().map(|chat| chat.connects_after(0))).await;
    tokio::time::sleep(Duration::from_secs(2)).await;
    sheet.record("idle on all three, MB", memory(server.pid(), "VmRSS").unwrap());
    sheet.record("of which its own, MB", memory(server.pid(), "RssAnon").unwrap());
    for round in 0..ROUNDS {
        let members: Vec<_> = chats
            .iter()
            .map(|chat| chat.member("ada").in_channel(&format!("round{round}")))
            .collect();
        let (each, card, mut lists) = (
            || chats.iter().zip(&members),
            ("card", known.finished(round)),
            Vec::new(),
        );
        // A bot looks a channel up when it first hears from it.
        for ada in &members {
            lists.push(ada.say("list").await.message());
        }
        for (verb, options, expected) in [
            ("list", &[][..], "review"),
            ("show", &[card], "review"),
            ("create", &[("title", "A card with an ordinary title")], "created"),
            (
                "comment",
                &[card, ("text", "Seen on the staging server too")],
                "comment",
            ),
        ] {
            for (chat, ada) in each() {
                time(sheet, chat, verb, expected, || ada.command(verb, options)).await;
            }
        }
        for (chat, ada) in each() {
            time(sheet, chat, "list, as a message", "review", || ada.say("list")).await;
        }
        for ((chat, ada), list) in each().zip(&lists) {
            time(sheet, chat, "the Next button", "", || ada.press(list, "Next")).await;
        }
        for chat in &chats {
            chat.shown()
                .iter()
                .for_each(|old| chat.with(|world| world.delete_shown(old)));
        }
    }
}

pub async fn measure_files(Bench { team, .. }: Bench, sheet: &mut Sheet) {
    let (gateway, chats) = serve_on_all(team).await;
    let (gateway, files) = (Arc::new(gateway), [File::new("large.bin", vec![7; MAX_FILE_BYTES])]);
    list_during(
        &gateway,
        sheet,
        "with no files",
        tokio::time::sleep(Duration::from_secs(2)),
    )
    .await;
    sheet.record(
        "with no files: peak so far, MB",
        memory(gateway.server.pid(), "VmHWM").unwrap(),
    );
    for chat in &chats {
        let case = format!("{FILES} files of 20 MiB through {}", chat.facts().name);
        let send = async |round| {
            let ada = chat.member("ada").in_channel(&format!("round{round}"));
            assert!(ada.say_with("create A large file", &files).await.says("With large.bin"));
        };
        let began = std::time::Instant::now();
        list_during(&gateway, sheet, &case, join_all((0..FILES).map(send))).await;
        sheet.record_time(&format!("{case}: all stored"), began.elapsed());
        sheet.record(
            &format!("{case}: peak so far, MB"),
            memory(gateway.server.pid(), "VmHWM").unwrap(),
        );
    }
}

/// The reader has a thread of its own, since this one is busy being the platform that the files come from.
async fn list_during(gateway: &Arc<Gateway>, sheet: &mut Sheet, case: &str, work: impl Future) {
    let (gateway, is_over) = (Arc::clone(gateway), Arc::new(AtomicBool::new(false)));
    let goes_on = {
        let is_over = Arc::clone(&is_over);
        move || !is_over.load(Ordering::Relaxed)
    };
    let reader = tokio::task::spawn_blocking(move || {
        tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .unwrap()
            .block_on(async {
                let (mut socket, mut reads) = (Socket::open(&gateway).await, Vec::new());
                while goes_on() || reads.is_empty() {
                    reads.push(socket.send("list", &[]).await.1.as_secs_f64() * 1000.0);
                    tokio::time::sleep(Duration::from_millis(5)).await;
                }
                reads
            })
    });
    work.await;
    is_over.store(true, Ordering::Relaxed);
    let reads = reader.await.unwrap();
    sheet.record(&format!("{case}: list"), percentile(reads.clone(), 50));
    sheet.record(&format!("{case}: list, 99th percentile"), percentile(reads, 99));
}
