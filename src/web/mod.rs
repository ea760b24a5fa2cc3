//! The board as a web page, at `/workboard`.
//!
//! Every piece of HTML is rendered here, by templates that escape. The script fetches those pieces and patches them
//! into the page, so it holds no model of the board and no wording about it.

mod actions;
mod answer;
mod assets;
mod boards;
mod cards;
mod editing;
mod filters;
mod linked;
mod live;
mod paths;
mod routes;
mod screen;
mod sign_in;
mod sign_ins;
mod values;
mod views;
mod visitor;

pub(crate) use routes::router;
pub(crate) use sign_in::sign_in_link;
