//! Findings over whole boards.

use serde::Serialize;

use super::draft::Draft;
use super::pass::sort_by_column;
use crate::model::{BoardId, Card, CardView, Diagnostic, EventKind, Result};
use crate::store::{Tx, WriteTx};

#[derive(Clone, Debug, Default, Serialize)]
pub struct Diagnosis {
    /// In list order.
    pub diagnostics: Vec<Findings>,
    /// Of findings, not of cards.
    pub count: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct Findings {
    pub card: CardView,
    pub diagnostics: Vec<Diagnostic>,
}

impl Diagnosis {
    fn add(&mut self, tx: &Tx, card: Card, diagnostics: Vec<Diagnostic>) -> Result<()> {
        if !diagnostics.is_empty() {
            self.count += diagnostics.len();
            self.diagnostics.push(Findings {
                card: tx.view(card)?,
                diagnostics,
            });
        }
        Ok(())
    }
}

/// What is wrong now. It stores nothing.
pub fn diagnose(tx: &Tx, board: Option<&BoardId>) -> Result<Diagnosis> {
    let mut cards = Vec::new();
    for board in tx.board_ids(board)? {
        cards.extend(tx.cards_with_findings(&board, usize::MAX)?);
    }
    sort_by_column(&mut cards);
    let mut diagnosis = Diagnosis::default();
    for card in cards {
        let findings = card.findings(tx.now());
        diagnosis.add(tx, card, findings)?;
    }
    Ok(diagnosis)
}

/// Stores each unarchived card's findings on it. That leaves `updatedAt` alone, since the checks go by it.
pub fn refresh_diagnostics(tx: &WriteTx, board: Option<&BoardId>) -> Result<Diagnosis> {
    let mut cards = Vec::new();
    for board in tx.board_ids(board)? {
        let found = tx.cards_with_findings(&board, usize::MAX)?;
        cards.extend(found.into_iter().filter(|card| card.metadata.diagnostics.is_empty()));
        cards.extend(tx.cards_with_stored_findings(&board)?);
    }
    cards.retain(|card| !card.is_archived());
    sort_by_column(&mut cards);
    let mut diagnosis = Diagnosis::default();
    for card in cards {
        let stored = &card.metadata.diagnostics;
        let mut findings = card.findings(tx.now());
        for finding in &mut findings {
            if let Some(earlier) = stored.iter().find(|earlier| earlier.kind == finding.kind) {
                finding.first_seen_at = earlier.first_seen_at;
                finding.count = earlier.count.saturating_add(1);
            }
        }
        let event = (findings.len() != stored.len()).then(|| tx.new_event(&card, EventKind::Diagnostic));
        let mut draft = Draft::of(tx, card);
        draft.card.metadata.diagnostics.clone_from(&findings);
        diagnosis.add(tx, draft.store(event.as_slice())?, findings)?;
    }
    Ok(diagnosis)
}
