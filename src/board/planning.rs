//! Turning a vague card into work that can be done: spelling it out, or splitting it up.

use schemars::JsonSchema;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::create::create;
use super::dependencies::{check_tie, link_dependency, tie};
use super::draft::Draft;
use super::fields::CardFields;
use super::made::MOST_STEPS;
use super::outcomes::Completion;
use super::steps::drop_steps;
use crate::model::{Access, Card, CardId, Error, EventKind, Note, Result, Status, Text, Words, input};
use crate::store::WriteTx;

pub fn specify(tx: &WriteTx, id: &CardId, fields: CardFields) -> Result<Card> {
    let mut draft = Draft::open(tx, id)?;
    if !matches!(draft.card.status, Status::Triage | Status::Backlog | Status::Todo) {
        let (card, status) = (id.short(), draft.card.status);
        return Err(Error::refused(format!(
            "{card} is in {status}: only triage, backlog and todo cards can be specified."
        )));
    }
    if fields.status.is_some_and(|status| status != Status::Todo) {
        return Err(Error::invalid("status: a specified card always goes to todo"));
    }
    if tx.is_worker() && !matches!(fields.agent_id, input::Patch::Keep) {
        return Err(Error::denied(
            Access::Write,
            "A worker cannot give its card to another agent.",
        ));
    }
    draft.record(EventKind::Specified);
    let summary = fields.summary.clone();
    draft.edit(CardFields {
        status: Some(Status::Todo),
        ..fields
    })?;
    // Last, since the fields may replace the comments.
    draft.summarize(summary.as_ref())?;
    draft.save()
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Decomposition {
    /// 1 to 20 new cards, each of which waits for this one.
    pub children: Vec<Child>,
    #[serde(default, deserialize_with = "input::text")]
    pub summary: Option<Note>,
    /// Complete this card, so that its children can start. That is the default.
    pub complete_parent: Option<bool>,
}

#[derive(Clone, Debug, JsonSchema)]
pub struct Child {
    #[serde(flatten)]
    fields: CardFields,
    #[serde(flatten)]
    order: ChildOrder,
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
struct ChildOrder {
    /// The earlier children that must be done first, by their indexes from 0.
    #[serde(deserialize_with = "input::or_default")]
    after: Vec<usize>,
}

/// Serde's own flattening would not name the field that an error is in.
impl<'de> Deserialize<'de> for Child {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let given = Value::deserialize(deserializer)?;
        let read = || {
            Ok(Self {
                fields: input::params(&given)?,
                order: input::params(&given)?,
            })
        };
        read().map_err(|error: Error| D::Error::custom(error))
    }
}

#[derive(Clone, Debug)]
pub struct Decomposed {
    pub parent: Card,
    pub children: Vec<Card>,
}

pub fn decompose(tx: &WriteTx, id: &CardId, plan: Decomposition) -> Result<Decomposed> {
    if !(1..=MOST_STEPS).contains(&plan.children.len()) {
        return Err(Error::invalid(format!("children: takes 1 to {MOST_STEPS} cards")));
    }
    let Draft {
        card: parent,
        own_attempt,
        ..
    } = Draft::open(tx, id)?;
    drop_steps(tx, &parent)?;
    let mut later = tx.children(&parent)?;
    later.retain(|card| card.is_queued && own_attempt.is_some() && !parent.metadata.is_plan);
    let mut children = Vec::new();
    for (index, Child { fields, order }) in plan.children.into_iter().enumerate() {
        let child = create_child(tx, &parent, as_child(&parent, index + 1, fields)?)
            .and_then(|child| put_after(tx, child, &order.after, &children));
        children.push(child.map_err(|error| error.in_field(&format!("children[{index}]")))?.id);
    }
    for card in later {
        wait_for_parts(Draft::of(tx, tx.card(&card.id)?), &children)?;
    }
    // Read again, because each child added a link to it.
    let mut draft = Draft::open(tx, id)?;
    let created_card_ids = Words::new(children.iter().map(CardId::as_str))?;
    if plan.complete_parent == Some(false) {
        if matches!(draft.card.status, Status::Triage | Status::Backlog) {
            draft.move_to(Status::Todo)?;
        }
        draft.list_children(created_card_ids.into_vec())?;
        input::Patch::from(plan.summary).apply(&mut draft.card.metadata.automation.summary);
    } else {
        draft.complete(Completion {
            summary: plan.summary,
            created_card_ids,
            ..Completion::default()
        })?;
    }
    draft.record(EventKind::Decomposed);
    let parent = draft.save()?;
    Ok(Decomposed {
        parent,
        children: children.iter().map(|id| tx.card(id)).collect::<Result<_>>()?,
    })
}

/// An idempotency key may name a card that exists already, which then becomes a child.
fn create_child(tx: &WriteTx, parent: &Card, fields: CardFields) -> Result<Card> {
    let child = create(tx, fields)?;
    if tx.is_parent(parent, &child)? {
        Ok(child)
    } else {
        link_dependency(tx, &parent.id, &child.id)
    }
}

fn put_after(tx: &WriteTx, child: Card, after: &[usize], earlier: &[CardId]) -> Result<Card> {
    let mut child = Draft::of(tx, child);
    for &index in after {
        let sibling = earlier.get(index).filter(|sibling| **sibling != child.card.id);
        let sibling = sibling.ok_or_else(|| {
            Error::invalid(format!(
                "after: {index} is not the index of an earlier child. The first child is 0"
            ))
        })?;
        tie(Draft::of(tx, tx.card(sibling)?), &mut child)?;
        child.settle();
    }
    child.save()
}

/// A card that was queued behind some work waits for the parts that the work is split into, as far as it can.
fn wait_for_parts(mut later: Draft, parts: &[CardId]) -> Result<()> {
    for part in parts {
        let part = later.tx.card(part)?;
        if check_tie(&part, &later, false).is_ok() {
            tie(Draft::of(later.tx, part), &mut later)?;
        }
    }
    later.save().map(drop)
}

fn as_child(parent: &Card, number: usize, mut fields: CardFields) -> Result<CardFields> {
    if parent.metadata.is_plan {
        fields.priority.get_or_insert(parent.priority);
        if fields.agent_id.is_keep() {
            fields.agent_id = parent.worker().and_then(Text::cut).into();
        }
    }
    let inherited = &parent.metadata.automation;
    // A key that would be too long is left out: cutting it would give every child the same one.
    let key = inherited
        .idempotency_key
        .as_ref()
        .and_then(|key| format!("{key}:child:{number}").parse().ok());
    Ok(CardFields {
        parents: Some(Words::new([parent.id.as_str()])?),
        created_by_card_id: Some(parent.id.clone()),
        board_id: fields.board_id.or_else(|| inherited.board_id.clone()),
        tenant: fields
            .tenant
            .or_else(|| inherited.tenant.as_deref().and_then(Text::cut)),
        idempotency_key: fields.idempotency_key.or(key),
        ..fields
    })
}
