//! The addresses that pages link to. Ids can come from an import, so each is encoded.

use std::fmt::{self, Display};

use crate::model::CardId;

pub(super) const HOME: &str = crate::gateway::PAGE_PATH;

pub(super) fn card(id: &CardId) -> String {
    format!("{HOME}/cards/{}", encoded(id.as_str()))
}

/// `rest` under [`HOME`], with those of `query` that have a value.
pub(super) fn with_query(rest: &str, query: &[(&str, &str)]) -> String {
    let given = query.iter().filter(|(_, value)| !value.is_empty());
    match url::form_urlencoded::Serializer::new(String::new())
        .extend_pairs(given)
        .finish()
        .as_str()
    {
        "" => format!("{HOME}{rest}"),
        query => format!("{HOME}{rest}?{query}"),
    }
}

/// `text` as one segment of a path, or as an extended value in a header.
pub(super) fn encoded(text: &str) -> impl Display {
    fmt::from_fn(move |out| {
        text.bytes().try_for_each(|byte| match byte {
            b'-' | b'.' | b'_' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => write!(out, "{}", char::from(byte)),
            _ => write!(out, "%{byte:02X}"),
        })
    })
}
