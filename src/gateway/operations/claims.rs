//! Taking a card, finishing it, and getting a stuck one moving again.

use super::operation::Operation;
use super::params::{Nothing, OfCard};
use super::results::object;
use crate::board;

pub(crate) fn claim() -> Operation {
    Operation::write(|tx, OfCard { id }, request| {
        let (card, key) = board::claim(tx, &id, request)?;
        object! { card: tx.view(card)?, token: key.expose() }
    })
    .about("Claims a card to work on it. The `token` in the result is the claim key, which is never shown again.")
    .returns("card, token")
}

pub(crate) fn heartbeat() -> Operation {
    Operation::on_card(board::heartbeat).about("Says that work on a claimed card goes on, and renews the claim.")
}

pub(crate) fn release() -> Operation {
    Operation::on_card(board::release).about("Gives up a claim without finishing the card.")
}

pub(crate) fn complete() -> Operation {
    Operation::on_card(board::complete)
        .about("Reports a card as finished, with a summary and proof. Make it your last call.")
}

pub(crate) fn block() -> Operation {
    Operation::on_card(board::block)
        .about("Reports that a card cannot be finished without help, and why. Make it your last call.")
}

pub(crate) fn protocol_violation() -> Operation {
    Operation::on_card(board::protocol_violation).about("Blocks a card whose worker stopped without reporting.")
}

pub(crate) fn unblock() -> Operation {
    Operation::on_card(|tx, id, Nothing {}| board::unblock(tx, id)).about("Sends a blocked card back to todo.")
}

pub(crate) fn promote() -> Operation {
    Operation::on_card(board::promote).about("Makes a card ready. It needs no claim key.")
}

pub(crate) fn reassign() -> Operation {
    Operation::on_card(board::reassign).about("Gives a card to another agent. It needs no claim key.")
}

pub(crate) fn reclaim() -> Operation {
    Operation::on_card(board::reclaim).about("Takes a card back from its worker. It needs no claim key.")
}
