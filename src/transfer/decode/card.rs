//! Reading a card, part by part, so that one bad entry costs only itself.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::salvage::Repairs;
use crate::model::input::{self, MAX_WHOLE};
use crate::model::{
    Attempt, Automation, BoardId, Card, CardId, CardView, Error, History, Labels, Millis, Notification,
    NotificationKind, Omitted, Result, Title,
};
use crate::transfer::record::strip_authority;
use crate::transfer::report::Skip;
use crate::wire::{AttemptEntry, Execution, Launch};

/// As seconds, these run from 2001 to 2286. As milliseconds, they are all in 1970.
const SECONDS_SINCE_1970: Range<Millis> = 1_000_000_000..10_000_000_000;

pub(super) fn read_card(record: &mut Value, repairs: &mut Repairs) -> Result<CardView> {
    // No repair may give a card another id, or put it on a board that other people read.
    check::<CardId>(&record["id"], "id")?;
    check::<BoardId>(
        &record["metadata"]["automation"]["boardId"],
        "metadata.automation.boardId",
    )?;

    let (events, mut metadata) = (list(record, "events", repairs), take(record, "metadata"));
    if !take(record, "omitted").is_null() {
        repairs.note(
            Skip::Doubtful,
            "the source shows only its newest history; `workboard export` has all of it",
        );
    }
    let execution = part::<Execution>(record, "execution", repairs);
    let mut card: Card = repairs.read(record)?;
    let attempts: Vec<AttemptEntry> = list(&mut metadata, "attempts", repairs);
    let mut history = History {
        attempts: attempts.into_iter().map(Attempt::from).collect(),
        comments: list(&mut metadata, "comments", repairs),
        links: list(&mut metadata, "links", repairs),
        proof: list(&mut metadata, "proof", repairs),
        artifacts: list(&mut metadata, "artifacts", repairs),
        attachments: list(&mut metadata, "attachments", repairs),
        worker_logs: list(&mut metadata, "workerLogs", repairs),
        notifications: list(&mut metadata, "notifications", repairs),
    };
    if !metadata.is_null() {
        card.metadata = repairs
            .read(&mut metadata)
            .map_err(|problem| problem.in_field("metadata"))?;
        repairs.note_unknown_keys::<Automation>(&metadata["automation"]);
    }
    find_latest_attempt(&mut card, &history, execution, repairs);
    if SECONDS_SINCE_1970.contains(&card.created_at) {
        repairs.note(
            Skip::Doubtful,
            "createdAt looks like seconds, but times are read as milliseconds",
        );
    }

    card.board = card.metadata.automation.board_id.clone().unwrap_or_default();
    strip_authority(&mut card);
    fit_fields(&mut card, repairs)?;
    tell_entries_apart(&mut history, repairs);
    history
        .attachments
        .iter_mut()
        .for_each(|attachment| attachment.card_id = card.id.clone());
    if !history
        .notifications
        .iter()
        .any(|notification| notification.kind == NotificationKind::Stale)
    {
        history.notifications.extend(stale_notification(&card));
    }
    Ok(CardView {
        card,
        events,
        history,
        omitted: Omitted::new(),
    })
}

/// Refuses what is there and is not a valid `T`. Any number spells a valid id.
fn check<T: DeserializeOwned>(value: &Value, name: &str) -> Result<()> {
    if value.is_null() || value.is_number() || value == "" {
        return Ok(());
    }
    input::params::<T>(value)
        .map(drop)
        .map_err(|error| error.in_field(name))
}

fn take(owner: &mut Value, key: &str) -> Value {
    owner
        .as_object_mut()
        .and_then(|fields| fields.remove(key))
        .unwrap_or_default()
}

fn part<T: DeserializeOwned>(owner: &mut Value, name: &str, repairs: &mut Repairs) -> Option<T> {
    Some(take(owner, name))
        .filter(|part| !part.is_null())
        .and_then(|mut part| repairs.read_part(&mut part, name))
}

/// `execution` names the latest attempt. A `launch` is kept only if the attempts do not already tell it.
fn find_latest_attempt(card: &mut Card, history: &History, execution: Option<Execution>, repairs: &mut Repairs) {
    card.attempt = execution.map(|execution| {
        let listed = history
            .attempts
            .iter()
            .rfind(|attempt| attempt.id == execution.attempt_id());
        execution.into_attempt(listed.cloned())
    });
    let kept = &mut card.metadata.automation.launch;
    let launch = kept
        .take()
        .and_then(|mut launch| repairs.read_part::<Launch>(&mut launch, "launch"));
    *kept = launch
        .filter(|launch| Launch::of(&history.attempts).as_ref() != Some(launch))
        .map(|launch| launch.to_json());
}

fn list<E: DeserializeOwned>(owner: &mut Value, name: &str, repairs: &mut Repairs) -> Vec<E> {
    match take(owner, name) {
        Value::Null => Vec::new(),
        Value::Array(mut entries) => {
            let read = |(index, entry)| repairs.read_part(entry, format_args!("{name}[{index}]"));
            entries.iter_mut().enumerate().filter_map(read).collect()
        }
        _ => {
            repairs.note(Skip::BadValue, format_args!("{name}: should be a list"));
            Vec::new()
        }
    }
}

/// Lists count on short titles and labels, so what is past those limits moves into the notes. Those stay whole.
fn fit_fields(card: &mut Card, repairs: &mut Repairs) -> Result<()> {
    for text in [
        &mut card.notes,
        &mut card.agent_id,
        &mut card.session_key,
        &mut card.run_id,
        &mut card.source_url,
    ] {
        text.take_if(|text| text.is_empty());
    }
    card.position = card.position.clamp(0, MAX_WHOLE);

    let mut overflow = Vec::new();
    if card.title.parse::<Title>().is_err() {
        let short = Title::cut(&card.title).ok_or_else(|| Error::invalid("title: must not be blank"))?;
        overflow.push(std::mem::replace(&mut card.title, short.into()));
        repairs.note(
            Skip::Adjusted,
            "its title is too long, so the whole of it is now in the notes",
        );
    }
    let fit = |labels: &[String]| Labels::new(labels.iter().map(String::as_str)).map(Labels::into_vec);
    card.labels = fit(&card.labels).unwrap_or_else(|_| {
        overflow.push(format!("Labels: {}", card.labels.join(", ")));
        repairs.note(
            Skip::Adjusted,
            "its labels are too many or too long, so all of them are now in the notes",
        );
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
    rename_repeats(
        history.comments.iter_mut().map(|entry| &mut entry.id),
        "comments",
        repairs,
    );
    rename_repeats(history.links.iter_mut().map(|entry| &mut entry.id), "links", repairs);
    rename_repeats(history.proof.iter_mut().map(|entry| &mut entry.id), "proof", repairs);
    rename_repeats(
        history.artifacts.iter_mut().map(|entry| &mut entry.id),
        "artifacts",
        repairs,
    );
    rename_repeats(
        history.attachments.iter_mut().map(|entry| &mut entry.id),
        "attachments",
        repairs,
    );
    rename_repeats(
        history.worker_logs.iter_mut().map(|entry| &mut entry.id),
        "workerLogs",
        repairs,
    );
    rename_repeats(
        history.notifications.iter_mut().map(|entry| &mut entry.id),
        "notifications",
        repairs,
    );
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
        repairs.note(
            Skip::Adjusted,
            format_args!("{list}: a repeat of the id {id} is now {id}-{number}"),
        );
        *id = format!("{id}-{number}");
    }
}

/// OpenClaw stores none for a stale card, but makes one up whenever a subscriber reads.
fn stale_notification(card: &Card) -> Option<Notification> {
    let stale = card.metadata.stale.as_ref()?;
    Some(Notification {
        id: stale.notification_id(&card.id),
        kind: NotificationKind::Stale,
        card_id: Some(card.id.clone()),
        created_at: stale.detected_at,
        sequence: None,
        message: stale.reason.to_string(),
        session_key: card.session().map(str::to_owned),
        run_id: card.run().map(str::to_owned),
    })
}
