//! Making cards.

use super::dependencies::tie;
use super::draft::Draft;
use super::fields::CardFields;
use super::lineage::{maker_card, pass_on_followers, place_beneath};
use crate::model::input::{MAX_WHOLE, Patch};
use crate::model::{Access, BoardId, Card, CardId, Error, Event, EventKind, Queued, Result, Status};
use crate::store::WriteTx;

pub(super) const POSITION_STEP: i64 = 1000;

/// With no board named, the card goes to the one board that the sender reaches, or else to `default`.
pub fn create(tx: &WriteTx, fields: CardFields) -> Result<Card> {
    create_as(tx, CardId::random(), fields)
}

/// The card of a session: the one that it has, brought back from the archive if need be, or a new one.
pub fn capture_session(tx: &WriteTx, fields: CardFields) -> Result<Card> {
    let Patch::Set(session_key) = &fields.session_key else {
        return Err(Error::invalid("sessionKey is required"));
    };
    if let Some(card) = tx.card_by_session(session_key)? {
        let mut draft = Draft::of(tx, card);
        draft.card.metadata.archived_at = None;
        return draft.save();
    }
    // The derived id is taken if the session's first card was since linked to another.
    let id = CardId::of_session(session_key);
    let id = if tx.find_card(&id)?.is_some() {
        CardId::random()
    } else {
        id
    };
    let card = create_as(
        tx,
        id.clone(),
        CardFields {
            parents: None,
            ..fields
        },
    )?;
    if card.id != id {
        let other = card.id.short();
        return Err(Error::invalid(format!(
            "idempotencyKey: {other} has that key, and is not this session's card"
        )));
    }
    Ok(card)
}

fn create_as(tx: &WriteTx, id: CardId, mut fields: CardFields) -> Result<Card> {
    let now = tx.now();
    let mut card = Card::new(
        id,
        fields.title.take().ok_or_else(|| Error::invalid("title is required"))?,
        now,
    );
    if let Some(board) = tx.grant().board() {
        card.set_board(board.clone());
    }
    fields.apply(&mut card, tx.grant())?;
    let parents = fields.parents.take().unwrap_or_default().into_vec();
    let mut parents = parents.iter().map(|id| id.parse()).collect::<Result<Vec<CardId>>>()?;
    let maker = maker_card(tx, &parents)?;
    if let Some(own) = maker.clone().filter(|_| tx.is_worker()) {
        inherit(&mut card, &mut parents, own)?;
    }
    let automation = &card.metadata.automation;
    if let Some(key) = &automation.idempotency_key
        && let Some(first) = tx.card_by_idempotency_key(key, &card.board, automation.tenant.as_deref())?
    {
        return Ok(first);
    }

    if let Some(maker) = &maker {
        place_beneath(tx, &mut card, maker)?;
        fields.position = None;
    }
    (card.metadata.is_plan, card.metadata.needs_review) = (fields.is_plan, fields.is_plan);
    card.metadata.repeat = fields.repeat.take();
    card.metadata.queued = card.metadata.repeat.as_ref().map(|_| Queued {
        at: now,
        goes_on: false,
    });
    let asked = fields.status.unwrap_or_default();
    let scheduled = card.metadata.automation.scheduled_at.is_some_and(|time| time > now);
    let held_in = match asked {
        _ if scheduled && asked != Status::Blocked => Some(Status::Scheduled),
        Status::Running | Status::Review if !parents.is_empty() => Some(Status::Todo),
        _ => None,
    };
    card.status = held_in.unwrap_or(asked);
    if held_in.is_some() && matches!(&fields.execution, Patch::Set(execution) if execution.is_running()) {
        fields.execution = Patch::Keep;
    }
    if let [parent] = &parents[..] {
        card.metadata
            .automation
            .created_by_card_id
            .get_or_insert_with(|| parent.clone());
    }
    if fields.position.is_none() {
        card.position = next_position(tx, &card.board, card.status)?;
    }
    apply_board_defaults(tx, &mut card)?;

    let mut draft = Draft::of(tx, insert(tx, card)?);
    if let Some(maker) = &maker {
        pass_on_followers(tx, maker, &draft.card)?;
    }
    draft.take_client_report(&fields)?;
    if let Some(mut metadata) = fields.metadata {
        metadata.archived_at = Patch::Keep;
        metadata.apply(&mut draft)?;
    }
    for parent in &parents {
        tie(Draft::open(tx, parent)?, &mut draft)?;
    }
    if !parents.is_empty() {
        draft.settle();
    }
    draft.save()
}

pub(super) fn next_position(tx: &WriteTx, board: &BoardId, status: Status) -> Result<i64> {
    Ok((tx.last_position(board, status)?.unwrap_or(0) + POSITION_STEP).min(MAX_WHOLE))
}

/// A worker makes only children of its own card, on that card's board and in its workspace.
fn inherit(card: &mut Card, parents: &mut Vec<CardId>, own: Card) -> Result<()> {
    let (asked, inherited) = (&card.metadata.automation, own.metadata.automation);
    if parents.iter().any(|parent| *parent != own.id)
        || asked.board_id.as_ref().is_some_and(|board| *board != own.board)
        || (asked.workspace.is_some() && asked.workspace != inherited.workspace)
    {
        let refusal = "A worker may create only children of its own card, on that card's board and in its workspace.";
        return Err(Error::denied(Access::Write, refusal));
    }
    card.set_board(own.board);
    let automation = &mut card.metadata.automation;
    automation.workspace = inherited.workspace;
    automation.workspace_access = inherited.workspace_access;
    automation.created_by_card_id = Some(own.id.clone());
    *parents = vec![own.id];
    Ok(())
}

fn apply_board_defaults(tx: &WriteTx, card: &mut Card) -> Result<()> {
    let Some(board) = tx.board_of(card)? else { return Ok(()) };
    card.agent_id = card
        .agent_id
        .take()
        .or(board.orchestration.default_assignee.map(String::from));
    let automation = &mut card.metadata.automation;
    if automation.workspace.is_none() && !tx.is_worker() {
        automation.workspace = board.default_workspace;
        automation.workspace_access = board.default_workspace_access;
    }
    Ok(())
}

pub(super) fn insert(tx: &WriteTx, mut card: Card) -> Result<Card> {
    let now = tx.now();
    if card.status == Status::Running {
        card.started_at.get_or_insert(now);
    }
    card.completed_at = (card.status == Status::Done).then(|| card.completed_at.unwrap_or(now));
    card.created_by.get_or_insert_with(|| tx.grant().actor().clone());
    card.tally.events = 1;
    tx.insert_card(&mut card)?;
    tx.log_event(
        &card,
        &Event {
            to_status: Some(card.status),
            ..tx.new_event(&card, EventKind::Created)
        },
    )?;
    Ok(card)
}
