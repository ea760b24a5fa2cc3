//! The board as a web page, at `/workboard`.
//!
//! Every piece of HTML is rendered here, by templates that escape. The script fetches those pieces and patches them
//! into the page, so it holds no model of the board and no wording about it.
//!
//! There is no cookie. Every address gives the same empty page, and only the script, which holds the sign-in's key, is
//! given anything of a board.

mod actions;
mod agents;
mod answer;
mod assets;
mod boards;
mod cards;
mod editing;
mod files;
mod filters;
mod linked;
mod live;
mod once;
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
