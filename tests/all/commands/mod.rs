//! The platform-neutral commands, on a real file: who may say what, and what comes back.

mod access;
mod agents;
mod buttons;
mod channel;
mod fuzz;
mod paging;
mod reference;
mod wording;
