//! How long an agent rests when its provider refuses work.

use super::runtimes::Limit;
use crate::model::{HOUR, MINUTE, Millis, Rest, Result, SECOND};
use crate::store::WriteTx;

/// The pause doubles from the first to the longest.
const FIRST_PAUSE: Millis = 30 * SECOND;
const LONGEST_PAUSE: Millis = 30 * MINUTE;

/// No plan renews more slowly than by the month, so a later time is a mistake.
const LONGEST_REST: Millis = 32 * 24 * HOUR;

/// Trouble that comes back within this time is the same trouble.
const SAME_TROUBLE: Millis = HOUR;

pub(super) fn begin(tx: &WriteTx, agent: &str, limit: &Limit) -> Result<()> {
    tx.save_rest(&next(tx.last_rest(agent)?, agent, limit, tx.now()))
}

/// The provider has served a whole attempt, so the next pause is short again.
pub(super) fn forget_backoffs(tx: &WriteTx, agent: &str) -> Result<()> {
    match tx.last_rest(agent)? {
        Some(rest) if rest.backoffs > 0 && rest.until <= tx.now() => tx.save_rest(&Rest { backoffs: 0, ..rest }),
        _ => Ok(()),
    }
}

fn next(last: Option<Rest>, agent: &str, limit: &Limit, now: Millis) -> Rest {
    let last = last.filter(|last| now - last.until < SAME_TROUBLE);
    let reset = limit
        .resets_at
        .filter(|time| *time > now)
        .map(|time| time.min(now + LONGEST_REST));
    let (since, until, backoffs) = match (last, reset) {
        // Its other workers meet the same refusal, each in its own time.
        (Some(last), _) if last.until > now && reset.is_none_or(|reset| reset < last.until + MINUTE) => {
            return Rest {
                until: last.until.max(reset.unwrap_or(now)),
                ..last
            };
        }
        (_, Some(reset)) => (now, reset, 0),
        (last, None) => {
            let (since, backoffs) = last.map_or((now, 0), |last| (last.since, last.backoffs));
            (
                since,
                now + (FIRST_PAUSE << backoffs.min(10)).min(LONGEST_PAUSE),
                backoffs + 1,
            )
        }
    };
    Rest {
        agent: agent.to_owned(),
        since,
        until,
        backoffs,
        cause: limit.cause.clone(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refused(last: Option<Rest>, resets_at: Option<Millis>, now: Millis) -> Rest {
        next(
            last,
            "ada",
            &Limit {
                cause: String::new(),
                resets_at,
            },
            now,
        )
    }

    #[test]
    fn pauses_double_up_to_a_bound_and_count_as_one_trouble() {
        let (mut last, mut now, mut pauses) = (None, 0, Vec::new());
        for _ in 0..8 {
            // A second worker is refused a moment after the first.
            let rest = refused(Some(refused(last, None, now)), None, now + 1);
            pauses.push((rest.until - now) / SECOND);
            assert_eq!(rest.since, 0);
            (now, last) = (rest.until, Some(rest));
        }
        assert_eq!(pauses, [30, 60, 120, 240, 480, 960, 1800, 1800]);
        let later = refused(last, None, now + HOUR);
        assert_eq!((later.since, later.backoffs), (now + HOUR, 1));
    }

    #[test]
    fn a_reset_time_is_taken_only_if_it_is_ahead_and_believable() {
        let until = |reset| refused(None, Some(reset), HOUR).until - HOUR;
        assert_eq!(
            [6 * HOUR, HOUR, Millis::MAX].map(until),
            [5 * HOUR, FIRST_PAUSE, LONGEST_REST]
        );
        let longer = refused(Some(refused(None, None, 0)), Some(HOUR), 5);
        assert_eq!((longer.since, longer.until, longer.backoffs), (5, HOUR, 0));
    }
}
