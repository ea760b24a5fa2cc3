//! The fields of the form that creates or edits a card.

use super::files::Uploads;
use super::filters::given;
use super::visitor::Visitor;
use crate::actions::{NewFile, fit};
use crate::board::CardFields;
use crate::model::{Card, CardId, Error, Notes, Result, input};
use crate::store::WriteTx;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use std::collections::BTreeMap;

/// The fields that an edit may change, by their names in [`CardFields`], and what a person calls each.
pub(super) const EDITABLE: [(&str, &str); 7] = [
    ("title", "Title"),
    ("notes", "Notes"),
    ("priority", "Priority"),
    ("labels", "Labels"),
    ("agentId", "Agent"),
    ("boardId", "Board"),
    ("scheduledAt", "Start time"),
];

/// A form's fields, as text.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(super) struct Values(pub BTreeMap<String, String>);

impl Values {
    /// As a browser will send them back if nobody touches them: a one-line field drops line breaks.
    pub(super) fn of(card: &Card) -> Self {
        let line = |text: &str| text.replace(['\r', '\n', '\0'], " ");
        let values = [
            line(&card.title),
            card.notes
                .as_deref()
                .unwrap_or_default()
                .replace("\r\n", "\n")
                .replace('\r', "\n")
                .replace('\0', " "),
            card.priority.to_string(),
            line(&card.labels.join(", ")),
            line(card.agent_id.as_deref().unwrap_or_default()),
            card.board.to_string(),
            card.metadata
                .automation
                .scheduled_at
                .map(|time| time.to_string())
                .unwrap_or_default(),
        ];
        Self(
            EDITABLE
                .iter()
                .map(|(name, _)| (*name).to_owned())
                .zip(values)
                .collect(),
        )
    }

    /// A form sends each line break as CRLF.
    pub(super) fn with_plain_line_breaks(self) -> Self {
        Self(
            self.0
                .into_iter()
                .map(|(name, value)| (name, value.replace("\r\n", "\n")))
                .collect(),
        )
    }

    /// The files that the form names, and the notes as one more if they are too long for a card.
    pub(super) fn take_files(&mut self, visitor: &Visitor, uploads: &Uploads) -> Result<Vec<NewFile>> {
        let mut files = uploads.named(visitor, self.get("files"))?;
        if let Some(notes) = given(self.get("notes")) {
            let (start, whole): (Notes, _) = fit(notes, "notes.txt")?;
            if let Some(whole) = whole {
                self.0.insert("notes".to_owned(), start.into());
                files.push(whole);
            }
        }
        Ok(files)
    }

    pub(super) fn editable(&self) -> Self {
        Self(
            EDITABLE
                .map(|(name, _)| (name.to_owned(), self.get(name).to_owned()))
                .into(),
        )
    }

    pub(super) fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", |value| value.trim())
    }

    pub(super) fn to_json(&self) -> Result<String> {
        serde_json::to_string(self).map_err(Error::internal)
    }

    pub(super) fn fields<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> Result<CardFields> {
        let entry = |name: &str| {
            let time = self.get(name).parse::<i64>().ok().filter(|_| name == "scheduledAt");
            (
                name.to_owned(),
                time.map_or_else(|| Value::from(self.get(name)), Value::from),
            )
        };
        input::params(&names.into_iter().map(entry).collect::<Map<_, _>>().into())
    }

    pub(super) fn parent(&self, tx: &WriteTx) -> Result<Option<CardId>> {
        given(self.get("after"))
            .map(|prefix| tx.id_by_prefix(prefix))
            .transpose()
    }
}
