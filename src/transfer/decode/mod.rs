//! Turning JSON values into records, keeping as much as can be kept and reporting the rest.

mod card;
mod decoder;
mod keys;
mod salvage;

pub(crate) use decoder::Decoder;
