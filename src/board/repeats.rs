//! Repeating cards: making the next one, passing over a time, and ending the series.

use super::create::{insert, next_position};
use super::draft::Draft;
use super::lineage::pass_on_followers;
use super::made::unfinished_steps;
use super::queue::announce;
use crate::model::{Announcement, Attachment, Automation, Card, CardId, List, Queued, Repeat, Result, Status, Title};
use crate::store::{Tx, WriteTx};

impl Draft<'_> {
    /// Once a repeating card waits no longer, a fresh card waits for the next time.
    pub(super) fn hand_on_repeat(&mut self) -> Result<()> {
        let (tx, card) = (self.tx, &mut self.card);
        let has_left = !card.status.is_waiting() && !card.is_archived();
        let Some(mut repeat) = card.metadata.repeat.take_if(|_| has_left) else {
            return Ok(());
        };
        let (own, now) = (&card.metadata.automation, tx.now());
        let Some((time, title)) = repeat
            .advance(own.scheduled_at.unwrap_or(now), now)
            .zip(Title::cut(&card.title))
        else {
            return Ok(());
        };
        let mut next = Card {
            notes: card.notes.clone(),
            status: Status::Scheduled,
            priority: card.priority,
            labels: card.labels.clone(),
            position: next_position(tx, &card.board, Status::Scheduled)?,
            agent_id: card.agent_id.clone(),
            source_url: card.source_url.clone(),
            created_by: card.created_by.clone(),
            board: card.board.clone(),
            ..Card::new(CardId::random(), title, now)
        };
        let metadata = &mut next.metadata;
        metadata.automation = Automation {
            board_id: own.board_id.clone(),
            tenant: own.tenant.clone(),
            skills: own.skills.clone(),
            workspace: own.workspace.clone(),
            workspace_access: own.workspace_access,
            max_runtime_seconds: own.max_runtime_seconds,
            max_retries: own.max_retries,
            scheduled_at: Some(time),
            ..Automation::default()
        };
        metadata.template_id = card.metadata.template_id;
        (metadata.is_plan, metadata.needs_review) = (card.metadata.is_plan, card.metadata.is_plan);
        metadata.queued = Some(Queued {
            at: now,
            goes_on: false,
        });
        metadata.repeat = Some(Box::new(Repeat {
            last: Some(card.id.clone()),
            first: repeat.first.take().or_else(|| Some(card.id.clone())),
            ..*repeat
        }));
        let mut next = Draft::of(tx, insert(tx, next)?);
        pass_on_followers(tx, card, &next.card)?;
        for file in tx.newest::<Attachment>(card, List::Attachments.limit())? {
            let id = next.add(Attachment {
                card_id: next.card.id.clone(),
                ..file.clone()
            })?;
            tx.copy_attachment_content(&next.card, &id, &file.id)?;
        }
        next.save().map(drop)
    }

    /// A repeat whose time has come while the card before it is unfinished waits for its next time.
    pub(super) fn skip_time_if_behind(&mut self) -> Result<()> {
        let (card, now) = (&mut self.card, self.tx.now());
        let due = card
            .metadata
            .automation
            .scheduled_at
            .filter(|time| *time <= now && card.status == Status::Scheduled);
        if let Some(due) = due
            && unfinished_before(self.tx, card)?.is_some()
            && let Some(repeat) = &mut card.metadata.repeat
        {
            card.metadata.automation.scheduled_at = repeat.advance(due, now);
        }
        Ok(())
    }
}

/// What keeps a repeating card from starting: its last card, or a step if that was a plan.
pub(crate) fn unfinished_before(tx: &Tx, card: &Card) -> Result<Option<Card>> {
    let last = card.metadata.repeat.as_ref().and_then(|repeat| repeat.last.as_ref());
    Ok(
        match last
            .map(|id| tx.find_card(id))
            .transpose()?
            .flatten()
            .filter(|last| !last.is_archived())
        {
            // The step that has got furthest is the one that the others wait for. Nobody waits for a parked one.
            Some(last) if last.status == Status::Done => unfinished_steps(tx, &last)?
                .into_iter()
                .filter(|step| step.status != Status::Backlog)
                .max_by_key(|step| step.status),
            last => last,
        },
    )
}

/// Ends the repeat of a card whose author may no longer write on its board.
pub(crate) fn end_repeat(tx: &WriteTx, id: &CardId) -> Result<()> {
    let Some(card) = tx.find_card(id)? else { return Ok(()) };
    let Some(author) = card
        .metadata
        .repeat
        .as_ref()
        .map(|repeat| repeat.author.actor.name.clone())
    else {
        return Ok(());
    };
    let mut draft = Draft::of(tx, card);
    draft.park();
    announce(tx, draft.save()?, &Announcement::RepeatEnded { author })
}
