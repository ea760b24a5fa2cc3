//! Times as people type them. Days and clock times are in the zone of `now` unless one is named last.

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ZonedDateTime};
use nom::Parser;
use nom::branch::alt;
use nom::bytes::complete::{tag, take_while};
use nom::character::complete::{alpha1, char, i8, i16, i64, one_of, space0, space1};
use nom::combinator::{all_consuming, opt, value};
use nom::sequence::{delimited, preceded, terminated};

use super::tokens::{Parsed, trim};
use crate::model::Every;

const WEEKDAYS: [&str; 7] = [
    "monday",
    "tuesday",
    "wednesday",
    "thursday",
    "friday",
    "saturday",
    "sunday",
];
const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

/// The instant that `typed` names. A day alone means its start; a clock time alone, the next time it comes round.
pub(crate) fn parse_time(typed: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    let typed = trim(typed).trim_matches('`');
    let lower = typed.to_lowercase();
    if lower == "now" {
        return Some(now.timestamp());
    }
    typed
        .parse()
        .ok()
        .or_else(|| Timestamp::from_second(all_consuming(chat_timestamp).parse(typed).ok()?.1).ok())
        .or_else(|| Some(now.checked_add(delay(&lower)?).ok()?.timestamp()))
        .or_else(|| on_the_calendar(&lower, now))
        .or_else(|| {
            let (local, zone) = typed.rsplit_once(' ')?;
            on_the_calendar(&local.to_lowercase(), &now.with_time_zone(TimeZone::get(zone).ok()?))
        })
}

/// The instant that `typed` names in the past: so long ago, or a time that has gone by.
pub(crate) fn parse_past(typed: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    let lower = trim(typed).to_lowercase();
    let ago = match lower.trim_end_matches(" ago") {
        "yesterday" => return parse_time("today", &now.checked_sub(Span::new().days(1)).ok()?),
        span => delay(span).and_then(|span| now.checked_sub(span).ok()),
    };
    let time = ago.map(|time| time.timestamp()).or_else(|| parse_time(typed, now));
    time.filter(|time| *time <= now.timestamp())
}

/// `6h` or `2 days`, or days of the week and then a clock time.
pub(crate) fn parse_every(typed: &str) -> Option<Every> {
    let lower = trim(typed).to_lowercase();
    let text = lower.strip_prefix("every ").unwrap_or(&lower);
    if let Some(span) = delay(text).or_else(|| delay(&format!("1 {text}"))) {
        let clock = i64::from(span.get_hours()) * 60 + span.get_minutes().checked_add(span.get_seconds() / 60)?;
        let days = i64::from(span.get_weeks()) * 7 + i64::from(span.get_days());
        let minutes = u32::try_from(days * 24 * 60 + clock).ok()?;
        return (span.get_years() == 0 && span.get_months() == 0).then_some(Every::Interval { minutes });
    }
    let (names, time) = text.match_indices(' ').find_map(|(at, _)| {
        let (_, time) = all_consuming(preceded(opt(tag("at ")), clock))
            .parse(&text[at + 1..])
            .ok()?;
        Some((&text[..at], time))
    })?;
    let mut days = Vec::new();
    for name in names.split([' ', ',']).filter(|name| !["", "and"].contains(name)) {
        days.extend(match name.strip_suffix('s').unwrap_or(name) {
            "day" | "daily" => 1..=7,
            "weekday" => 1..=5,
            "weekend" => 6..=7,
            name => position(name, &WEEKDAYS).map(|day| day..=day)?,
        });
    }
    days.sort_unstable();
    days.dedup();
    (!days.is_empty()).then(|| Every::Week {
        days,
        hour: time.hour(),
        minute: time.minute(),
    })
}

/// Discord's `<t:1893456000:F>`.
fn chat_timestamp(input: &str) -> Parsed<'_, i64> {
    delimited(tag("<t:"), i64, (opt((char(':'), alpha1)), char('>'))).parse(input)
}

fn delay(text: &str) -> Option<Span> {
    let text = text
        .strip_prefix("in ")
        .or(text.strip_suffix(" from now"))
        .unwrap_or(text);
    match text.split_once(' ') {
        Some(("a" | "an", unit)) => format!("1 {unit}").parse().ok(),
        Some(("next", "week")) => "1 week".parse().ok(),
        // A clock time is also a well-formed duration.
        _ if text.contains(':') => None,
        _ => text.parse().ok(),
    }
}

fn on_the_calendar(text: &str, now: &ZonedDateTime) -> Option<Timestamp> {
    let today = now.date();
    let day = |input| day(input, today);
    let joint = || (opt(char(',')), space1, opt(tag("at ")));
    let mut phrase = alt((
        all_consuming((day, opt(preceded(joint(), clock)))).map(|(day, time)| (Some(day), time)),
        all_consuming((preceded(opt(tag("at ")), clock), opt(preceded(joint(), day))))
            .map(|(time, day)| (day, Some(time))),
    ));
    let local: DateTime = match phrase.parse(text) {
        Ok((_, (Some(day), time))) => day.to_datetime(time.unwrap_or(Time::midnight())),
        Ok((_, (None, Some(time)))) if time > now.time() => today.to_datetime(time),
        Ok((_, (None, Some(time)))) => today.tomorrow().ok()?.to_datetime(time),
        // jiff would drop an offset that it finds here, and a well-formed one was taken as a timestamp already.
        _ if text.contains(['+', '[']) => return None,
        _ => text.parse().ok()?,
    };
    Some(local.to_zoned_datetime(now.time_zone().clone()).ok()?.timestamp())
}

fn day(input: &str, today: Date) -> Parsed<'_, Date> {
    let iso = (i16, one_of("-/"), i8, one_of("-/"), i8).map_opt(|(year, _, month, _, day)| {
        // `1/2/30` is a different day in each country.
        Date::new(year, month, day).ok().filter(|_| year >= 1970)
    });
    let named = alpha1.map_opt(|name| match name {
        "today" => Some(today),
        "tomorrow" => today.tomorrow().ok(),
        _ => {
            let wanted = position(name, &WEEKDAYS)?;
            let mut coming = (1..=7).filter_map(|days| today.checked_add(Span::new().days(days)).ok());
            coming.find(|day| day.weekday().to_monday_one_offset() == wanted)
        }
    });
    let month = || alpha1.map_opt(|name| position(name, &MONTHS));
    let ordinal = || terminated(i8, opt(alt((tag("st"), tag("nd"), tag("rd"), tag("th")))));
    let month_and_day = alt((
        (month(), space1, ordinal()).map(|(month, _, day)| (month, day)),
        (ordinal(), space1, month()).map(|(day, _, month)| (month, day)),
    ));
    let year = preceded(
        (opt(char(',')), space1),
        i16.map_opt(|year| (year >= 1970).then_some(year)),
    );
    let written = (month_and_day, opt(year)).map_opt(|((month, day), year)| match year {
        Some(year) => Date::new(year, month, day).ok(),
        None => (0..=1)
            .filter_map(|ahead| Date::new(today.year() + ahead, month, day).ok())
            .find(|day| *day >= today),
    });
    preceded(opt(alt((tag("on "), tag("next ")))), alt((iso, written, named))).parse(input)
}

/// The place from 1 of the name that `typed` begins, given three letters or more.
fn position(typed: &str, names: &[&str]) -> Option<i8> {
    (1..)
        .zip(names)
        .find(|(_, name)| typed.len() >= 3 && name.starts_with(typed))
        .map(|(place, _)| place)
}

fn clock(input: &str) -> Parsed<'_, Time> {
    let minutes = preceded(
        one_of(":."),
        take_while(|c: char| c.is_ascii_digit())
            .map_opt(|digits: &str| digits.parse().ok().filter(|_| digits.len() == 2)),
    );
    let half_day = preceded(space0, alt((value(0, tag("am")), value(12, tag("pm")))));
    let digits = (i8, opt(minutes), opt(half_day)).map_opt(|parts| match parts {
        (hour @ 1..=12, minute, Some(offset)) => Time::new(hour % 12 + offset, minute.unwrap_or(0), 0, 0).ok(),
        (hour, Some(minute), None) => Time::new(hour, minute, 0, 0).ok(),
        _ => None,
    });
    alt((digits, value(Time::constant(12, 0, 0, 0), tag("noon")))).parse(input)
}
