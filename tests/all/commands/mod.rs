//! The platform-neutral commands, on a real file: who may say what, and what comes back.

mod access;
mod agents;
mod buttons;
mod catching_up;
mod channel;
mod fuzz;
mod many;
mod paging;
mod reference;
mod wording;
