//! Workers' requests, and the answers to them that last.

use super::advice::Surface;
use super::reply::{Block, Line, Reply, Tone};
use super::row::short_id;
use crate::dispatch::PermissionRequest;
use crate::model::{Allowance, Lasting, RequestKind, shorten};

/// Of an allowed action in a list. The card's log has it whole.
const LISTED_CHARS: usize = 200;

pub(crate) fn lasting_label(lasting: Lasting) -> &'static str {
    match lasting {
        Lasting::Card => "Allow for this card",
        Lasting::Always => "Always allow",
    }
}

pub(crate) fn decided(request: &PermissionRequest, allow: bool) -> Reply {
    let outcome = match (allow, request.kind) {
        (false, _) => "has been told no.",
        (true, RequestKind::Action) => "may do that, this once.",
        (true, RequestKind::Host) => "may connect to it until this attempt ends.",
    };
    Reply::saying(Tone::Success, format!("{} {outcome}", request.agent))
}

pub(crate) fn allowed(request: &PermissionRequest, lasting: Lasting, surface: Surface) -> Reply {
    let extent = match lasting {
        Lasting::Card => "until this card is done".to_owned(),
        Lasting::Always => format!("on any card of board {}", request.board),
    };
    let mut reply = Reply::saying(Tone::Success, format!("{} may do that {extent}.", request.agent));
    reply.line(match surface {
        Surface::Chat => Line::from("To withdraw it, use ")
            .code("/workboard status --allowed")
            .text("."),
        Surface::Web => Line::from("To withdraw it, open Agents."),
    });
    reply
}

pub(crate) fn allowance_list(allowances: &[Allowance]) -> Reply {
    if allowances.is_empty() {
        return Reply::saying(Tone::Neutral, "Nothing is allowed beyond the config.");
    }
    let mut reply = Reply::titled(Tone::Neutral, "Allowed without asking");
    for allowance in allowances {
        let line = Line::new()
            .strong(allowance.id.to_string())
            .text(" · ")
            .then(holder(allowance));
        reply.line(line.text(format!(" · by {} ", allowance.by)).time(allowance.given_at));
        reply.blocks.push(subject(allowance));
    }
    reply
}

pub(crate) fn withdrawn(allowance: &Allowance) -> Reply {
    let mut reply = Reply::saying(
        Tone::Success,
        Line::from("Withdrawn from ").then(holder(allowance)).text(":"),
    );
    reply.blocks.push(subject(allowance));
    if allowance.kind == RequestKind::Host {
        reply.line("A worker that has already connected to it may go on until its attempt ends.");
    }
    reply
}

pub(crate) fn holder(allowance: &Allowance) -> Line {
    match &allowance.card {
        Some(card) => Line::from(format!("{} on card ", allowance.agent)).then(short_id(card)),
        None => Line::from(format!("{} on board {}", allowance.agent, allowance.board)),
    }
}

fn subject(allowance: &Allowance) -> Block {
    Block::Verbatim(shorten(&allowance.kind.describe(&allowance.what), LISTED_CHARS).to_string())
}
