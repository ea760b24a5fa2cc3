//! Chat commands for every platform: an [`Input`] goes in and a [`Reply`] comes out.
//!
//! There are two steps. [`Commands::admit`] parses, passes the gate and finds the cards named, without waiting for
//! anything, so a surface knows at once whether to refuse and who may see the answer. [`Commands::run`] does the work.

mod admission;
mod buttons;
mod command;
mod fields;
mod forms;
mod grammar;
mod handlers;
mod help;
mod input;
mod reply;
mod resolve;
mod service;
mod suggestions;
mod templates;
mod verbs;
mod views;

pub use admission::{Admission, Admitted};
pub use buttons::{Typed, card_buttons, permission_buttons, typed_form};
pub use grammar::addressed;
pub use input::{Delivery, Input, Pressed, Suggestion};
pub use reply::{Block, Button, ButtonStyle, Field, File, Form, Line, Reply, Span, Tone, printable, printable_line};
pub use resolve::find_card;
pub use service::Commands;
pub use templates::{Template, template};
pub use verbs::{CAPTURE_COMMAND, COMMAND, COMMAND_SUMMARY, Kind, Param, VERBS, Verb, VerbSpec};
pub use views::{
    attempt_facts, branch_line, card_row, counted, dispatch_reply, duration, event_line, grouped, proof_blocks,
    status_heading, stop_reply, usd,
};
