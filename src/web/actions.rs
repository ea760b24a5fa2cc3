//! The writes behind the page's buttons.

use axum::extract::Path;
use axum::{Extension, Form};
use serde::Deserialize;

use super::answer::{Answer, Outcome};
use super::files::Uploads;
use super::filters::{Filters, given};
use super::visitor::Visitor;
use super::{paths, views};
use crate::board;
use crate::dispatch::{AgentChoice, PassOptions, Start};
use crate::model::{CardId, Error, Result, Seen, Status};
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

#[derive(Deserialize)]
pub(super) struct Unlink {
    parent: CardId,
}

pub(super) async fn unlink(
    visitor: Visitor,
    Path(id): Path<CardId>,
    Form(Unlink { parent }): Form<Unlink>,
) -> Answer<Outcome> {
    let said = format!("{} no longer waits for {}.", id.short(), parent.short());
    visitor
        .write(move |tx| board::unlink_dependency(tx, &parent, &id))
        .await?;
    Ok(Outcome::saying(said))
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
    /// The ids of uploads.
    files: String,
    agent: String,
    /// What the page showed, as JSON, so that a button does not act on anything later.
    seen: String,
}

impl Fields {
    fn text(&self) -> String {
        self.comment.replace("\r\n", "\n")
    }

    fn seen(&self) -> Result<Option<Seen>> {
        serde_json::from_str(&self.seen)
            .map(Some)
            .map_err(|_| Error::invalid("This page is out of date. Load it again."))
    }
}

pub(super) async fn comment(
    visitor: Visitor,
    Extension(uploads): Extension<Uploads>,
    Path(id): Path<CardId>,
    Form(fields): Form<Fields>,
) -> Answer<Outcome> {
    let files = uploads.named(&visitor, &fields.files)?;
    let said = visitor
        .actions()
        .comment(&visitor.grant, &id, &fields.text(), files)
        .await?;
    Ok(Outcome::saying(present::effect(&said.effect).unwrap_or("Commented.")))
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
    Ok(started(
        visitor
            .actions()
            .retry(&visitor.grant, &id, None, fields.seen()?)
            .await?,
    )?)
}

/// A retry that comes with words or files: an answer, or the changes wanted.
pub(super) async fn reply(
    visitor: Visitor,
    Extension(uploads): Extension<Uploads>,
    Path(id): Path<CardId>,
    Form(fields): Form<Fields>,
) -> Answer<Outcome> {
    let files = uploads.named(&visitor, &fields.files)?;
    let start = visitor
        .actions()
        .reply(&visitor.grant, &id, &fields.text(), files, fields.seen()?)
        .await?;
    // The comment is saved even if no worker starts, so the form must not offer to send it again.
    let outcome = started(start).unwrap_or_else(|cause| Outcome::saying(format!("Saved, but not started. {cause}")));
    Ok(Outcome {
        open: Some(paths::card(&id)),
        ..outcome
    })
}

pub(super) async fn approve(visitor: Visitor, Path(id): Path<CardId>, Form(fields): Form<Fields>) -> Answer<Outcome> {
    let card = visitor.actions().approve(&visitor.grant, &id, fields.seen()?).await?;
    Ok(Outcome {
        open: Some(paths::card(&id)),
        ..present::approved(&card).into()
    })
}

pub(super) fn started(start: Start) -> Result<Outcome> {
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
    Ok(present::stop_reply(&id, stopped).into())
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
