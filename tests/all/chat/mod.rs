//! The real binary, in the same conversations with a fake of every platform.
//!
//! A Telegram group takes 20 messages a minute, and fewer of those that can wait. So each conversation is short, or is
//! spread over several channels.

mod access;
mod buttons;
mod capture;
mod files;
mod grants;
mod live_board;
pub mod matrix;
mod notices;
mod outages;
mod pairing;
mod requests;
mod serving;
mod talking;
mod text;
mod workers;

use std::thread;

use tokio::runtime::Runtime;

use crate::support::chat::{Chat, Facts, Room, every_platform};

fn on_each_platform(conversation: impl AsyncFn(Room) + Sync) {
    on_those_that(|_| true, conversation);
}

/// Much of a conversation is waiting for a platform's pace, so the platforms go side by side. Each has a thread with
/// its name, which a failure shows.
fn on_those_that(can: impl Fn(&Facts) -> bool, conversation: impl AsyncFn(Room) + Sync) {
    let runtime = Runtime::new().unwrap();
    let chats: Vec<Chat> = runtime.block_on(every_platform());
    thread::scope(|scope| {
        for chat in chats.into_iter().filter(|chat| can(chat.facts())) {
            let named = thread::Builder::new().name(chat.facts().name.to_owned());
            named
                .spawn_scoped(scope, || runtime.block_on(conversation(Room::on(chat))))
                .unwrap();
        }
    });
}

fn with_agent(room: &Room, settings: &str) {
    room.install.add_agent_with("builder", &["--talks"], settings);
}

/// Lifts the limit on one person's commands.
fn without_limit(room: &Room) {
    room.install.configure("[limits]\ncommands_per_minute = 1000000");
}
