//! What a dispatch did, as JSON.

use serde::Serialize;

use super::results::{Json, text};
use crate::dispatch::{Report, Skipped, StartFailure, Started};
use crate::model::{CardId, CardView, Result};
use crate::present::{Surface, next_step, why_not_started};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct WireReport<'a> {
    promoted: &'a [CardView],
    reclaimed: &'a [CardView],
    blocked: &'a [CardView],
    orchestrated: &'a [CardView],
    started: &'a [Started],
    start_failures: &'a [StartFailure],
    count: usize,
    skipped: Vec<Group<'a>>,
    waiting: Vec<Group<'a>>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    dry_run: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Group<'a> {
    reason: &'static str,
    message: String,
    next_step: &'static str,
    count: u64,
    cards: Vec<NamedCard<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct NamedCard<'a> {
    card_id: &'a CardId,
    title: &'a str,
}

pub(crate) fn report_json(report: &Report) -> Result<Json> {
    text(&WireReport {
        promoted: &report.promoted,
        reclaimed: &report.reclaimed,
        blocked: &report.blocked,
        orchestrated: &report.orchestrated,
        started: &report.started,
        start_failures: &report.start_failures,
        count: report.count,
        skipped: report.skipped.iter().map(group).collect(),
        waiting: report.waiting.iter().map(group).collect(),
        dry_run: report.dry_run,
    })
}

fn group(Skipped { reason, count, cards }: &Skipped) -> Group<'_> {
    Group {
        reason: reason.code(),
        message: why_not_started(reason),
        next_step: next_step(reason, Surface::Chat),
        count: *count,
        cards: cards
            .iter()
            .map(|card| NamedCard {
                card_id: &card.id,
                title: &card.title,
            })
            .collect(),
    }
}
