//! Instants and spans, as the integer milliseconds that are stored and sent.

/// Milliseconds since the Unix epoch, or a span of them.
pub type Millis = i64;

pub const SECOND: Millis = 1000;
pub const MINUTE: Millis = 60 * SECOND;
pub const HOUR: Millis = 60 * MINUTE;

/// The wall clock. It can jump either way, so nothing may rely on it for order.
pub fn now() -> Millis {
    jiff::Timestamp::now().as_millisecond()
}
