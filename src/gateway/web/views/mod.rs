//! The templates. Maud escapes every value, and nothing that anyone wrote is ever passed to it as markup.

mod attempts;
mod bar;
mod card;
mod columns;
mod entries;
mod form;
mod icons;
mod page;
mod pieces;
mod report;
mod sessions;
mod sheet;

pub(super) use attempts::transcript;
pub(super) use card::{CardPage, card_page};
pub(super) use columns::column_page;
pub(super) use entries::{Part, older, part};
pub(super) use form::{CardForm, card_form};
pub(super) use page::{app, board_page, problem_page};
pub(super) use report::dispatch_report;
pub(super) use sessions::{session_state, sessions};
pub(super) use sheet::Sheet;
