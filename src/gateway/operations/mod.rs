//! Each board operation bound to JSON once: its access, its parameters and the shape of its result.
//!
//! Results are written straight to text, inside the transaction that read them.

pub(super) mod acting;
pub(super) mod boards;
mod card_texts;
pub(super) mod cards;
pub(super) mod claims;
pub(super) mod dispatching;
pub(super) mod evidence;
pub(super) mod lists;
pub(super) mod notifications;
mod operation;
mod params;
mod report;
mod results;
mod schema;

pub(super) use card_texts::read_ahead;
pub(crate) use operation::Operation;
pub(crate) use report::report_json;
pub(crate) use results::Json;
pub(crate) use schema::{Schema, fields};
