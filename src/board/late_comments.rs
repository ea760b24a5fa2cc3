//! What becomes of an attempt that ends before its worker has read all that people said to it.

use super::draft::Draft;
use crate::model::{Ending, List, Result, Status, Verdict};
use crate::store::OpenAttempt;

const GOES_ON: &str = "A comment came too late for the agent's last turn, so it gets another.";
const UNREAD: &str = "The agent may not have read the latest comment. Its next attempt gets it.";

impl Draft<'_> {
    /// Work is not put forward, nor a question asked, by a worker that has yet to read a comment.
    pub(super) fn heed_late_comments(&mut self, open: &OpenAttempt, verdict: Verdict) -> Result<Verdict> {
        let is_queued = verdict.column == Status::Ready && verdict.ending != Ending::Released;
        if is_queued || !self.has_late_comment(open)? {
            return Ok(verdict);
        }
        if verdict.is_finished() || verdict.ending == Ending::Asked {
            return Ok(Verdict {
                ending: Ending::Continued,
                column: Status::Ready,
                words: Some(GOES_ON.into()),
            });
        }
        self.amend_attempt(&open.id, |attempt| attempt.warn(UNREAD))?;
        Ok(verdict)
    }

    fn has_late_comment(&self, open: &OpenAttempt) -> Result<bool> {
        let (tx, card) = (self.tx, &self.card);
        if let Some(conversation) = tx.conversation(card)?.filter(|it| it.attempt == open.id) {
            return Ok(!tx
                .comments_by_people(card, conversation.read_by_reporter(), 1)?
                .is_empty());
        }
        // Its launch was never recorded, so only the time can tell.
        let window = List::Comments.window();
        let recent = tx.comments_by_people(card, tx.end_of_comments(card)?.saturating_sub(window), window)?;
        Ok(recent.iter().any(|(_, comment)| comment.created_at > open.started_at))
    }
}
