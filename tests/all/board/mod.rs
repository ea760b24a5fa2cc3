//! The rules of the board, through its operations.

mod boards;
mod cards;
mod claims;
mod dependencies;
mod diagnostics;
mod history;
mod invariants;
mod notifications;
mod openclaw_clients;
mod reach;
