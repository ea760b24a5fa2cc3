//! What the dispatcher keeps beside the attempts' own records.

mod open;

pub(crate) use open::DayUse;
pub use open::OpenRun;
