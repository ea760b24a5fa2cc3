//! OpenClaw's `workboard.sqlite`: its rows, put back into the JSON that they were taken from.

use indicatif::ProgressBar;
use serde_json::{Value, json};

use super::surrogates;
use crate::model::Result;
use crate::store::{Fields, OpenClawFile, TableItem};
use crate::transfer::decode::Decoder;
use crate::transfer::record::Section;
use crate::transfer::report::{Report, Skip};

const METADATA_COLUMNS: [&str; 7] = [
    "automation",
    "claim",
    "stale",
    "templateId",
    "archivedAt",
    "lifecycleStatusSourceUpdatedAt",
    "failureCount",
];

pub(super) fn read(file: &OpenClawFile, decoder: &mut Decoder, progress: &ProgressBar) -> Result<()> {
    progress.set_length(file.count_cards()?);
    file.each_item(|item| match item {
        TableItem::Card(fields, parts) => {
            progress.inc(1);
            let card = card(fields, parts, &mut decoder.report);
            decoder.take(Section::Cards, card, "card")
        }
        TableItem::Board(fields) => decoder.take(Section::Boards, expand(fields), "board"),
        TableItem::Subscription(fields) => decoder.take(Section::Subscriptions, expand(fields), "subscription"),
        TableItem::Content {
            attachment,
            card,
            bytes,
        } => decoder.take_content(attachment, &card, bytes),
        TableItem::Unread { table, rows, known } => {
            let why = if known { Skip::Unattached } else { Skip::Unknown };
            decoder
                .report
                .skip(why, format_args!("rows of the table {table}: {rows}"));
            Ok(())
        }
    })
}

fn card(fields: Fields, parts: Vec<(&str, Vec<Fields>)>, report: &mut Report) -> Value {
    let (mut card, mut execution, mut metadata) = (Fields::with_capacity(fields.len()), Fields::new(), Fields::new());
    for (name, value) in fields.into_iter().map(parse_column) {
        match name.strip_prefix("execution").and_then(|rest| rest.split_at_checked(1)) {
            Some((first, rest)) => execution.insert(first.to_ascii_lowercase() + rest, value),
            None if METADATA_COLUMNS.contains(&name.as_str()) => metadata.insert(name, value),
            None => card.insert(name, value),
        };
    }
    for (name, rows) in parts {
        let mut rows = rows.into_iter().map(expand);
        match name {
            "labels" => card.insert(name.into(), rows.map(|mut row| row["label"].take()).collect()),
            "events" => card.insert(name.into(), rows.collect()),
            "workerProtocol" => metadata.insert(name.into(), rows.next().into()),
            _ => metadata.insert(name.into(), rows.collect()),
        };
    }
    if let Some(board) = card.remove("boardId").filter(|board| board != "default") {
        keep_on_board(&card, &mut metadata, board, report);
    }
    if execution.contains_key("id") {
        card.insert("execution".into(), execution.into());
    }
    card.insert("metadata".into(), metadata.into());
    card.into()
}

/// The column is only a copy of `automation.boardId`, but it is all there is when that JSON is missing or damaged.
fn keep_on_board(card: &Fields, metadata: &mut Fields, board: Value, report: &mut Report) {
    let automation = metadata.entry("automation").or_insert_with(|| json!({}));
    if !automation.is_object() {
        let id = card.get("id").and_then(Value::as_str).unwrap_or_default();
        report.skip(
            Skip::BadValue,
            format_args!("card (id {id}): automation: is not a JSON object: {automation}"),
        );
        *automation = json!({});
    }
    if automation["boardId"].is_null() {
        automation["boardId"] = board;
    }
}

fn expand(fields: Fields) -> Value {
    if fields.keys().any(|name| name.ends_with("Json")) {
        fields.into_iter().map(parse_column).collect()
    } else {
        fields.into()
    }
}

/// A JSON column that does not parse stays text, which the decoder reports.
fn parse_column((name, value): (String, Value)) -> (String, Value) {
    match (name.strip_suffix("Json"), value) {
        (Some(field), Value::String(json)) => (
            field.to_owned(),
            surrogates::parse(json.clone().into()).unwrap_or(Value::String(json)),
        ),
        (_, value) => (name, value),
    }
}
