//! The answers to the latest `chat.send` messages.

use parking_lot::Mutex;
use std::collections::VecDeque;
use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::Arc;
use tokio::sync::OnceCell;

const REMEMBERED: usize = 256;

type Answer = Arc<OnceCell<String>>;

/// The answers to the latest messages, so that one sent again after a lost connection is not carried out twice.
#[derive(Default)]
pub struct RecentMessages {
    hasher: RandomState,
    answers: Mutex<VecDeque<(u64, Answer)>>,
}

impl RecentMessages {
    pub fn answer_to(&self, message: impl Hash) -> Answer {
        let key = self.hasher.hash_one(message);
        let mut answers = self.answers.lock();
        if let Some((_, answer)) = answers.iter().find(|(known, _)| *known == key) {
            return Arc::clone(answer);
        }
        let answer = Answer::default();
        answers.truncate(REMEMBERED - 1);
        answers.push_front((key, Arc::clone(&answer)));
        answer
    }
}
