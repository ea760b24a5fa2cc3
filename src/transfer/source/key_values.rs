//! OpenClaw 2026.5.28's layout: each record is JSON in a versioned wrapper. What its own migration skips, we skip.

use indicatif::ProgressBar;
use serde_json::Value;

use super::surrogates;
use crate::model::{Result, now};
use crate::store::{KeyValue, OpenClawFile, RecordSize};
use crate::transfer::decode::Decoder;
use crate::transfer::record::Section;
use crate::transfer::report::Skip;

/// Each namespace, what it holds, and the key that the record is wrapped in.
const NAMESPACES: [(&str, Section, &str); 4] = [
    ("workboard.cards", Section::Cards, "card"),
    ("workboard.boards", Section::Boards, "board"),
    ("workboard.notify", Section::Subscriptions, "subscription"),
    ("workboard.attachments", Section::Attachments, "attachment"),
];

pub(super) fn read(file: &OpenClawFile, decoder: &mut Decoder, progress: &ProgressBar) -> Result<()> {
    progress.set_length(file.count_key_values()?);
    file.each_key_value(|row| {
        progress.inc(1);
        let place = format!("{} row {}", row.namespace, row.key);
        let mut size = RecordSize::default();
        size.add_json(&row.json);
        let within_limit = decoder.record_limit.check(size);
        within_limit.map_err(|error| error.in_field(&place))?;
        match unwrap(row) {
            Ok((section, record)) => return decoder.take(section, record, place),
            Err((why, detail)) => decoder.report.skip(why, format_args!("{place}{detail}")),
        }
        Ok(())
    })
}

fn unwrap(row: KeyValue) -> Result<(Section, Value), (Skip, String)> {
    let known = NAMESPACES
        .into_iter()
        .find(|&(namespace, ..)| namespace == row.namespace);
    let (_, section, key) = known.ok_or((Skip::Unknown, String::new()))?;
    if row.expires_at.is_some_and(|expiry| expiry <= now()) {
        return Err((Skip::Expired, String::new()));
    }
    let mut wrapper = surrogates::parse(row.json).map_err(|error| (Skip::Unreadable, format!(": {error}")))?;
    if wrapper["version"] != 1 {
        return Err((
            Skip::Unreadable,
            format!(": its version is {}, not 1", wrapper["version"]),
        ));
    }
    if !wrapper[key].is_object() {
        return Err((Skip::Unreadable, format!(": it holds no {key}")));
    }
    let mut record = wrapper[key].take();
    if section == Section::Attachments {
        record["contentBase64"] = wrapper["contentBase64"].take();
    }
    Ok((section, record))
}
