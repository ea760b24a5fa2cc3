//! Each board operation bound to JSON once: its access, its parameters and the shape of its result.
//!
//! Results are written straight to text, inside the transaction that read them.

pub mod acting;
pub mod boards;
mod card_texts;
pub mod cards;
pub mod claims;
pub mod dispatching;
pub mod evidence;
pub mod lists;
pub mod notifications;
mod operation;
mod params;
mod report;
mod results;
mod schema;

pub(crate) use operation::Operation;
pub(crate) use report::report_json;
pub(crate) use results::Json;
pub(crate) use schema::{Schema, fields};
