//! The options that `create` and `edit` share, as a card's fields.

use std::str::FromStr;

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::grammar::{Arguments, parse_time, parsed};
use crate::actions::{NewFile, fit};
use crate::board::CardFields;
use crate::model::input::{Patch, Whole};
use crate::model::{Error, Millis, Notes, Result, TemplateId, shorten};
use crate::present::template;

/// Native commands cannot send an empty value, so this word stands for one.
const NOTHING: &str = "none";

pub(super) fn card_fields(given: &Arguments, agent: Option<String>, now: Millis) -> Result<CardFields> {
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

fn instant(typed: &str, now: Millis) -> Result<Whole<0>> {
    let now = Timestamp::from_millisecond(now)
        .map_err(Error::internal)?
        .to_zoned_datetime(TimeZone::system());
    parse_time(typed, &now)
        .map(|time| Whole::new(time.as_millisecond()))
        .ok_or_else(|| {
            let examples = "in 2h, tomorrow 9am, fri 14:00 or 2030-01-31 09:00 UTC";
            Error::invalid(format!(
                "at: \"{}\" is not a time. Write one such as {examples}.",
                shorten(typed, 40)
            ))
        })
}
