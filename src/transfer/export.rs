//! Writing everything as one JSON document, a record to a line.

use std::io::{self, BufWriter, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use indicatif::ProgressBar;
use serde::Serialize;

use super::record::{FORMAT, FORMAT_KEY, Section, strip_authority};
use crate::auth::Grant;
use crate::model::{Attachment, Board, Error};
use crate::store::{Filter, Store, Tx};

#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    #[error(transparent)]
    Board(#[from] Error),
    #[error("cannot write the export: {0}")]
    Output(#[from] io::Error),
}

type Written = Result<(), ExportError>;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct WholeAttachment {
    #[serde(flatten)]
    record: Attachment,
    #[serde(skip_serializing_if = "Option::is_none")]
    content_base64: Option<String>,
}

/// Writes one snapshot of every board, while others go on writing. `progress` counts cards.
pub fn export(store: &Store, grant: &Grant, out: impl Write, progress: &ProgressBar) -> Written {
    store.read(grant, |tx| {
        Ok(write_document(tx, BufWriter::with_capacity(64 * 1024, out), progress))
    })?
}

fn write_document(tx: &Tx, mut out: impl Write, progress: &ProgressBar) -> Written {
    progress.set_length(
        tx.counts(&Filter {
            include_archived: true,
            ..Filter::default()
        })?
        .total,
    );
    write!(out, "{{\"{FORMAT_KEY}\":{FORMAT},\"exportedAt\":{}", tx.now())?;
    for &section in Section::ALL {
        write!(out, ",\n\"{section}\":[")?;
        write_section(
            tx,
            section,
            &mut JsonList {
                out: &mut out,
                separator: b"\n",
            },
            progress,
        )?;
        out.write_all(b"]")?;
    }
    out.write_all(b"}\n")?;
    Ok(out.flush()?)
}

fn write_section(tx: &Tx, section: Section, list: &mut JsonList<impl Write>, progress: &ProgressBar) -> Written {
    match section {
        Section::Boards => list.extend(tx.board_records()?.into_iter().map(|board| Board {
            default_workspace_access: None,
            ..board
        })),
        Section::Cards => tx.each_stored_card(|mut card| {
            progress.inc(1);
            strip_authority(&mut card);
            list.push(tx.whole_view(card)?)
        }),
        Section::Attachments => tx.each_attachment(|(record, bytes)| {
            list.push(WholeAttachment {
                record,
                content_base64: bytes.map(|bytes| STANDARD.encode(bytes)),
            })
        }),
        Section::Transcripts => tx.each_attempt_output(|output| list.push(output)),
        Section::Followers => tx.each_follower(|follower| list.push(follower)),
        Section::Subscriptions => list.extend(tx.subscriptions(None, None)?),
        Section::Bindings => list.extend(tx.bound_channels()?),
        Section::PausedBoards => list.extend(tx.boards_paused_by_people()?),
        Section::Usage => tx.each_usage(|usage| list.push(usage)),
    }
}

struct JsonList<W> {
    out: W,
    separator: &'static [u8],
}

impl<W: Write> JsonList<W> {
    fn push(&mut self, record: impl Serialize) -> Written {
        self.out.write_all(std::mem::replace(&mut self.separator, b",\n"))?;
        // Writing straight to `out` would compile every record's serializer once more.
        Ok(self
            .out
            .write_all(&serde_json::to_vec(&record).map_err(io::Error::from)?)?)
    }

    fn extend(&mut self, records: impl IntoIterator<Item = impl Serialize>) -> Written {
        records.into_iter().try_for_each(|record| self.push(record))
    }
}
