//! Editing, moving and archiving cards, one or many at a time.

use schemars::JsonSchema;
use serde::Deserialize;

use super::draft::Draft;
use super::fields::{CardFields, replace};
use crate::model::input::{self, Patch, Whole};
use crate::model::{Card, CardId, Error, Result, Status};
use crate::store::WriteTx;

const MOST_IN_BULK: usize = 1000;

/// A card, and optionally the revision of it that the caller means to change.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Target {
    /// The card's whole id.
    pub id: CardId,
    /// Refuse with a conflict unless this is still the card's `updatedAt`.
    // JavaScript sends NaN as `null`, which must not switch the check off.
    #[serde(default, deserialize_with = "input::not_null")]
    pub expected_updated_at: Option<Whole<0>>,
}

impl From<CardId> for Target {
    fn from(id: CardId) -> Self {
        Self {
            id,
            expected_updated_at: None,
        }
    }
}

impl From<&Card> for Target {
    /// The card, whatever its revision is by then.
    fn from(card: &Card) -> Self {
        card.id.clone().into()
    }
}

impl Target {
    pub(super) fn open<'a>(&self, tx: &'a WriteTx<'a>) -> Result<Draft<'a>> {
        let draft = Draft::open(tx, &self.id)?;
        if self
            .expected_updated_at
            .is_some_and(|expected| expected.get() != draft.card.updated_at)
        {
            return Err(Error::Conflict(self.id.to_string()));
        }
        Ok(draft)
    }
}

pub fn update(tx: &WriteTx, target: &Target, fields: CardFields) -> Result<Card> {
    let mut draft = target.open(tx)?;
    draft.edit(fields)?;
    draft.save()
}

/// As [`update`], and the card then goes where its new start time puts it.
pub(crate) fn update_and_reschedule(tx: &WriteTx, target: &Target, fields: CardFields) -> Result<Card> {
    let mut draft = target.open(tx)?;
    let start_time = fields.scheduled_at.clone();
    draft.edit(fields)?;
    // With no time, `scheduled` would hold the card for good.
    if start_time == Patch::Clear && draft.card.status == Status::Scheduled {
        draft.move_to(Status::Todo)?;
        // Nobody chose that column, so a queued card stays queued.
        draft.card.metadata.queued = draft.before.metadata.queued;
    }
    if !start_time.is_keep() {
        draft.settle();
    }
    draft.save()
}

impl Draft<'_> {
    pub(super) fn edit(&mut self, fields: CardFields) -> Result<()> {
        fields.apply(&mut self.card, self.tx.grant())?;
        self.take_client_report(&fields)?;
        if let Some(metadata) = fields.metadata {
            metadata.apply(self)?;
        }
        fields.status.map_or(Ok(()), |status| self.move_to(status))
    }

    fn set_archived(&mut self, archived: bool) {
        let archived_at = &mut self.card.metadata.archived_at;
        *archived_at = archived.then(|| archived_at.unwrap_or(self.tx.now()));
    }
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Move {
    #[serde(deserialize_with = "input::optional")]
    pub status: Option<Status>,
    /// Lower comes first in its column.
    pub position: Option<Whole<0>>,
}

impl From<Status> for Move {
    fn from(status: Status) -> Self {
        Self {
            status: Some(status),
            position: None,
        }
    }
}

pub fn move_card(tx: &WriteTx, target: &Target, to: Move) -> Result<Card> {
    let mut draft = target.open(tx)?;
    replace(&mut draft.card.position, &to.position);
    to.status.map_or(Ok(()), |status| draft.move_to(status))?;
    draft.save()
}

pub fn archive(tx: &WriteTx, target: &Target, archived: bool) -> Result<Card> {
    let mut draft = target.open(tx)?;
    draft.set_archived(archived);
    draft.save()
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
pub struct Bulk {
    pub ids: Vec<CardId>,
    pub patch: Option<CardFields>,
    pub archived: Option<bool>,
}

/// Changes every card or none, and returns them in the order given.
pub fn bulk(tx: &WriteTx, Bulk { ids, patch, archived }: Bulk) -> Result<Vec<Card>> {
    if !(1..=MOST_IN_BULK).contains(&ids.len()) {
        return Err(Error::invalid(format!("ids: takes 1 to {MOST_IN_BULK} card ids")));
    }
    let change = |id| {
        let mut draft = Draft::open(tx, id)?;
        draft.edit(patch.clone().unwrap_or_default())?;
        if let Some(archived) = archived {
            draft.set_archived(archived);
        }
        draft.save()
    };
    ids.iter().map(change).collect()
}
