//! The live board: one pinned message in a channel that keeps itself true.

mod updater;
mod wording;
