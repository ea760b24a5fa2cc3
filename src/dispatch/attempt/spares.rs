//! Which spare worktrees are wanted, and how lately.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::Instant;

use crate::dispatch::terms::Terms;
use crate::project::SpareSlot;

#[derive(Default)]
pub(crate) struct Spares {
    /// Only a process that goes on for long has a use for them.
    are_kept: AtomicBool,
    wanted: Mutex<Vec<Arc<WantedSpare>>>,
    /// Rung when one may have been taken, or its base has moved.
    pub changed: Notify,
}

/// One serves all the boards and agents that would make the same worktree.
pub(in crate::dispatch) struct WantedSpare {
    pub terms: Terms,
    pub slot: SpareSlot,
    pub asked_at: Mutex<Instant>,
    /// The commit on which `setup` failed. It is not tried on that again until a card has got past its own.
    pub failed_on: Mutex<Option<String>>,
}

impl Spares {
    pub(crate) fn keep(&self) {
        self.are_kept.store(true, Ordering::Relaxed);
    }

    pub(crate) fn are_kept(&self) -> bool {
        self.are_kept.load(Ordering::Relaxed)
    }

    pub(in crate::dispatch) fn all(&self) -> Vec<Arc<WantedSpare>> {
        self.wanted.lock().clone()
    }

    pub(in crate::dispatch) fn find(&self, terms: &Terms) -> Option<Arc<WantedSpare>> {
        let mut wanted = self.all().into_iter();
        wanted.find(|it| terms.board.spare && it.terms.prepares_like(terms))
    }

    /// Asks for a spare for the next card on these terms.
    pub(in crate::dispatch) fn want(&self, terms: &Terms) {
        if !(self.are_kept() && terms.board.spare && terms.sees_files && terms.rules.workspace.is_some()) {
            return;
        }
        let mut wanted = self.wanted.lock();
        match wanted.iter().find(|it| it.terms.prepares_like(terms)) {
            Some(known) => (*known.asked_at.lock(), *known.failed_on.lock()) = (Instant::now(), None),
            None => wanted.push(Arc::new(WantedSpare {
                terms: terms.clone(),
                slot: SpareSlot::default(),
                asked_at: Instant::now().into(),
                failed_on: None.into(),
            })),
        }
        self.changed.notify_one();
    }
}
