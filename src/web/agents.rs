//! The agents: what they do, wait for and have spent, and answering their requests.

use axum::Form;
use axum::extract::{Path, Query};
use serde::Deserialize;

use super::answer::{Answer, Outcome};
use super::views::{self, AgentsPage};
use super::visitor::Visitor;
use crate::dispatch::Dispatcher;
use crate::model::{HOUR, Lasting, Millis, Result};
use crate::present::{self, Surface};
use crate::store::{Filter, Order, Tag};

const LISTED: usize = 50;
/// Spend is kept by the day, so with today this makes a week.
const SIX_DAYS: Millis = 6 * 24 * HOUR;

#[derive(Deserialize)]
pub(super) struct Older {
    before: Option<i64>,
}

pub(super) async fn show(visitor: Visitor, Query(Older { before }): Query<Older>) -> Answer {
    let (dispatcher, grant) = (visitor.dispatcher(), &visitor.grant);
    let mut allowances = visitor.actions().allowances(grant, before, LISTED as u32 + 1)?;
    let older = allowances.get(LISTED).map(|first| first.id + 1);
    allowances.truncate(LISTED);
    let overview = dispatcher.status(grant)?;
    let page = visitor.read(|tx| {
        let queued = Filter {
            tag: Some(Tag::Queued),
            ..Filter::default()
        };
        let queue = tx.summaries(&queued, Order::Attention, None, LISTED)?.items.into_iter();
        Ok(AgentsPage {
            overview,
            requests: dispatcher.requests(grant),
            queue: queue
                .map(|card| Ok((present::standing(tx, dispatcher, &card)?, card)))
                .collect::<Result<_>>()?,
            week: Dispatcher::use_since(tx, tx.now() - SIX_DAYS)?.1,
            allowances,
            before,
            older,
            writable: visitor.can_write(),
            now: tx.now(),
        })
    })?;
    Ok(views::agents(&page).into())
}

#[derive(Deserialize)]
pub(super) struct Decision {
    #[serde(default)]
    allow: bool,
    lasting: Option<Lasting>,
}

pub(super) async fn decide(
    visitor: Visitor,
    Path(id): Path<String>,
    Form(Decision { allow, lasting }): Form<Decision>,
) -> Answer<Outcome> {
    let (actions, grant) = (visitor.actions(), &visitor.grant);
    let reply = match lasting {
        Some(lasting) => present::allowed(&actions.allow(grant, &id, lasting).await?, lasting, Surface::Web),
        None => present::decided(&actions.decide(grant, &id, allow)?, allow),
    };
    Ok(reply.into())
}

pub(super) async fn withdraw(visitor: Visitor, Path(id): Path<i64>) -> Answer<Outcome> {
    Ok(present::withdrawn(&visitor.actions().withdraw(&visitor.grant, id).await?).into())
}
