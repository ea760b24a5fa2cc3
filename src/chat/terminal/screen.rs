//! Showing replies, and keeping the buttons that can be pressed by typing their label.

use std::fmt::Write as _;
use std::io::{self, Write};
use std::sync::Arc;

use parking_lot::Mutex;
use rustyline::ExternalPrinter;

use crate::commands::{Button, Reply, printable, typed_form};

/// Cheap to clone. What it shows while someone is typing goes above their line.
#[derive(Clone, Default)]
pub struct Screen(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    /// `None` writes straight to standard output.
    editor: Option<Box<dyn ExternalPrinter + Send>>,
    /// Those of the last message that had any with no command of their own.
    offered: Vec<Button>,
}

impl Screen {
    pub(super) fn above(editor: impl ExternalPrinter + Send + 'static) -> Self {
        Self(Arc::new(Mutex::new(State { editor: Some(Box::new(editor)), offered: Vec::new() })))
    }

    pub fn show(&self, reply: &Reply) -> io::Result<()> {
        let (mut hints, mut offered) = (Vec::new(), Vec::new());
        for button in &reply.buttons {
            match typed_form(button) {
                Some(command) => hints.push(command),
                // A terminal cannot be pinged.
                None if button.label == "Follow" => {}
                None => {
                    hints.push(button.label.to_lowercase());
                    offered.push(button.clone());
                }
            }
        }
        hints.dedup();
        let mut text = reply.to_string();
        if !hints.is_empty() {
            writeln!(text, "You can type: {}", printable(&hints.join(" | "))).map_err(io::Error::other)?;
        }
        text.push('\n');

        let mut state = self.0.lock();
        if !offered.is_empty() {
            state.offered = offered;
        }
        match &mut state.editor {
            Some(editor) => editor.print(text).map_err(io::Error::other),
            None => io::stdout().write_all(text.as_bytes()),
        }
    }

    /// The id of the offered button that `typed` names.
    pub(super) fn button(&self, typed: &str) -> Option<String> {
        let state = self.0.lock();
        state.offered.iter().find(|button| button.label.eq_ignore_ascii_case(typed)).map(|button| button.id.clone())
    }
}
