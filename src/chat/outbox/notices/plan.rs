//! Which of a destination's due notices go in its next message.

use crate::model::{Ending, Status};
use crate::store::DueNotice;

/// With more finished cards waiting than a channel takes at once, they are listed instead.
const DIGEST_FROM: usize = 6;
/// As many as fit in one message with their titles shortened.
const DIGEST_CARDS: usize = 25;

/// The first due notice, and any that share its message. `may_be_posted` says that an earlier try at the first may
/// have got through, in which case the message must be the same as then.
pub(super) fn next_message(due: Vec<DueNotice>, may_be_posted: bool) -> Vec<DueNotice> {
    let Some(first) = due.first().cloned() else { return due };
    if first.digest.is_some() {
        return due.into_iter().filter(|notice| notice.digest == first.digest).collect();
    }
    // All that one crash interrupted is blocked at one instant.
    let is_crash = first.ending == Some(Ending::Interrupted);
    let is_routine = |notice: &DueNotice| {
        let is_alike = if is_crash {
            (notice.ending, notice.at) == (first.ending, first.at)
        } else {
            notice.status == Some(Status::Done)
        };
        is_alike && notice.posted.is_none()
    };
    // A crash's notices fall due together, so any earlier try at them was a digest already.
    if (may_be_posted && !is_crash) || !is_routine(&first) {
        return vec![first];
    }
    let routine: Vec<_> = due.into_iter().filter(is_routine).take(DIGEST_CARDS).collect();
    if routine.len() < if is_crash { 2 } else { DIGEST_FROM } {
        return vec![first];
    }
    routine
        .into_iter()
        .map(|notice| DueNotice {
            digest: Some(first.event_id.clone()),
            ..notice
        })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One notice a letter, each letter a card: lower case is done, upper case is blocked.
    fn due(letters: &str) -> Vec<DueNotice> {
        let notice = |(event, letter): (i64, char)| DueNotice {
            event,
            event_id: format!("event{event}"),
            card: letter.to_lowercase().to_string().parse().unwrap(),
            status: Some(if letter.is_lowercase() {
                Status::Done
            } else {
                Status::Blocked
            }),
            ending: None,
            at: 0,
            queued_at: 0,
            digest: None,
            posted: None,
        };
        (0..).zip(letters.chars()).map(notice).collect()
    }

    fn cards(message: &[DueNotice]) -> String {
        message.iter().map(|notice| notice.card.as_str()).collect()
    }

    #[test]
    fn only_a_backlog_of_finished_cards_becomes_a_digest() {
        assert_eq!(cards(&next_message(due("abcde"), false)), "a");
        assert_eq!(cards(&next_message(due("abcdef"), false)), "abcdef");
        assert_eq!(cards(&next_message(due("ABCDEFGH"), false)), "a");
    }

    #[test]
    fn one_crash_is_one_message_even_if_it_was_due_before_the_bot_connected() {
        let mut crash = due("ABC");
        crash
            .iter_mut()
            .for_each(|notice| notice.ending = Some(Ending::Interrupted));
        assert_eq!(cards(&next_message(crash, true)), "abc");
    }

    #[test]
    fn a_message_that_may_be_out_is_not_regrouped() {
        assert_eq!(cards(&next_message(due("abcdef"), true)), "a");
        let mut waiting = next_message(due("abcdef"), false);
        waiting.extend(due("ghijklm"));
        assert_eq!(cards(&next_message(waiting, true)), "abcdef");
    }
}
