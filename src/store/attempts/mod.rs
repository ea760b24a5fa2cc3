//! What the dispatcher keeps beside the attempts' own records.

mod allowances;
mod conversations;
mod holds;
mod open;
mod outputs;
mod usage;

pub use open::OpenAttempt;
pub(crate) use usage::DayUse;
