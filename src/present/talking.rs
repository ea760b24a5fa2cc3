//! What is said after someone has spoken to a card.

use super::changes::{add_start, changed, excerpt};
use super::reply::{Line, Reply, markdown};
use crate::actions::{Effect, Said};
use crate::auth::Grant;
use crate::model::Upload;

/// The card, the comment, its files and what came of it. Buttons are for the surface to add.
pub(crate) fn said(said: &Said, grant: &Grant) -> Reply {
    let deed = if matches!(said.effect, Effect::Answered(_)) {
        "Answered "
    } else {
        "Commented on "
    };
    let mut reply = changed(deed, &said.card, grant);
    reply.blocks.extend(markdown(&excerpt(&said.text)));
    add_files(&mut reply, &said.files);
    if let Effect::Answered(start) = &said.effect {
        add_start(&mut reply, start, said.card.status);
    }
    effect(&said.effect).into_iter().for_each(|line| reply.line(line));
    reply
}

/// `None` if there is nothing to add, or a start to tell of.
pub(crate) fn effect(effect: &Effect) -> Option<&'static str> {
    Some(match effect {
        Effect::Delivered => "The agent has it now.",
        Effect::Waiting => "The agent cannot take it right now. It will get it before it finishes.",
        Effect::WorkerElsewhere => "Its agent was started elsewhere, and sees this only if it reads the card again.",
        Effect::OffersRetry => "The card is blocked. Retry it to give this to the agent.",
        Effect::OffersChanges => "The card is in review. Request changes to give this to the agent.",
        Effect::Answered(_) | Effect::Noted => return None,
    })
}

/// Names the files that were just put on a card.
pub(crate) fn add_files(reply: &mut Reply, files: &[Upload]) {
    let named = |(index, file): (usize, &Upload)| {
        Line::from(if index == 0 { "With " } else { ", " }).code(file.name.to_string())
    };
    if let Some(line) = files.iter().enumerate().map(named).reduce(Line::then) {
        reply.line(line);
    }
}
