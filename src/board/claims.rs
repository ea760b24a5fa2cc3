//! Taking a card, keeping it, and letting it go.

use schemars::JsonSchema;
use serde::Deserialize;

use super::draft::Draft;
use crate::auth::Role;
use crate::model::input::{self, MAX_WHOLE, Whole};
use crate::model::{
    Card, CardId, Claim, ClaimKey, DiagnosticKind, Error, Note, Placement, Redacted, Result, SECOND, Status, Text,
};
use crate::store::WriteTx;

pub(super) const DEFAULT_CLAIM_SECONDS: i64 = 30 * 60;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ClaimRequest {
    /// Required, except from an agent, which claims for itself.
    #[serde(deserialize_with = "input::text")]
    pub owner_id: Option<Text<120>>,
    /// How long the claim lasts after each heartbeat. The default is 30 minutes.
    pub ttl_seconds: Option<Whole<1>>,
    /// A key of the caller's choosing, in place of a generated one. It never works as a bearer.
    #[serde(deserialize_with = "input::word")]
    pub token: Option<ClaimKey>,
}

/// The only operation whose result holds a key.
pub fn claim(tx: &WriteTx, id: &CardId, request: ClaimRequest) -> Result<(Card, ClaimKey)> {
    let owner = match (tx.grant().role(), &request.owner_id) {
        (Role::Agent { id, .. }, _) => id.as_str(),
        (_, Some(owner)) => owner,
        (_, None) => return Err(Error::invalid("ownerId is required")),
    };
    let mut draft = Draft::open_to_recover(tx, id)?;
    let key = draft.claim(
        owner,
        request.ttl_seconds.map_or(DEFAULT_CLAIM_SECONDS, Whole::get),
        request.token,
    )?;
    Ok((draft.save()?, key))
}

impl Draft<'_> {
    /// Settles the card and claims it for `owner`, with a generated key unless one is `chosen`.
    pub(super) fn claim(&mut self, owner: &str, seconds: i64, chosen: Option<ClaimKey>) -> Result<ClaimKey> {
        self.settle();
        self.check_claimable(owner)?;
        let now = self.tx.now();
        if self.card.metadata.claim.is_some() {
            self.withdraw("The claim expired, and the card was claimed again.")?;
        }
        self.card.metadata.claim = Some(Claim {
            owner_id: owner.to_owned(),
            token: Redacted,
            claimed_at: now,
            last_heartbeat_at: now,
            expires_at: Some(now.saturating_add(seconds.saturating_mul(SECOND)).min(MAX_WHOLE)),
            supervised: false,
        });
        if self.card.status.is_startable() {
            self.card.status = Status::Running;
        }
        self.mark_for_review(owner);
        self.clear_findings(&[DiagnosticKind::StrandedReady]);
        let generated = chosen.is_none();
        let key = chosen.map_or_else(ClaimKey::generate, Ok)?;
        self.tx.set_claim_key(&self.card, &key.hash(), generated)?;
        Ok(key)
    }

    fn check_claimable(&self, owner: &str) -> Result<()> {
        let (card, now) = (&self.card, self.tx.now());
        let refuse = |why: &str| Err(Error::refused(format!("{} cannot be claimed: {why}.", card.id.short())));
        if card.is_archived() {
            return refuse("it is archived");
        }
        if let Some(claim) = card.live_claim(now) {
            return refuse(&format!("{} has it", claim.owner_id));
        }
        let parked = card.placement == Some(Placement::Parked);
        let waits_for_time = card.metadata.automation.scheduled_at.is_some_and(|time| time > now);
        match card.status {
            Status::Done => return refuse("it is done"),
            Status::Ready => {}
            status if status == Status::Scheduled || (parked && waits_for_time) => return refuse("it is scheduled"),
            _ if card.tally.open_parents > 0 => return refuse("it waits for a parent that is not done"),
            status if card.tally.parents > 0 && !parked => return refuse(&format!("it is in {status}, not ready")),
            _ => {}
        }
        if card.retries_are_spent() {
            return refuse("its retries are spent. Reassign it to give it more");
        }
        let slots = self.tx.grant().agent_rules(owner).slots;
        let its_own = self
            .before
            .slot()
            .is_some_and(|(holder, until)| holder == owner && until > now);
        let full = slots.saturating_add(its_own.into());
        if self.tx.filled_slots(owner, full)? >= full {
            return refuse(&format!("{owner} is busy with as many cards as it may run"));
        }
        Ok(())
    }

    /// A key that is shown must be right. Without one, the caller must be, or name, the claim's owner.
    fn check_holder(&self, claim: &Claim, key: Option<&ClaimKey>, owner: Option<&str>) -> Result<()> {
        let (key, owner) = match self.tx.grant().role() {
            Role::Agent { id, key: shown } => (key.map(ClaimKey::hash).or(*shown), Some(id.as_str())),
            Role::Operator | Role::System => (key.map(ClaimKey::hash), owner),
        };
        let problem = match (key, owner) {
            (Some(key), _) if self.tx.key_proves_claim(&self.card, &key)? => return Ok(()),
            (Some(_), _) => "that is not its claim key",
            (None, Some(owner)) if owner == claim.owner_id => return Ok(()),
            (None, _) => "pass its claim key as `token`, or its owner as `ownerId`",
        };
        Err(Error::refused(format!(
            "{} is claimed by {}: {problem}.",
            self.card.id.short(),
            claim.owner_id
        )))
    }
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Heartbeat {
    /// The claim key.
    #[serde(deserialize_with = "input::word")]
    pub token: Option<ClaimKey>,
    #[serde(deserialize_with = "input::text")]
    pub owner_id: Option<Text<120>>,
    /// How the work is going. It becomes a comment.
    #[serde(deserialize_with = "input::text")]
    pub note: Option<Text<400>>,
}

pub fn heartbeat(tx: &WriteTx, id: &CardId, beat: Heartbeat) -> Result<Card> {
    let mut draft = Draft::open(tx, id)?;
    let Some(mut claim) = draft.card.metadata.claim.clone() else {
        return Err(Error::refused(format!("{} is not claimed.", id.short())));
    };
    draft.check_holder(&claim, beat.token.as_ref(), beat.owner_id.as_deref())?;
    claim.renew(tx.now());
    draft.card.metadata.claim = Some(claim);
    draft.clear_findings(&[DiagnosticKind::RunningWithoutHeartbeat]);
    if let Some(note) = beat.note.as_deref().and_then(Note::cut) {
        draft.add(draft.comment_by_actor(note))?;
    }
    draft.save()
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Release {
    /// The claim key.
    #[serde(deserialize_with = "input::word")]
    pub token: Option<ClaimKey>,
    #[serde(deserialize_with = "input::text")]
    pub owner_id: Option<Text<120>>,
    /// Where the card goes. Left out, a running card goes back to `ready`.
    #[serde(deserialize_with = "input::optional")]
    pub status: Option<Status>,
}

pub fn release(tx: &WriteTx, id: &CardId, release: Release) -> Result<Card> {
    let mut draft = Draft::open(tx, id)?;
    let claim = draft.card.metadata.claim.clone();
    if let Some(claim) = &claim {
        draft.check_holder(claim, release.token.as_ref(), release.owner_id.as_deref())?;
    }
    if draft.own_attempt.is_some() {
        draft.move_to(
            release
                .status
                .filter(|&status| status != Status::Running)
                .unwrap_or(Status::Ready),
        )?;
        return draft.save();
    }
    draft.card.metadata.claim = None;
    match release.status {
        Some(status) => draft.move_to(status)?,
        None if claim.is_some() && draft.card.status == Status::Running => draft.card.status = Status::Ready,
        None => {}
    }
    draft.save()
}
