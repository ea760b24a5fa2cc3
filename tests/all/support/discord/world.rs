//! Everything that the fake knows.

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, SystemTime};

use serde_json::Value;

use super::faults::{Faults, Operation};
use super::gateway::Gateway;
use super::interactions::Interaction;
use super::messages::Message;

pub const TOKEN: &str = "ZmFrZQ.not-a.real-token";
/// The id of the application and of its bot user.
pub const BOT: u64 = 1000;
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

/// The id of the user, role, channel or thread with this name.
pub fn id_of(name: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    name.hash(&mut hasher);
    hasher.finish() >> 6 << 1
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
    pub threads: BTreeMap<u64, Thread>,
    pub messages: BTreeMap<u64, Message>,
    /// The message that each nonce made. Clearing it is what a few minutes do.
    pub nonces: HashMap<String, u64>,
    pub commands: Vec<Value>,
    pub faults: Faults,
    pub gateway: Gateway,
    pub(super) interactions: HashMap<u64, Interaction>,
    pub(super) requests: HashMap<Operation, usize>,
    pub(super) broken_rules: Vec<String>,
    last_id: u64,
}

/// An error answer.
pub(super) struct Refusal {
    pub status: u16,
    pub code: u32,
    pub message: String,
    /// Whether a correct bot would never have been given it.
    pub is_bots_fault: bool,
}

impl Refusal {
    pub fn new(status: u16, code: u32, message: &str) -> Self {
        Self {
            status,
            code,
            message: message.to_owned(),
            is_bots_fault: false,
        }
    }

    pub fn broken(status: u16, code: u32, message: &str) -> Self {
        Self {
            is_bots_fault: true,
            ..Self::new(status, code, message)
        }
    }
}

impl World {
    /// How many requests of this kind have arrived, failed ones included.
    pub fn count(&self, operation: Operation) -> usize {
        self.requests.get(&operation).copied().unwrap_or(0)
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
