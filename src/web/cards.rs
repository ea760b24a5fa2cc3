//! Reading one card: its page, its older entries, an attempt's transcript or changes.

use axum::extract::{Path, Query};
use serde::Deserialize;

use super::answer::Answer;
use super::screen::Workers;
use super::views::{self, CardPage, Part};
use super::visitor::Visitor;
use crate::model::{Access, Attempt, CardId, Error};
use crate::present::{self, Surface};

/// Any unambiguous start of the id will do, as in chat.
pub(super) async fn show(visitor: Visitor, Path(id): Path<String>) -> Answer {
    let (dispatcher, workers) = (visitor.dispatcher(), Workers::seen_by(&visitor));
    let page = visitor.read(|tx| {
        let card = tx.card_by_prefix(&id)?;
        let part = |&part: &Part| views::part(tx, &card, part, 0);
        Ok(CardPage {
            parts: Part::ALL.iter().map(part).collect::<Result<_, Error>>()?,
            outcome: present::outcome(tx, &card)?,
            waiting: present::waiting(tx, dispatcher, &card, Surface::Web)?,
            cost: present::total_cost(tx, &card)?,
            parents: tx.parents(&card)?,
            children: tx.children(&card)?,
            steps: if card.metadata.is_plan {
                present::steps(tx, &card)?
            } else {
                Vec::new()
            },
            request: workers.request(&card).cloned(),
            writable: visitor.can_write(),
            may_allow: visitor.grant.allows(Access::Admin),
            now: tx.now(),
            agents: dispatcher.agent_names(&visitor.grant, Some(&card.board))?,
            session_agents: dispatcher.sessions().agents(&visitor.grant, &card.board),
            doing: workers.doing(&card),
            card,
        })
    })?;
    Ok(views::card_page(&page).into())
}

#[derive(Deserialize)]
pub(super) struct Older {
    skip: u32,
}

pub(super) async fn older(
    visitor: Visitor,
    Path((id, part)): Path<(CardId, Part)>,
    Query(Older { skip }): Query<Older>,
) -> Answer {
    let sheet = visitor.read(|tx| {
        let card = tx.card(&id)?;
        Ok(views::older(&card, views::part(tx, &card, part, skip)?))
    })?;
    Ok(sheet.into())
}

pub(super) async fn transcript(visitor: Visitor, Path((id, attempt)): Path<(CardId, String)>) -> Answer {
    let transcript = visitor.actions().transcript(&visitor.grant, &id, Some(&attempt))?;
    let transcript = transcript.ok_or_else(|| Error::not_found("Attempt", &attempt))?;
    let card = visitor.read(|tx| tx.card(&id))?;
    Ok(views::transcript(&card, &transcript, visitor.now()).into())
}

pub(super) async fn changes(visitor: Visitor, Path((id, attempt)): Path<(CardId, String)>) -> Answer {
    let sheet = visitor.read(|tx| {
        let card = tx.card(&id)?;
        let attempt: Attempt = tx
            .entry(&card, &attempt)?
            .ok_or_else(|| Error::not_found("Attempt", &attempt))?;
        Ok(views::changes(
            &card,
            &attempt,
            &tx.diff(&card, &attempt.id)?.unwrap_or_default(),
            tx.new_diff(&card, &attempt.id)?.as_deref(),
            visitor.can_write(),
            tx.now(),
        ))
    })?;
    Ok(sheet.into())
}
