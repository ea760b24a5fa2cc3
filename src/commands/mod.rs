//! Chat commands for every platform: an [`Input`] goes in and a [`Reply`](crate::present::Reply) comes out.
//!
//! There are two steps. [`Commands::admit`] parses, passes the gate and finds the cards named, without waiting for
//! anything, so a surface knows at once whether to refuse and who may see the answer. [`Commands::run`] does the work.

mod admission;
mod arrivals;
mod buttons;
mod command;
mod context;
mod credit;
mod fields;
mod files;
mod filters;
mod forms;
mod grammar;
mod handlers;
mod help;
mod input;
mod offer;
mod parsed;
mod resolve;
mod running;
mod service;
mod suggestions;
mod trace;
mod verbs;
mod views;

pub use admission::Admission;
pub(crate) use admission::{Admitted, LATE, UsedUp};
pub use buttons::permission_buttons;
pub(crate) use buttons::{Typed, card_buttons, retry_all_button, start_buttons, typed_form};
pub use context::{Attached, Context, Download, Downloads, Quoted};
pub(crate) use grammar::{addressed, verb_in};
pub use input::{Delivery, Input, Pressed};
pub(crate) use resolve::find_card;
pub use service::Commands;
pub(crate) use verbs::{CAPTURE_COMMAND, COMMAND, COMMAND_SUMMARY, Verb};
pub use verbs::{Kind, Param, VERBS, VerbSpec};
