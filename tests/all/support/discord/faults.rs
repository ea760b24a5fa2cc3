//! Trouble that a test asks for, and rate limits.

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::support::chat::{Fault, Traffic};

const WRITES_PER_WINDOW: u32 = 5;
const REQUESTS_PER_SECOND: usize = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    GetGateway,
    GetApplication,
    GetSelf,
    ListCommands,
    SaveCommand,
    Callback,
    EditOriginal,
    DeleteOriginal,
    FollowUp,
    OpenDm,
    GetChannel,
    GetGuild,
    GetMember,
    ListMessages,
    Post,
    Edit,
    Delete,
    Pin,
    OpenThread,
}

#[derive(Default)]
pub struct Faults {
    /// When set, a channel takes five posts and five edits in each such window, and the bot 50 requests a second.
    pub window: Option<Duration>,
    /// When set, every request and connection gets a 503, and is counted here.
    pub outage: Option<usize>,
    /// Changes the JSON of every successful answer.
    pub garbles: Option<fn(&mut Value)>,
    pub traffic: Traffic,
    buckets: HashMap<(Operation, u64), Bucket>,
    recent_requests: VecDeque<Instant>,
}

#[derive(Clone, Copy)]
pub(super) struct Bucket {
    pub remaining: u32,
    pub resets: Instant,
}

impl Faults {
    /// Gives the next requests of this kind one fault each.
    pub fn inject(&mut self, operation: Operation, faults: impl IntoIterator<Item = Fault>) {
        self.traffic.inject(&format!("{operation:?}"), faults);
    }

    pub fn clear(&mut self) {
        self.traffic.clear_faults();
    }

    pub(super) fn garble(&self, mut answer: Value) -> Value {
        if let Some(garble) = self.garbles {
            garble(&mut answer);
        }
        answer
    }

    pub(super) fn turns_away(&mut self) -> bool {
        self.outage.as_mut().map(|turned_away| *turned_away += 1).is_some()
    }

    /// Counts a request against its limits. The error is how much too soon it came.
    pub(super) fn spend(&mut self, operation: Operation, subject: u64) -> Result<Option<Bucket>, Duration> {
        let now = Instant::now();
        self.buckets.retain(|_, bucket| bucket.resets > now);
        if let Some(window) = self.window {
            self.recent_requests.retain(|at| now - *at < Duration::from_secs(1));
            if !operation.uses_interaction_token() {
                self.recent_requests.push_back(now);
            }
            if self.recent_requests.len() > REQUESTS_PER_SECOND {
                return Err(Duration::from_secs(1));
            }
            if matches!(operation, Operation::Post | Operation::Edit) {
                let fresh = Bucket {
                    remaining: WRITES_PER_WINDOW,
                    resets: now + window,
                };
                self.buckets.entry((operation, subject)).or_insert(fresh);
            }
        }
        let Some(bucket) = self.buckets.get_mut(&(operation, subject)) else {
            return Ok(None);
        };
        bucket.remaining = bucket.remaining.checked_sub(1).ok_or(bucket.resets - now)?;
        Ok(Some(*bucket))
    }
}

impl Operation {
    pub(super) fn uses_interaction_token(self) -> bool {
        matches!(
            self,
            Self::Callback | Self::EditOriginal | Self::DeleteOriginal | Self::FollowUp
        )
    }
}
