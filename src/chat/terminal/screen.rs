//! Showing replies, and keeping the buttons that are pressed by typing their label.

use std::collections::HashMap;
use std::io::{self, Write};
use std::sync::Arc;

use parking_lot::Mutex;
use rustyline::ExternalPrinter;

use crate::commands::{Typed, typed_form};
use crate::present::{Button, Reply, printable};

/// Cheap to clone. What it shows while someone is typing goes above their line.
#[derive(Clone, Default)]
pub(crate) struct Screen(Arc<Mutex<ScreenState>>);

#[derive(Default)]
struct ScreenState {
    /// `None` writes straight to standard output.
    editor: Option<Box<dyn ExternalPrinter + Send>>,
    offers: Offers,
}

/// Button ids, by what is typed to press them.
#[derive(Default)]
struct Offers {
    /// Of the last list that had more than one page.
    pages: HashMap<String, String>,
    decisions: HashMap<String, String>,
    requests_shown: u32,
}

impl Screen {
    pub(super) fn above(editor: impl ExternalPrinter + Send + 'static) -> Self {
        Self(Arc::new(Mutex::new(ScreenState {
            editor: Some(Box::new(editor)),
            offers: Offers::default(),
        })))
    }

    pub(crate) fn show(&self, reply: &Reply) -> io::Result<()> {
        let mut state = self.0.lock();
        let text = match state.offers.take_in(&reply.buttons).join(" | ") {
            hints if hints.is_empty() => format!("{reply}\n"),
            hints => format!("{reply}You can type: {}\n\n", printable(&hints)),
        };
        match &mut state.editor {
            Some(editor) => editor.print(text).map_err(io::Error::other),
            None => io::stdout().write_all(text.as_bytes()),
        }
    }

    /// The id of the offered button that `typed` names.
    pub(super) fn button(&self, typed: &str) -> Option<String> {
        self.0.lock().offers.find(typed).cloned()
    }
}

impl Offers {
    /// Returns what to type for each of one message's buttons.
    fn take_in(&mut self, buttons: &[Button]) -> Vec<String> {
        let (mut hints, mut pages, request) = (Vec::new(), HashMap::new(), self.requests_shown + 1);
        for button in buttons {
            let label = button.label.to_lowercase();
            match typed_form(button) {
                Some(Typed::Command(command)) => hints.push(command),
                Some(Typed::Page(_)) => {
                    pages.insert(label.clone(), button.id.clone());
                    hints.push(label);
                }
                // Each request gets its own words to type, so that nobody allows a new request while answering an old
                // one.
                Some(Typed::Decision) => {
                    let words = if request == 1 {
                        label
                    } else {
                        format!("{label} {request}")
                    };
                    self.requests_shown = request;
                    self.decisions.insert(words.clone(), button.id.clone());
                    hints.push(words);
                }
                Some(Typed::Label) => {
                    self.decisions.insert(label.clone(), button.id.clone());
                    hints.push(label);
                }
                None => {}
            }
        }
        if !pages.is_empty() {
            self.pages = pages;
        }
        hints
    }

    fn find(&self, typed: &str) -> Option<&String> {
        let typed = typed.to_lowercase();
        self.pages.get(&typed).or_else(|| self.decisions.get(&typed))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::commands::permission_buttons;

    #[test]
    fn a_later_request_never_takes_over_an_earlier_ones_words() {
        let (mut offers, first, second) = (
            Offers::default(),
            permission_buttons("a", true),
            permission_buttons("b", true),
        );
        assert_eq!(
            offers.take_in(&first),
            ["allow", "allow for this card", "always allow", "deny"]
        );
        assert_eq!(
            offers.take_in(&second),
            ["allow 2", "allow for this card 2", "always allow 2", "deny 2"]
        );
        assert_eq!(offers.find("Allow"), Some(&first[0].id));
        assert_eq!(offers.find("deny 2"), Some(&second[3].id));
    }
}
