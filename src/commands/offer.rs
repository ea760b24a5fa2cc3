//! Text that is no command, offered as a card. The buttons hold all of it, so nothing is made until one is pressed.

use serde::{Deserialize, Serialize};

use super::context::{Attached, Quoted};
use super::grammar::{LONGEST_LIST, items};
use crate::model::{Error, Result, shorten};

const TITLE_CHARS: usize = 180;
/// A title that had to be cut is cut to about a line.
const CUT_TITLE_CHARS: usize = 80;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Offer {
    /// Makes sure that it is taken up once, whichever button is pressed and however often.
    pub key: String,
    pub text: String,
    /// As they were typed after `create`.
    pub options: String,
    pub quoted: Option<Quoted>,
    pub files: Vec<Attached>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Way {
    Create,
    Start,
    /// A card for each item of the list.
    Each,
}

impl Offer {
    /// The sender's own words or, if they wrote none, the other message's.
    pub(super) fn words(&self) -> &str {
        let quoted = self.quoted.as_ref().filter(|_| self.text.is_empty());
        quoted.map_or(&self.text, |quoted| &quoted.text)
    }

    pub(super) fn items(&self) -> Result<Vec<String>> {
        let items = items(self.words());
        if items.len() > LONGEST_LIST {
            return Err(Error::invalid(format!(
                "That list has {} items, and I make at most {LONGEST_LIST} cards at once. Send it in parts.",
                items.len()
            )));
        }
        Ok(items)
    }

    pub(super) fn title(&self) -> String {
        title_for(
            self.words(),
            self.quoted.iter().flat_map(|it| &it.files).chain(&self.files),
        )
    }
}

/// The first line of `words`, or else the name of the first file.
pub(super) fn title_for<'a>(words: &str, mut files: impl Iterator<Item = &'a Attached>) -> String {
    let line = words
        .lines()
        .map(str::trim)
        .find(|line| line.contains(char::is_alphanumeric));
    let line = line
        .or_else(|| files.next().map(|file| &*file.name))
        .unwrap_or("From a message");
    let most = if line.chars().count() > TITLE_CHARS {
        CUT_TITLE_CHARS
    } else {
        TITLE_CHARS
    };
    shorten(line, most).into_owned()
}

/// What `words` say beyond `title`.
pub(super) fn beyond<'a>(title: &str, words: &'a str) -> &'a str {
    let rest = words
        .trim()
        .strip_prefix(title)
        .filter(|rest| rest.is_empty() || rest.starts_with(['\r', '\n']));
    rest.unwrap_or(words).trim()
}
