//! What a client may cost. docs/gateway.md states each of these.

use std::num::NonZeroU32;
use std::time::Duration;

/// A WebSocket message, an HTTP body or a line of standard input.
pub(super) const MESSAGE_BYTES: usize = 2 << 20;
/// On the local workers' own port. One sandbox can hold an eighth of these.
pub(super) const WORKER_CONNECTIONS: usize = 1024;
/// The `connect` frame, which is parsed before its sender is known.
pub(super) const CONNECT_BYTES: usize = 64 << 10;
/// Levels of arrays and objects in a request's parameters.
pub(super) const NESTING: usize = 32;
/// JSON values in a request. Parsed, a small one takes a hundred times the room that it took as text.
pub(super) const VALUES: usize = 20_000;
/// Requests under way on one WebSocket. More are not read until one ends.
pub(super) const IN_FLIGHT: usize = 64;
/// Reads of a whole board at one time, over all clients. Each holds a thread and its whole result.
pub(super) const SCANS: usize = 2;
/// Wrong tokens from one address before the answer becomes "too many attempts".
pub(super) const FAILURES_PER_MINUTE: NonZeroU32 = NonZeroU32::new(10).expect("10 is not zero");

/// How long a client may take to send `connect` or a body, or may accept none of what is sent to it.
pub(super) const STALL: Duration = Duration::from_secs(10);
/// How long an HTTP connection may go without a complete request.
pub(super) const IDLE: Duration = Duration::from_secs(30);
/// How long requests under way get to finish at shutdown.
pub(super) const DRAIN: Duration = Duration::from_secs(5);

/// Whether `json` is within [`VALUES`], found without parsing it. An empty list or object counts as two.
pub(super) fn has_few_values(json: &[u8]) -> bool {
    let (mut in_string, mut escaped) = (false, false);
    let begins_a_value = |&&byte: &&u8| {
        in_string ^= byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        !in_string && matches!(byte, b'{' | b'[' | b',')
    };
    json.len() < VALUES || json.iter().filter(begins_a_value).count() < VALUES
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_counted_to_the_limit_and_text_is_not() {
        let is_taken = |list: &[&str]| has_few_values(&serde_json::to_vec(list).unwrap());
        for text in ["", "{[,", "\\", "\",\\\","] {
            assert!(
                is_taken(&vec![text; VALUES - 1]) && !is_taken(&vec![text; VALUES]),
                "{text}"
            );
        }
    }
}
