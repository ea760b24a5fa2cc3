//! Finding claim keys in any text, and taking them out.

use std::borrow::Cow;

pub(crate) const REDACTED: &str = "[redacted]";

/// Marks our keys, so that one can be found in any text without knowing it.
pub(super) const KEY_PREFIX: &str = "wbk_";

pub(super) const KEY_BYTES: usize = 20;

/// `text` with every generated claim key, or most of one, replaced. The result is never longer.
pub(crate) fn redact_keys(text: &str) -> Cow<'_, str> {
    if !text.contains(KEY_PREFIX) {
        return text.into();
    }
    let mut pieces = text.split(KEY_PREFIX);
    let mut clean = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match hex_run(piece) {
            digits if digits >= KEY_BYTES => clean.extend([REDACTED, &piece[digits..]]),
            _ => clean.extend([KEY_PREFIX, piece]),
        }
    }
    clean.into()
}

pub(super) fn hex_run(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_hexdigit).count()
}
