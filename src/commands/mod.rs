//! Chat commands for every platform: an [`Input`] goes in and a [`Reply`] comes out.

mod input;
mod reply;
mod verbs;

pub use input::{Delivery, Input, Pressed, Suggestion};
pub use reply::{Block, Button, ButtonStyle, Field, File, Form, Line, Reply, Span, Tone, printable, printable_line};
pub use verbs::{CAPTURE_COMMAND, COMMAND, COMMAND_SUMMARY, Kind, Param, VERBS, Verb, VerbSpec};
