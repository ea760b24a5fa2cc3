//! Numbers as people read them.

use crate::model::{HOUR, MINUTE, Millis, SECOND};
use crate::store::Total;

/// A cost that nobody reported is unknown, not zero.
pub(crate) fn usd(amount: Option<f64>) -> String {
    match amount {
        None => "unknown".to_owned(),
        Some(amount) if amount > 0.0 && amount < 0.005 => "under $0.01".to_owned(),
        Some(amount) => format!("${amount:.2}"),
    }
}

pub(crate) fn duration(span: Millis) -> String {
    match span.max(0) {
        span @ ..MINUTE => format!("{} s", span / SECOND),
        span @ ..HOUR => format!("{} min", span / MINUTE),
        span => format!("{} h {} min", span / HOUR, span % HOUR / MINUTE),
    }
}

/// As [`duration`], in one unit.
pub(crate) fn age(span: Millis) -> String {
    const TWO_DAYS: Millis = 48 * HOUR;
    match span {
        ..HOUR => duration(span),
        HOUR..TWO_DAYS => format!("{} h", span / HOUR),
        _ => format!("{} days", span / (24 * HOUR)),
    }
}

pub(crate) fn grouped(number: u64) -> String {
    if number < 1000 {
        number.to_string()
    } else {
        format!("{},{:03}", grouped(number / 1000), number % 1000)
    }
}

pub(crate) fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}

pub(crate) fn total_cards(total: Total) -> String {
    if total.exact {
        counted(total.count, "card")
    } else {
        format!("{}+ cards", grouped(total.count))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_or_missing_cost_never_reads_as_free() {
        assert_eq!(
            [None, Some(0.001), Some(0.0), Some(0.4)].map(usd),
            ["unknown", "under $0.01", "$0.00", "$0.40"]
        );
    }

    #[test]
    fn spans_and_counts_change_form_at_their_edges() {
        assert_eq!(
            [-5, MINUTE - 1, MINUTE, HOUR + MINUTE].map(duration),
            ["0 s", "59 s", "1 min", "1 h 1 min"]
        );
        assert_eq!(
            [1, 999, 1_002_003].map(|count| counted(count, "card")),
            ["1 card", "999 cards", "1,002,003 cards"]
        );
    }
}
