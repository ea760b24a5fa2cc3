//! The options that `create` and `edit` share, as a card's fields.

use std::str::FromStr;

use jiff::ZonedDateTime;

use super::grammar::{Arguments, parse_every, parse_past, parse_time, parsed};
use crate::actions::{NewFile, fit};
use crate::board::CardFields;
use crate::model::input::{Patch, Whole};
use crate::model::{Author, Error, Every, Millis, Notes, Repeat, Result, Status, TemplateId, shorten};
use crate::present::template;

/// Native commands cannot send an empty value, so this word stands for one.
pub(super) const NOTHING: &str = "none";

pub(super) fn card_fields(given: &Arguments, agent: Option<String>, now: &ZonedDateTime) -> Result<CardFields> {
    Ok(CardFields {
        title: given.get("title").map(|title| parsed("title", title)).transpose()?,
        notes: patch(given.get("notes"), |typed| Ok(fit_notes(typed)?.0))?,
        priority: given.get("priority").map(str::parse).transpose()?,
        labels: text_patch("labels", given.get("labels"))?,
        agent_id: text_patch("agent", agent.as_deref())?,
        scheduled_at: patch(given.get("at"), |typed| instant(typed, now))?,
        ..CardFields::default()
    })
}

/// The notes as a card holds them, and all of them as a file if they are too long for that.
pub(super) fn fit_notes(typed: &str) -> Result<(Notes, Option<NewFile>)> {
    fit(typed, "notes.txt")
}

pub(super) fn apply_template(fields: &mut CardFields, id: Option<TemplateId>) -> Result<()> {
    let Some(template) = id.map(template) else {
        return Ok(());
    };
    fields.template_id = id.into();
    fields.priority.get_or_insert(template.priority);
    if fields.labels.is_keep() {
        fields.labels = Patch::Set(template.labels.parse()?);
    }
    fields.notes = Patch::Set(match &fields.notes {
        Patch::Set(own) => parsed(
            "notes, with the template's outline",
            &format!("{own}\n\n{}", template.outline),
        )?,
        Patch::Keep | Patch::Clear => template.outline.parse()?,
    });
    Ok(())
}

pub(super) fn text_patch<T: FromStr<Err = Error>>(name: &str, typed: Option<&str>) -> Result<Patch<T>> {
    patch(typed, |typed| parsed(name, typed))
}

fn patch<T>(typed: Option<&str>, read: impl FnOnce(&str) -> Result<T>) -> Result<Patch<T>> {
    match typed {
        None => Ok(Patch::Keep),
        Some(typed) if typed.trim().is_empty() || typed.eq_ignore_ascii_case(NOTHING) => Ok(Patch::Clear),
        Some(typed) => read(typed).map(Patch::Set),
    }
}

/// Makes a new card the first of a series. It waits for the first of its times, unless it was given one.
pub(super) fn apply_repeat(fields: &mut CardFields, typed: &str, author: Author, now: &ZonedDateTime) -> Result<()> {
    let refuse = |why| Error::invalid(format!("every: \"{}\" {why}.", shorten(typed, 40)));
    let unknown = || refuse("is not a repeat. Write one such as day 9am, weekday 9:00, mon,thu 2pm or 6h");
    let every = parse_every(typed).ok_or_else(unknown)?;
    if matches!(every, Every::Interval { minutes } if minutes < Every::LEAST_MINUTES) {
        return Err(refuse("is too often. A card repeats at most once an hour"));
    }
    let zone = now.time_zone().iana_name().map(str::to_owned);
    let (repeat, now) = (
        Repeat {
            every,
            zone,
            author,
            last: None,
            first: None,
            anchor: None,
        },
        now.timestamp().as_millisecond(),
    );
    let first = repeat.next_time(now, now).ok_or_else(unknown)?;
    if !matches!(fields.scheduled_at, Patch::Set(_)) {
        fields.scheduled_at = Patch::Set(Whole::new(first));
    }
    (fields.status, fields.repeat) = (Some(Status::Scheduled), Some(Box::new(repeat)));
    Ok(())
}

/// The value of the option `name`, which says how long ago.
pub(super) fn past(name: &str, typed: &str, now: &ZonedDateTime) -> Result<Millis> {
    let time = parse_past(typed, now).map(|time| time.as_millisecond());
    time.ok_or_else(|| {
        Error::invalid(format!(
            "{name}: \"{}\" is not a time in the past. Write one such as 24h or 7d.",
            shorten(typed, 40)
        ))
    })
}

fn instant(typed: &str, now: &ZonedDateTime) -> Result<Whole<0>> {
    parse_time(typed, now)
        .map(|time| Whole::new(time.as_millisecond()))
        .ok_or_else(|| {
            let examples = "in 2h, tomorrow 9am, fri 14:00 or 2030-01-31 09:00 UTC";
            Error::invalid(format!(
                "at: \"{}\" is not a time. Write one such as {examples}.",
                shorten(typed, 40)
            ))
        })
}
