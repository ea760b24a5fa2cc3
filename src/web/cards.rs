//! Reading one card: its page, its older entries, an attempt's transcript or changes, an attachment.

use axum::body::Body;
use axum::extract::{Path, Query};
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::response::IntoResponse;
use serde::Deserialize;

use super::answer::Answer;
use super::boards::show_sheet;
use super::paths;
use super::screen::Workers;
use super::views::{self, CardPage, Part};
use super::visitor::Visitor;
use crate::model::{Attempt, CardId, Error};
use crate::present::{self, Surface, printable_line};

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
            writable: visitor.can_write(),
            now: tx.now(),
            agents: dispatcher.agent_names(&visitor.grant, Some(&card.board))?,
            session_agents: dispatcher.sessions().agents(&visitor.grant, &card.board),
            doing: workers.doing(&card),
            card,
        })
    })?;
    show_sheet(&visitor, &views::card_page(&page))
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
    show_sheet(&visitor, &sheet)
}

pub(super) async fn transcript(visitor: Visitor, Path((id, attempt)): Path<(CardId, String)>) -> Answer {
    let transcript = visitor.actions().transcript(&visitor.grant, &id, Some(&attempt))?;
    let transcript = transcript.ok_or_else(|| Error::not_found("Attempt", &attempt))?;
    let card = visitor.read(|tx| tx.card(&id))?;
    show_sheet(&visitor, &views::transcript(&card, &transcript, visitor.now()))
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
            tx.now(),
        ))
    })?;
    show_sheet(&visitor, &sheet)
}

/// Whatever type the file claims to have, a browser saves it and shows none of it.
pub(super) async fn download(visitor: Visitor, Path(id): Path<String>) -> Answer<impl IntoResponse> {
    let (attachment, content) = visitor.shared.services.store.read_file(&visitor.grant, &id)?;
    let name = printable_line(&attachment.file_name).to_string();
    let headers = [
        (CONTENT_TYPE, "application/octet-stream".to_owned()),
        (
            CONTENT_DISPOSITION,
            format!("attachment; filename*=UTF-8''{}", paths::encoded(&name)),
        ),
        (CONTENT_SECURITY_POLICY, "default-src 'none'; sandbox".to_owned()),
    ];
    Ok((headers, Body::from_stream(content)))
}
