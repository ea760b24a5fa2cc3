//! Keeping secrets out of text: claim keys, and what was pasted into the config by mistake.

use std::borrow::Cow;

pub(crate) const REDACTED: &str = "[redacted]";

/// Marks our keys, so that one can be found in any text without knowing it.
pub(super) const KEY_PREFIX: &str = "wbk_";

pub(super) const KEY_BYTES: usize = 20;

/// Keys and tokens are at least this long.
const SHORTEST_PASTED: usize = 16;

/// `message` without `given`, if that is long enough to be a secret. The message may have cut it short.
pub(crate) fn redact_given(message: &str, given: &str) -> String {
    let start: String = given.chars().take(SHORTEST_PASTED).collect();
    let mut pieces = message.split(&start);
    let Some(first) = pieces.next().filter(|_| start.len() >= SHORTEST_PASTED) else {
        return message.into();
    };
    let rest = &given[start.len()..];
    let pieces = pieces.flat_map(|piece| {
        let shared = piece
            .chars()
            .zip(rest.chars())
            .take_while(|(ours, theirs)| ours == theirs);
        [REDACTED, &piece[shared.map(|(it, _)| it.len_utf8()).sum()..]]
    });
    [first].into_iter().chain(pieces).collect()
}

/// How to mention a variable that the config names, since people sometimes put its value there.
pub(crate) fn variable_name(given: &str) -> Cow<'_, str> {
    let is_word = |part: &str| part.len() < SHORTEST_PASTED && part.bytes().all(|byte| byte.is_ascii_alphanumeric());
    if given.len() < SHORTEST_PASTED || given.split('_').all(is_word) {
        return given.into();
    }
    format!("{given:.4}… (which looks like a secret, where a variable's name belongs)").into()
}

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
