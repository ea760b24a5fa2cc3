//! The host's day, by which the daily caps count.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::model::Millis;

/// As in `2027-01-31`.
pub(super) fn of(instant: Millis) -> String {
    TimeZone::system()
        .to_datetime(Timestamp::from_millisecond(instant).unwrap_or_default())
        .date()
        .to_string()
}
