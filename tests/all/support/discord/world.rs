//! Everything that the fake knows.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, SystemTime};

use serde_json::Value;

use super::faults::{Faults, Operation};
use super::gateway::Gateway;
use super::interactions::Interaction;
use super::messages::Message;
use crate::support::chat::id_of;
use crate::support::chat::rules::Refusal;

pub const TOKEN: &str = "ZmFrZQ.not-a.real-token";
/// The id of the application and of its bot user.
pub const BOT: u64 = 1000;
/// The role that Discord made for the bot.
pub const BOT_ROLE: u64 = 1002;
pub(super) const GUILD: u64 = 2000;
const DISCORD_EPOCH: Duration = Duration::from_secs(1_420_070_400);

pub mod permission {
    pub const VIEW_CHANNEL: u64 = 1 << 10;
    pub const SEND_MESSAGES: u64 = 1 << 11;
    pub const EMBED_LINKS: u64 = 1 << 14;
    pub const ATTACH_FILES: u64 = 1 << 15;
    pub const READ_HISTORY: u64 = 1 << 16;
    pub const CREATE_THREADS: u64 = 1 << 35;
    pub const SEND_IN_THREADS: u64 = 1 << 38;
    pub const PIN: u64 = 1 << 51;
    pub const ALL: u64 = VIEW_CHANNEL
        | SEND_MESSAGES
        | EMBED_LINKS
        | ATTACH_FILES
        | READ_HISTORY
        | CREATE_THREADS
        | SEND_IN_THREADS
        | PIN;
}

/// The id of the bot's DM channel with a user. Every other channel's id is even.
pub fn dm_of(user: &str) -> u64 {
    id_of(user) + 1
}

pub(super) fn is_dm(channel: u64) -> bool {
    channel % 2 == 1
}

#[derive(Clone, Debug)]
pub struct Thread {
    pub id: u64,
    pub parent: u64,
    pub name: String,
}

#[derive(Default)]
pub struct World {
    /// When not empty, a team owns the application: each member's name, role and whether they have accepted.
    pub team: Vec<(&'static str, &'static str, bool)>,
    pub has_content_intent: bool,
    /// The permissions that the bot lacks, by channel. A DM channel that denies sending is closed.
    pub denied: HashMap<u64, u64>,
    /// The roles that each user last acted with.
    pub roles: HashMap<u64, Vec<u64>>,
    /// The type of each channel that is not one for text.
    pub kinds: HashMap<u64, u8>,
    pub threads: BTreeMap<u64, Thread>,
    pub messages: BTreeMap<u64, Message>,
    /// The message that each nonce made. Clearing it is what a few minutes do.
    pub nonces: HashMap<String, u64>,
    pub commands: Vec<Value>,
    pub faults: Faults,
    pub gateway: Gateway,
    pub(super) interactions: HashMap<u64, Interaction>,
    pub(super) is_revoked: bool,
    last_id: u64,
}

impl World {
    /// How many requests of this kind have arrived, failed ones included.
    pub fn count(&self, operation: Operation) -> usize {
        self.faults.traffic.count(&format!("{operation:?}"))
    }

    /// What the bot has posted in a channel for all to see, oldest first.
    pub fn posts(&self, channel: u64) -> Vec<Message> {
        let posted = |message: &&Message| message.channel == channel && message.author == BOT && !message.ephemeral;
        self.messages.values().filter(posted).cloned().collect()
    }

    /// An even snowflake of the present moment.
    pub(super) fn new_id(&mut self) -> u64 {
        let age = SystemTime::UNIX_EPOCH.elapsed().unwrap() - DISCORD_EPOCH;
        self.last_id = (self.last_id + 2).max((age.as_millis() as u64) << 22);
        self.last_id
    }

    pub(super) fn permissions(&self, channel: u64) -> u64 {
        let channel = self.threads.get(&channel).map_or(channel, |thread| thread.parent);
        permission::ALL & !self.denied.get(&channel).copied().unwrap_or(0)
    }

    pub(super) fn need(&self, channel: u64, needed: u64) -> Result<(), Refusal> {
        match self.permissions(channel) {
            held if held & permission::VIEW_CHANNEL == 0 => Err(Refusal::new(403, 50001, "Missing Access")),
            held if held & needed == needed => Ok(()),
            _ if is_dm(channel) => Err(Refusal::new(403, 50007, "Cannot send messages to this user")),
            _ => Err(Refusal::new(403, 50013, "Missing Permissions")),
        }
    }
}
