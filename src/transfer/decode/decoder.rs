//! Where every source hands over what it has read.

use std::fmt::Display;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;
use serde_json::Value;

use super::card::read_card;
use super::keys::keys_of;
use super::salvage::{Repairs, clamp_times};
use crate::model::{Board, BoardId, CardId, Error, Result, input, shorten};
use crate::store::RecordLimit;
use crate::transfer::record::{Content, Record, Section};
use crate::transfer::report::{Report, Skip};

pub(crate) struct Decoder<'a> {
    skip_invalid: bool,
    pub(crate) record_limit: RecordLimit,
    emit: &'a mut dyn FnMut(Record) -> Result<()>,
    pub(crate) report: Report,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct EncodedContent {
    id: String,
    card_id: CardId,
    content_base64: String,
}

impl<'a> Decoder<'a> {
    pub(crate) fn new(
        skip_invalid: bool,
        record_limit: RecordLimit,
        emit: &'a mut dyn FnMut(Record) -> Result<()>,
    ) -> Self {
        Self {
            skip_invalid,
            record_limit,
            emit,
            report: Report::default(),
        }
    }

    /// Takes one record in the shape that it has in an export. `place` says where it is, for an error.
    pub(crate) fn take(&mut self, section: Section, mut value: Value, place: impl Display) -> Result<()> {
        let mut repairs = Repairs::default();
        clamp_times(&mut value, &mut repairs);
        let decoded = input::strictly(|| decode(section, &mut value, &mut repairs));
        let name = || match value["id"].as_str() {
            Some(id) => format!("{place} (id {})", shorten(id, 120)),
            None => place.to_string(),
        };
        match decoded {
            Ok(record) => {
                for (why, repair) in repairs {
                    self.report.skip(why, format_args!("{}: {repair}", name()));
                }
                record.map_or(Ok(()), &mut *self.emit)
            }
            Err(problem) => self.invalid(problem.in_field(&name())),
        }
    }

    pub(crate) fn take_content(&mut self, attachment: String, card: &str, bytes: Vec<u8>) -> Result<()> {
        match card.parse() {
            Ok(card) => (self.emit)(Record::Content(Content {
                attachment,
                card,
                bytes,
            })),
            Err(problem) => self.invalid(problem.in_field(&format!("the card of attachment {attachment}"))),
        }
    }

    fn invalid(&mut self, problem: Error) -> Result<()> {
        if !self.skip_invalid {
            return Err(Error::invalid(format!(
                "{problem}. To import the rest without it, add --skip-invalid"
            )));
        }
        self.report.skip(Skip::Unreadable, problem);
        Ok(())
    }
}

fn decode(section: Section, value: &mut Value, repairs: &mut Repairs) -> Result<Option<Record>> {
    Ok(Some(match section {
        Section::Cards => Record::Card(Box::new(read_card(value, repairs)?)),
        Section::Boards => Record::Board(Box::new(Board {
            default_workspace_access: None,
            ..repairs.read(value)?
        })),
        // OpenClaw's export lists attachments again, but not their bytes.
        Section::Attachments if value.is_object() && value["contentBase64"].is_null() => return Ok(None),
        Section::Attachments => {
            // The rest of the record is read from its card.
            if let Value::Object(fields) = value {
                fields.retain(|key, _| keys_of::<EncodedContent>().contains(&key.as_str()));
            }
            let EncodedContent {
                id,
                card_id,
                content_base64,
            } = repairs.read(value)?;
            let bytes = STANDARD.decode(content_base64);
            let bytes = bytes.map_err(|error| Error::invalid(error.to_string()).in_field("contentBase64"))?;
            Record::Content(Content {
                attachment: id,
                card: card_id,
                bytes,
            })
        }
        Section::Transcripts => Record::AttemptOutput(repairs.read(value)?),
        Section::Followers => Record::Follower(repairs.read(value)?),
        Section::Subscriptions => Record::Subscription(Box::new(repairs.read(value)?)),
        Section::Bindings => Record::Binding(repairs.read(value)?),
        Section::PausedBoards => Record::Pause(input::params::<BoardId>(value)?),
        Section::Usage => Record::Usage(repairs.read(value)?),
    }))
}
