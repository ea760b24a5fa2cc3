//! Reading a card, part by part, so that one bad entry costs only itself.

use std::collections::{HashMap, HashSet};

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::salvage::Repairs;
use crate::model::input::{self, MAX_WHOLE};
use crate::model::{
    BoardId, Card, CardId, CardView, Error, History, Labels, Notification, NotificationKind, Omitted, Result, Title,
};
use crate::transfer::Skip;
use crate::transfer::record::strip_authority;

pub(super) fn read_card(record: &mut Value, repairs: &mut Repairs) -> Result<CardView> {
    // No repair may give a card another id, or put it on a board that other people read.
    check::<CardId>(&record["id"], "id")?;
    check::<BoardId>(&record["metadata"]["automation"]["boardId"], "metadata.automation.boardId")?;

    let mut card: Card = repairs.read(record)?;
    let events = list(record, "events", repairs);
    let mut history = History::default();
    if let Some(metadata) = record.get_mut("metadata").filter(|metadata| !metadata.is_null()) {
        history = History {
            attempts: list(metadata, "attempts", repairs),
            comments: list(metadata, "comments", repairs),
            links: list(metadata, "links", repairs),
            proof: list(metadata, "proof", repairs),
            artifacts: list(metadata, "artifacts", repairs),
            attachments: list(metadata, "attachments", repairs),
            worker_logs: list(metadata, "workerLogs", repairs),
            notifications: list(metadata, "notifications", repairs),
        };
        card.metadata = repairs.read(metadata).map_err(|problem| problem.in_field("metadata"))?;
    }
    if !record["omitted"].is_null() {
        repairs.note(Skip::BadValue, "the source shows only its newest history; `workboard export` has all of it");
    }

    card.board = card.metadata.automation.board_id.clone().unwrap_or_default();
    strip_authority(&mut card);
    fit_fields(&mut card, repairs)?;
    tell_entries_apart(&mut history, repairs);
    history.attachments.iter_mut().for_each(|attachment| attachment.card_id = card.id.clone());
    if !history.notifications.iter().any(|notification| notification.kind == NotificationKind::Stale) {
        history.notifications.extend(stale_notification(&card));
    }
    Ok(CardView { card, events, history, omitted: Omitted::new() })
}

/// Refuses a text that is not a valid `T`.
fn check<T: DeserializeOwned>(value: &Value, name: &str) -> Result<()> {
    match value {
        Value::String(text) if !text.is_empty() => {
            input::params::<T>(value).map(drop).map_err(|error| error.in_field(name))
        }
        _ => Ok(()),
    }
}

fn list<E: DeserializeOwned>(owner: &mut Value, name: &str, repairs: &mut Repairs) -> Vec<E> {
    match owner.get_mut(name) {
        None | Some(Value::Null) => Vec::new(),
        Some(Value::Array(entries)) => {
            let read = |(index, entry)| repairs.read_part(entry, format_args!("{name}[{index}]"));
            entries.iter_mut().enumerate().filter_map(read).collect()
        }
        Some(_) => {
            repairs.note(Skip::BadValue, format_args!("{name}: should be a list"));
            Vec::new()
        }
    }
}

/// Lists count on short titles and labels, so what is past those limits moves into the notes. Those stay whole.
fn fit_fields(card: &mut Card, repairs: &mut Repairs) -> Result<()> {
    for text in [&mut card.notes, &mut card.agent_id, &mut card.session_key, &mut card.run_id, &mut card.source_url] {
        text.take_if(|text| text.is_empty());
    }
    card.position = card.position.clamp(0, MAX_WHOLE);

    let mut overflow = Vec::new();
    if card.title.parse::<Title>().is_err() {
        let short = Title::cut(&card.title).ok_or_else(|| Error::invalid("title: must not be blank"))?;
        overflow.push(std::mem::replace(&mut card.title, short.into()));
        repairs.note(Skip::Adjusted, "its title is too long, so the whole of it is now in the notes");
    }
    let fit = |labels: &[String]| Labels::new(labels.iter().map(String::as_str)).map(Labels::into_vec);
    card.labels = fit(&card.labels).unwrap_or_else(|_| {
        overflow.push(format!("Labels: {}", card.labels.join(", ")));
        repairs.note(Skip::Adjusted, "its labels are too many or too long, so all of them are now in the notes");
        let add = |kept: Vec<String>, label| fit(&[&kept[..], std::slice::from_ref(label)].concat()).unwrap_or(kept);
        card.labels.iter().fold(Vec::new(), add)
    });
    if !overflow.is_empty() {
        overflow.extend(card.notes.take());
        card.notes = Some(overflow.join("\n\n"));
    }
    Ok(())
}

/// OpenClaw 2026.5.28 gave all the artifacts of a card one id.
fn tell_entries_apart(history: &mut History, repairs: &mut Repairs) {
    rename_repeats(history.comments.iter_mut().map(|entry| &mut entry.id), "comments", repairs);
    rename_repeats(history.links.iter_mut().map(|entry| &mut entry.id), "links", repairs);
    rename_repeats(history.proof.iter_mut().map(|entry| &mut entry.id), "proof", repairs);
    rename_repeats(history.artifacts.iter_mut().map(|entry| &mut entry.id), "artifacts", repairs);
    rename_repeats(history.attachments.iter_mut().map(|entry| &mut entry.id), "attachments", repairs);
    rename_repeats(history.worker_logs.iter_mut().map(|entry| &mut entry.id), "workerLogs", repairs);
    rename_repeats(history.notifications.iter_mut().map(|entry| &mut entry.id), "notifications", repairs);
}

/// The new ids are numbered and not random, so that a later import of the same card finds them again.
fn rename_repeats<'a>(ids: impl ExactSizeIterator<Item = &'a mut String>, list: &str, repairs: &mut Repairs) {
    if ids.len() < 2 {
        return;
    }
    let ids: Vec<_> = ids.collect();
    if ids.iter().collect::<HashSet<_>>().len() == ids.len() {
        return;
    }
    let mut taken: HashSet<String> = ids.iter().map(|id| id.to_string()).collect();
    let mut last_number = HashMap::new();
    for id in ids {
        let Some(number) = last_number.get_mut(&*id) else {
            last_number.insert(id.clone(), 1_u64);
            continue;
        };
        *number += 1;
        while !taken.insert(format!("{id}-{number}")) {
            *number += 1;
        }
        repairs.note(Skip::Adjusted, format_args!("{list}: a repeat of the id {id} is now {id}-{number}"));
        *id = format!("{id}-{number}");
    }
}

/// OpenClaw stores none for a stale card, but makes one up whenever a subscriber reads.
fn stale_notification(card: &Card) -> Option<Notification> {
    let stale = card.metadata.stale.as_ref()?;
    Some(Notification {
        id: format!("stale:{}:{}", card.id, stale.detected_at),
        kind: NotificationKind::Stale,
        card_id: Some(card.id.clone()),
        created_at: stale.detected_at,
        sequence: None,
        message: stale.reason.to_string(),
        session_key: card.session().map(str::to_owned),
        run_id: card.run().map(str::to_owned),
    })
}
