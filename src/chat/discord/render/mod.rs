//! Turns platform-neutral replies into what Discord takes, with all text escaped and every limit kept.

mod buttons;
mod limits;
mod markdown;
mod message;
mod modal;
mod pieces;

pub use buttons::shown as shown_buttons;
pub use limits::{MAX_CHOICE, MAX_CHOICES, MAX_THREAD_NAME, clip};
pub use message::Payload;
pub use modal::modal;
