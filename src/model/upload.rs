//! A file that has been received and is on no card yet.

use serde::{Deserialize, Serialize};

use super::text::Text;

/// The most that a file on a card may hold. RPC and MCP have a lower limit of their own.
pub const MAX_FILE_BYTES: usize = 20 << 20;

/// Its bytes are stored. They are dropped some time after a day, unless it is put on a card.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Upload {
    pub id: String,
    pub name: Text<240>,
    pub byte_size: usize,
    pub mime_type: Option<Text<160>>,
}

/// The last part of whatever a sender called a file, on one line.
pub(crate) fn file_name(given: &str) -> Text<240> {
    let last = given.rsplit(['/', '\\']).next().unwrap_or_default();
    let name = Text::cut(&last.replace(char::is_control, " ")).filter(|name| !name.trim_matches('.').is_empty());
    name.or_else(|| Text::cut("file")).expect("that is not blank")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_never_a_path() {
        let names = ["../../.bashrc", "C:\\Users\\ada\\shot 1.png", "..", "a/", "a\nb"].map(file_name);
        assert_eq!(
            names.map(String::from),
            [".bashrc", "shot 1.png", "file", "file", "a b"]
        );
    }
}
