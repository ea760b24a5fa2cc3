//! Rows and JSON in OpenClaw's shapes. No card text in either can steer a terminal.

use std::io::{self, Write};

use serde::Serialize;

use crate::model::Card;
use crate::present::printable_line;

pub(crate) fn is_closed_pipe(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::BrokenPipe
}

pub(super) fn write_row(out: &mut impl Write, card: &Card) -> io::Result<()> {
    write!(
        out,
        "{}  {:8}  {:6}  {}",
        printable_line(card.id.short()),
        card.status,
        card.priority,
        card.board
    )?;
    if let Some(agent) = &card.agent_id {
        write!(out, " {}", printable_line(agent))?;
    }
    writeln!(
        out,
        "  {}{}",
        printable_line(&card.title),
        if card.is_archived() { " (archived)" } else { "" }
    )
}

pub(super) fn write_json(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(EscapeControls(&mut *out), value)?;
    writeln!(out)
}

/// JSON leaves the C1 control characters as they are, and some terminals obey them.
pub(super) struct EscapeControls<W>(pub(super) W);

impl<W: Write> Write for EscapeControls<W> {
    /// serde_json hands over whole characters, and these can only occur inside its strings.
    fn write(&mut self, mut bytes: &[u8]) -> io::Result<usize> {
        let length = bytes.len();
        while let Some(at) = bytes.windows(2).position(|pair| matches!(pair, [0xc2, 0x80..=0x9f])) {
            self.0.write_all(&bytes[..at])?;
            write!(self.0, "\\u{:04x}", bytes[at + 1])?;
            bytes = &bytes[at + 2..];
        }
        self.0.write_all(bytes).map(|()| length)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
