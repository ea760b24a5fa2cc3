//! The writes behind the page's buttons.

use axum::Form;
use axum::extract::Path;
use serde::Deserialize;

use super::answer::{Answer, Outcome};
use super::filters::{Filters, given};
use super::views;
use super::visitor::Visitor;
use crate::board;
use crate::dispatch::{AgentChoice, PassOptions, Start};
use crate::model::{CardId, Error, Note, Result, Seen, Status};
use crate::present::{self, Surface};
use crate::store::WriteTx;

#[derive(Deserialize)]
pub(super) struct Move {
    /// The column in which the visitor saw the card.
    from: Status,
    status: Status,
    /// The card to put it below; blank for the top. Left out, the card keeps its position.
    after: Option<String>,
}

pub(super) async fn move_card(visitor: Visitor, Path(id): Path<CardId>, Form(to): Form<Move>) -> Answer<Outcome> {
    let move_card = move |tx: &WriteTx| {
        let card = tx.card(&id)?;
        if card.status != to.from && card.status != to.status {
            let (card, status) = (id.short(), card.status);
            return Err(Error::refused(format!(
                "{card} went to {status} meanwhile, so it was not moved."
            )));
        }
        match to.after {
            Some(after) => board::place(tx, &id, to.status, given(&after).map(str::parse).transpose()?.as_ref()),
            None => board::move_card(tx, &id.into(), to.status.into()),
        }
    };
    let card = visitor.write(move_card).await?;
    let caveat = present::nothing_landed(&card)
        .map(|line| format!(" {line}"))
        .unwrap_or_default();
    Ok(Outcome::saying(format!(
        "Moved {} to {}.{caveat}",
        card.id.short(),
        card.status
    )))
}

#[derive(Deserialize)]
pub(crate) struct Archive {
    archived: bool,
}

pub(super) async fn archive(visitor: Visitor, Path(id): Path<CardId>, Form(asked): Form<Archive>) -> Answer<Outcome> {
    let card = visitor
        .write(move |tx| board::archive(tx, &id.into(), asked.archived))
        .await?;
    let verb = if card.is_archived() { "Archived" } else { "Restored" };
    Ok(Outcome::saying(format!("{verb} {}.", card.id.short())))
}

pub(super) async fn delete(visitor: Visitor, Path(id): Path<CardId>) -> Answer<Outcome> {
    let said = format!("Deleted {}.", id.short());
    visitor.write(move |tx| board::delete(tx, &id.into())).await?;
    Ok(Outcome {
        close: true,
        ..Outcome::saying(said)
    })
}

/// The fields of the forms on a card's page. Each sends those that it has.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Fields {
    comment: String,
    agent: String,
    /// What the page showed, as JSON, so that a button does not act on anything later.
    seen: String,
}

impl Fields {
    fn comment(&self) -> Result<Note> {
        self.comment
            .replace("\r\n", "\n")
            .parse()
            .map_err(|error: Error| error.in_field("comment"))
    }

    fn seen(&self) -> Result<Option<Seen>> {
        serde_json::from_str(&self.seen)
            .map(Some)
            .map_err(|_| Error::invalid("This page is out of date. Load it again."))
    }
}

pub(super) async fn comment(visitor: Visitor, Path(id): Path<CardId>, Form(fields): Form<Fields>) -> Answer<Outcome> {
    let text = fields.comment.replace("\r\n", "\n");
    let said = visitor
        .actions()
        .comment(&visitor.grant, &id, &text, Vec::new())
        .await?;
    Ok(present::effect(&said.effect).map(Outcome::saying).unwrap_or_default())
}

pub(super) async fn start(visitor: Visitor, Path(id): Path<CardId>, Form(fields): Form<Fields>) -> Answer<Outcome> {
    let choice = AgentChoice {
        agent: given(&fields.agent).map(str::to_owned),
        ..AgentChoice::default()
    };
    Ok(started(
        visitor
            .actions()
            .start(&visitor.grant, &id, choice, fields.seen()?)
            .await?,
    )?)
}

pub(super) async fn retry(visitor: Visitor, Path(id): Path<CardId>, Form(fields): Form<Fields>) -> Answer<Outcome> {
    let note = given(&fields.comment).map(|_| fields.comment()).transpose()?;
    let start = visitor
        .actions()
        .retry(&visitor.grant, &id, note, fields.seen()?)
        .await?;
    // The comment is saved even if no worker starts, so the form must not offer to send it again.
    Ok(started(start).unwrap_or_else(|cause| Outcome::saying(format!("Saved, but not started. {cause}"))))
}

/// A retry that must come with words: an answer, or the changes wanted.
pub(super) async fn reply(visitor: Visitor, id: Path<CardId>, fields: Form<Fields>) -> Answer<Outcome> {
    fields.comment()?;
    retry(visitor, id, fields).await
}

pub(super) async fn approve(visitor: Visitor, Path(id): Path<CardId>, Form(fields): Form<Fields>) -> Answer<Outcome> {
    let card = visitor.actions().approve(&visitor.grant, &id, fields.seen()?).await?;
    Ok(Outcome::saying(present::approved(&card).to_string().trim_end()))
}

fn started(start: Start) -> Result<Outcome> {
    if let Start::Queued(reason) = &start {
        return Ok(Outcome::saying(present::queued(Some(reason), Surface::Web).to_string()));
    }
    let started = present::require_started(start, Surface::Web)?;
    Ok(Outcome::saying(format!(
        "{} is working on {}.",
        started.agent_id,
        started.card_id.short()
    )))
}

pub(super) async fn stop(visitor: Visitor, Path(id): Path<CardId>, Form(fields): Form<Fields>) -> Answer<Outcome> {
    let stopped = visitor.actions().stop(&visitor.grant, &id, fields.seen()?).await?;
    Ok(Outcome::saying(
        present::stop_reply(&id, stopped).to_string().trim_end(),
    ))
}

pub(super) async fn resume(visitor: Visitor, Form(filters): Form<Filters>) -> Answer<Outcome> {
    let board = filters.board()?.unwrap_or_default();
    visitor.dispatcher().resume(&visitor.grant, &board).await?;
    Ok(Outcome::saying(format!("Resumed board {board}.")))
}

pub(super) async fn dispatch(visitor: Visitor, Form(filters): Form<Filters>) -> Answer<Outcome> {
    let every_board = filters.board.is_empty();
    let options = PassOptions {
        board: filters.board()?,
        ..PassOptions::default()
    };
    let report = visitor.dispatcher().pass(&visitor.grant, options).await?;
    let sheet = views::dispatch_report(
        &present::dispatch_reply(&report, every_board, Surface::Web),
        visitor.now(),
    );
    Ok(Outcome {
        sheet: Some(sheet.markup().into_string()),
        ..Outcome::default()
    })
}
