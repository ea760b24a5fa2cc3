//! Turns platform-neutral replies into what Discord takes, with all text escaped and every limit kept.

mod buttons;
mod limits;
mod markdown;
mod message;
mod modal;
mod pieces;

pub(crate) use buttons::shown_buttons;
pub(crate) use limits::{MAX_CHOICE, MAX_CHOICES, MAX_FILE_BYTES, MAX_THREAD_NAME};
pub(crate) use message::Payload;
pub(crate) use modal::modal;
