//! The answers to the latest requests, so that one sent again after a lost connection gets the first one's answer.

use parking_lot::Mutex;
use std::collections::VecDeque;
use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::Arc;
use tokio::sync::OnceCell;

const REMEMBERED: usize = 256;

pub struct Recent<T> {
    hasher: RandomState,
    answers: Mutex<VecDeque<(u64, Arc<OnceCell<T>>)>>,
}

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Self {
            hasher: RandomState::new(),
            answers: Mutex::default(),
        }
    }
}

impl<T> Recent<T> {
    pub fn answer_to(&self, request: impl Hash) -> Arc<OnceCell<T>> {
        let key = self.hasher.hash_one(request);
        let mut answers = self.answers.lock();
        if let Some((_, answer)) = answers.iter().find(|(known, _)| *known == key) {
            return Arc::clone(answer);
        }
        let answer = Arc::default();
        answers.truncate(REMEMBERED - 1);
        answers.push_front((key, Arc::clone(&answer)));
        answer
    }
}
