//! The sessions of OpenClaw agents: adding one to the board, opening one for a card, and how a card's is doing.

use axum::Form;
use axum::extract::{Path, Query};
use serde::Deserialize;

use super::answer::{Answer, Outcome, html};
use super::filters::Filters;
use super::visitor::Visitor;
use super::{paths, views};
use crate::model::{Access, BoardId, CardId};

pub(super) async fn list(visitor: Visitor, Query(filters): Query<Filters>) -> Answer {
    visitor.grant.require(Access::Write)?;
    let (sessions, board) = (visitor.dispatcher().sessions(), filters.board()?.unwrap_or_default());
    let agents = sessions.agents(&visitor.grant, &board);
    let lists = futures_util::future::join_all(agents.iter().map(|agent| sessions.list(&visitor.grant, agent))).await;
    Ok(views::sessions(&board, agents.iter().map(String::as_str).zip(lists), visitor.now()).into())
}

#[derive(Deserialize)]
pub(crate) struct Capture {
    agent: String,
    key: String,
    board: BoardId,
}

pub(super) async fn capture(visitor: Visitor, Form(asked): Form<Capture>) -> Answer<Outcome> {
    let card = visitor
        .dispatcher()
        .sessions()
        .capture(&visitor.grant, &asked.agent, &asked.key, asked.board)
        .await?;
    Ok(Outcome {
        open: Some(paths::card(&card.id)),
        ..Outcome::default()
    })
}

#[derive(Deserialize)]
pub(super) struct Open {
    agent: String,
}

pub(super) async fn open(visitor: Visitor, Path(id): Path<CardId>, Form(asked): Form<Open>) -> Answer<Outcome> {
    visitor
        .dispatcher()
        .sessions()
        .open(&visitor.grant, &id, &asked.agent)
        .await?;
    Ok(Outcome::saying("The session is open. Nothing has been sent to it."))
}

/// Apart from the card's page, which must not wait for another machine.
pub(super) async fn state(visitor: Visitor, Path(id): Path<CardId>) -> Answer {
    let card = visitor.read(|tx| tx.card(&id))?;
    Ok(html(views::session_state(
        visitor.dispatcher().sessions().state(&visitor.grant, &card).await,
    )))
}
