//! Work that comes round again. One waiting card holds the rule, and hands it to a fresh card when it starts.

use jiff::civil::Time;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::actor::Actor;
use super::chat_ids::{ChannelId, RoleId};
use super::ids::CardId;
use super::time::{MINUTE, Millis};

pub(crate) const MINUTES_IN_A_DAY: u32 = 24 * 60;

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Repeat {
    pub every: Every,
    /// A name such as `Europe/Berlin`. Absent for a host whose zone has none.
    pub zone: Option<String>,
    pub author: Author,
    /// The card before this one. No other starts until that is finished.
    pub last: Option<CardId>,
    /// The card that began the series, which is the one whose id its author was given.
    pub first: Option<CardId>,
    /// An earlier time of the series. It has the time of day that is meant, when a clock change has shifted the latest.
    pub anchor: Option<Millis>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Every {
    Interval {
        minutes: u32,
    },
    /// Monday is 1.
    Week {
        days: Vec<i8>,
        hour: i8,
        minute: i8,
    },
}

/// Who asked for a repeat, with all that it takes to ask again whether they may.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Author {
    #[serde(flatten)]
    pub actor: Actor,
    pub channel: Option<ChannelId>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub roles: Vec<RoleId>,
}

impl Every {
    pub const LEAST_MINUTES: u32 = 60;
}

impl Repeat {
    fn time_zone(&self) -> TimeZone {
        let zone = self.zone.as_deref().and_then(|name| TimeZone::get(name).ok());
        zone.unwrap_or_else(TimeZone::system)
    }

    /// The anchor if its time of day gives `last` on that day. Otherwise someone has chosen another time, which is `last`.
    fn anchor_for(&self, last: Millis) -> Millis {
        let zone = self.time_zone();
        let local = |instant| Some(zone.to_datetime(Timestamp::from_millisecond(instant).ok()?));
        let on_that_day = |anchor| {
            let meant = local(last)?.date().to_datetime(local(anchor)?.time());
            Some(zone.to_timestamp(meant).ok()?.as_millisecond())
        };
        self.anchor
            .filter(|anchor| on_that_day(*anchor) == Some(last))
            .unwrap_or(last)
    }

    /// Goes on to [`Self::next_time`], and returns it.
    pub fn advance(&mut self, last: Millis, now: Millis) -> Option<Millis> {
        self.anchor = Some(self.anchor_for(last));
        self.next_time(last, now)
    }

    /// The first of its times that is later than both `last` and `now`, so that missed times are not made up for.
    pub fn next_time(&self, last: Millis, now: Millis) -> Option<Millis> {
        let zone = self.time_zone();
        let local = |instant| Some(zone.to_datetime(Timestamp::from_millisecond(instant).ok()?));
        let after = last.max(now);
        let (time, days): (_, Vec<_>) = match &self.every {
            // Whole days keep their time of day when the clocks change.
            Every::Interval { minutes } if *minutes > 0 && minutes % MINUTES_IN_A_DAY == 0 => {
                let (first, step) = (local(last)?, i64::from(minutes / MINUTES_IN_A_DAY));
                let passed = (after - last) / (i64::from(*minutes) * MINUTE);
                let day = |steps: i64| first.date().checked_add(Span::new().try_days(steps * step).ok()?).ok();
                (
                    local(self.anchor_for(last))?.time(),
                    (passed.max(1)..passed + 3).filter_map(day).collect(),
                )
            }
            Every::Interval { minutes } => {
                let step = i64::from(Every::LEAST_MINUTES.max(*minutes)) * MINUTE;
                return after.checked_add(step - after.checked_sub(last)? % step);
            }
            Every::Week { days, hour, minute } => {
                let coming = std::iter::successors(Some(local(after)?.date()), |day| day.tomorrow().ok()).take(8);
                let coming = coming.filter(|day| days.contains(&day.weekday().to_monday_one_offset()));
                (Time::new(*hour, *minute, 0, 0).ok()?, coming.collect())
            }
        };
        days.into_iter()
            .filter_map(|day| day.to_datetime(time).to_zoned_datetime(zone.clone()).ok())
            .map(|instant| instant.timestamp().as_millisecond())
            .find(|instant| *instant > after)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The next few times in Berlin, given in UTC. Its clocks go forward on 28 March and back on 31 October.
    fn times(every: Every, last: &str, now: &str) -> Vec<String> {
        let instant = |text: &str| format!("2027-{text}Z").parse::<Timestamp>().unwrap().as_millisecond();
        let mut repeat = Repeat {
            every,
            zone: Some("Europe/Berlin".into()),
            author: serde_json::from_str(r#"{ "id": "local", "name": "terminal" }"#).unwrap(),
            last: None,
            first: None,
            anchor: None,
        };
        let mut next = |last: &Millis| repeat.advance(*last, instant(now));
        let shown = |time| Timestamp::from_millisecond(time).unwrap().to_string()[5..16].to_owned();
        std::iter::successors(next(&instant(last)), next)
            .take(3)
            .map(shown)
            .collect()
    }

    fn on(days: std::ops::RangeInclusive<i8>, hour: i8, minute: i8) -> Every {
        Every::Week {
            days: days.collect(),
            hour,
            minute,
        }
    }

    #[test]
    fn a_time_of_day_holds_across_clock_changes_and_comes_once_a_day() {
        let (spring, autumn) = ("03-26T12:00", "10-29T12:00");
        assert_eq!(
            times(on(1..=7, 9, 0), spring, spring),
            ["03-27T08:00", "03-28T07:00", "03-29T07:00"]
        );
        assert_eq!(
            times(on(1..=7, 2, 30), spring, spring),
            ["03-27T01:30", "03-28T01:30", "03-29T00:30"]
        );
        assert_eq!(
            times(on(1..=7, 2, 30), autumn, autumn),
            ["10-30T00:30", "10-31T00:30", "11-01T01:30"]
        );
        assert_eq!(
            times(on(1..=5, 9, 0), spring, spring),
            ["03-29T07:00", "03-30T07:00", "03-31T07:00"]
        );
        let daily = Every::Interval {
            minutes: MINUTES_IN_A_DAY,
        };
        assert_eq!(
            times(daily, spring, spring),
            ["03-27T12:00", "03-28T11:00", "03-29T11:00"]
        );
    }

    #[test]
    fn whole_days_go_back_to_their_time_after_a_skipped_hour() {
        let (every, half_past_two) = (
            Every::Interval {
                minutes: 2 * MINUTES_IN_A_DAY,
            },
            "03-26T01:30",
        );
        assert_eq!(
            times(every, half_past_two, half_past_two),
            ["03-28T01:30", "03-30T00:30", "04-01T00:30"]
        );
    }

    #[test]
    fn missed_times_are_skipped_and_the_rhythm_is_kept() {
        let (last, now) = ("06-01T01:00", "06-04T08:30");
        let every = |minutes| Every::Interval { minutes };
        assert_eq!(
            times(every(360), last, now),
            ["06-04T13:00", "06-04T19:00", "06-05T01:00"]
        );
        assert_eq!(
            times(every(2880), last, now),
            ["06-05T01:00", "06-07T01:00", "06-09T01:00"]
        );
        assert_eq!(
            times(every(0), last, now),
            ["06-04T09:00", "06-04T10:00", "06-04T11:00"]
        );
        assert_eq!(times(on(8..=8, 9, 0), last, now), [""; 0]);
    }
}
