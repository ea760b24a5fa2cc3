//! The data pass: all that a dispatch does to the board before it starts anyone.

use super::draft::Draft;
use crate::auth::Role;
use crate::model::{
    Board, BoardId, Card, LogLevel, Millis, NotificationKind, ProtocolState, Result, Status, Text, WorkerProtocol,
};
use crate::store::{Filter, Order, Tag, Tx, WriteTx};

/// A pass holds the write lock, so it takes only this many cards of a board. The next pass takes the rest.
const MOST_PER_PASS: usize = 1000;
const DEFAULT_CANDIDATES: i64 = 3;

#[derive(Clone, Debug, Default)]
pub struct DataPass {
    /// Became ready.
    pub promoted: Vec<Card>,
    /// Lost an expired claim.
    pub reclaimed: Vec<Card>,
    /// Ran out of time, of claim or of retries.
    pub blocked: Vec<Card>,
    /// Were marked as candidates for decomposition.
    pub orchestrated: Vec<Card>,
}

/// The cards that a pass looks at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Sweep {
    Everything,
    /// Only those that were queued from this time on.
    Queued(Millis),
}

/// The board that was `named`, or all within reach, leaving out those that are archived.
pub(super) fn dispatchable_boards(tx: &Tx, named: Option<&BoardId>) -> Result<Vec<Board>> {
    let mut boards = Vec::new();
    for id in tx.board_ids(named)? {
        boards.push(tx.board_or_blank(id)?);
    }
    boards.retain(|board| board.archived_at.is_none());
    Ok(boards)
}

/// A pass that nobody asked for leaves a board alone from an import until it is resumed.
fn boards_to_pass(tx: &Tx, named: Option<&BoardId>) -> Result<Vec<Board>> {
    let mut boards = Vec::new();
    for board in dispatchable_boards(tx, named)? {
        if *tx.grant().role() != Role::System || !tx.is_held_by_import(&board.id)? {
            boards.push(board);
        }
    }
    Ok(boards)
}

/// When a pass next has something to do, if nothing changes meanwhile. Before then it would write nothing.
pub fn next_pass_at(tx: &Tx, named: Option<&BoardId>) -> Result<Option<Millis>> {
    next_sweep_at(tx, named, Sweep::Everything)
}

pub(crate) fn next_sweep_at(tx: &Tx, named: Option<&BoardId>, sweep: Sweep) -> Result<Option<Millis>> {
    let mut times = Vec::new();
    for board in boards_to_pass(tx, named)? {
        if let Sweep::Queued(since) = sweep {
            times.extend(tx.next_queued_due_at(&board.id, since)?);
            continue;
        }
        times.extend(tx.next_due_at(&board.id)?);
        times.extend((!triage_candidates(tx, &board)?.is_empty()).then_some(0));
    }
    Ok(times.into_iter().min())
}

pub fn data_pass(tx: &WriteTx, named: Option<&BoardId>) -> Result<DataPass> {
    sweep(tx, named, Sweep::Everything)
}

pub(crate) fn sweep(tx: &WriteTx, named: Option<&BoardId>, sweep: Sweep) -> Result<DataPass> {
    let boards = boards_to_pass(tx, named)?;
    let mut due = Vec::new();
    for board in &boards {
        due.extend(match sweep {
            Sweep::Everything => tx.due_cards(&board.id, MOST_PER_PASS)?,
            Sweep::Queued(since) => tx.due_queued_cards(&board.id, since, MOST_PER_PASS)?,
        });
    }
    sort_by_column(&mut due);
    let mut pass = DataPass::default();
    for card in due {
        pass.visit(Draft::of(tx, card))?;
    }
    for board in boards.iter().filter(|_| sweep == Sweep::Everything) {
        for card in triage_candidates(tx, board)? {
            pass.orchestrated.push(mark_as_candidate(Draft::of(tx, card))?);
        }
    }
    Ok(pass)
}

pub(super) fn sort_by_column(cards: &mut [Card]) {
    cards.sort_by_key(|card| (card.status, card.position, card.created_at, card.row));
}

impl DataPass {
    fn visit(&mut self, mut draft: Draft) -> Result<()> {
        let now = draft.tx.now();
        let expired = draft
            .card
            .metadata
            .claim
            .as_ref()
            .is_some_and(|claim| !claim.is_live(now));
        let timed_out = draft.card.run_deadline().is_some_and(|deadline| deadline <= now);
        let running = draft.card.status == Status::Running;
        draft.skip_time_if_behind()?;
        draft.settle();
        if timed_out {
            draft.fail("The run took longer than the card's time limit.")?;
        } else if expired && running {
            draft.fail("The claim expired: its worker gave no sign of life.")?;
        } else if expired {
            draft.card.metadata.claim = None;
        }
        let card = &mut draft.card;
        if card.metadata.claim.is_none() && card.status.is_waiting() && card.retries_are_spent() {
            let reason = "Its retries are spent. Reassign it to give it more.";
            card.status = Status::Blocked;
            draft.explain(reason);
            draft.notify(NotificationKind::Failed, reason)?;
        }
        if draft.card == draft.before {
            // The clock went back after it fell due. Storing it works out again when it will be.
            return draft.store(&[]).map(drop);
        }

        let moved = draft.card.status != draft.before.status;
        let card = draft.save()?;
        self.reclaimed.extend((expired && !running).then(|| card.clone()));
        match card.status {
            Status::Ready if moved => self.promoted.push(card),
            Status::Blocked if moved => self.blocked.push(card),
            _ => {}
        }
        Ok(())
    }
}

fn triage_candidates(tx: &Tx, board: &Board) -> Result<Vec<Card>> {
    if board.orchestration.auto_decompose != Some(true) {
        return Ok(Vec::new());
    }
    let filter = Filter {
        board: Some(board.id.clone()),
        tag: Some(Tag::Untriaged),
        ..Filter::default()
    };
    let most = board
        .orchestration
        .auto_decompose_per_dispatch
        .unwrap_or(DEFAULT_CANDIDATES);
    Ok(tx.cards(&filter, Order::Columns, None, most as usize)?.items)
}

fn mark_as_candidate(mut draft: Draft) -> Result<Card> {
    let detail = "Waiting for someone to specify or decompose it.";
    draft.card.metadata.worker_protocol = Some(WorkerProtocol {
        state: ProtocolState::Idle,
        updated_at: draft.tx.now(),
        detail: Text::cut(detail),
    });
    draft.log(LogLevel::Info, detail)?;
    draft.save()
}
