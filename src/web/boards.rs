//! Reading a board: its page, and more of one column.

use super::answer::{Answer, html};
use super::filters::Filters;
use super::screen::{Column, LARGEST_PAGE, Screen, Viewing};
use super::views;
use super::visitor::Visitor;
use crate::model::{Error, Status};
use axum::extract::{Path, Query};
use serde::Deserialize;

const LATER_PAGE: usize = 50;

pub(super) async fn show(visitor: Visitor, Query(filters): Query<Filters>) -> Answer {
    // Nine searches can take milliseconds, which is too long to keep a thread that also answers chat.
    let render = move || Ok(html(views::app(&Screen::read(&visitor, &filters)?)));
    tokio::task::spawn_blocking(render).await.map_err(Error::internal)?
}

#[derive(Deserialize)]
pub(super) struct Paging {
    cursor: String,
    limit: Option<usize>,
}

pub(super) async fn more(
    visitor: Visitor,
    Path(status): Path<Status>,
    Query(filters): Query<Filters>,
    Query(paging): Query<Paging>,
) -> Answer {
    let (cursor, limit) = (
        paging.cursor.parse()?,
        paging.limit.unwrap_or(LATER_PAGE).clamp(1, LARGEST_PAGE),
    );
    let column = visitor.read(|tx| Column::read(tx, &filters, status, Some(cursor), limit))?;
    Ok(html(views::column_page(
        &column,
        &Viewing::new(&visitor, &filters),
        false,
    )))
}
