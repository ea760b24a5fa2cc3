//! Printing each finding as it is made, since some checks are slow.

use std::fmt::Display;
use std::io::{self, Write};

use crate::present::{counted, printable_line};

#[derive(Default)]
pub(super) struct Findings {
    broken: u64,
}

impl Findings {
    pub(super) fn fine(&mut self, subject: &str, text: impl Display) {
        print("ok", subject, text);
    }

    /// It works, but someone should know.
    pub(super) fn note(&mut self, subject: &str, text: impl Display) {
        print("note", subject, text);
    }

    pub(super) fn broken(&mut self, subject: &str, cause_and_fix: impl Display) {
        self.broken += 1;
        print("BROKEN", subject, cause_and_fix);
    }

    pub(super) fn verdict(self) -> anyhow::Result<()> {
        anyhow::ensure!(self.broken == 0, "found {} to fix", counted(self.broken, "thing"));
        Ok(writeln!(io::stdout(), "Nothing is broken.")?)
    }
}

fn print(mark: &str, subject: &str, text: impl Display) {
    let line = format!("{mark:6}  {subject}: {text}");
    // With standard output closed, the exit status must still tell the truth.
    let _ = writeln!(io::stdout(), "{}", printable_line(&line));
}
