//! The templates. Maud escapes every value, and nothing that anyone wrote is ever passed to it as markup.

mod agents;
mod attempts;
mod bar;
mod card;
mod columns;
mod controls;
mod diff;
mod entries;
mod form;
mod icons;
mod page;
mod pieces;
mod report;
mod sessions;
mod sheet;

pub(crate) use agents::{AgentsPage, agents};
pub(crate) use attempts::{changes, transcript};
pub(crate) use card::{CardPage, card_page};
pub(crate) use columns::column_page;
pub(crate) use entries::{Part, older, part};
pub(crate) use form::{CardForm, card_form};
pub(crate) use page::{app, page};
pub(crate) use report::dispatch_report;
pub(crate) use sessions::{session_state, sessions};
