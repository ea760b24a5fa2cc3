//! A card being changed. Opening one applies the guards; saving it applies what follows from the change, and logs it.

use super::changes;
use crate::auth::Role;
use crate::model::{
    Access, Card, CardId, Comment, DiagnosticKind, Entry, Error, Event, EventKind, ExecutionStatus, LogLevel, Note,
    Notification, NotificationKind, Placement, Result, Status, Text, WorkerLog, new_id, shorten,
};
use crate::store::WriteTx;

const NOTIFICATION_LENGTH: usize = 240;

pub struct Draft<'a> {
    pub(super) tx: &'a WriteTx<'a>,
    pub(super) before: Card,
    pub card: Card,
    /// Events that comparing the two cards would not show.
    pub(super) recorded: Vec<EventKind>,
    /// Why the card moved, for its `moved` event.
    pub(super) explanation: Option<String>,
}

impl<'a> Draft<'a> {
    /// An agent may open a claimed card only as the claim's owner or with its key.
    pub fn open(tx: &'a WriteTx<'a>, id: &CardId) -> Result<Self> {
        let draft = Self::open_to_recover(tx, id)?;
        if let (Role::Agent { id: agent, key }, Some(claim)) = (tx.grant().role(), &draft.card.metadata.claim)
            && *agent != claim.owner_id
            && !key.map_or(Ok(false), |key| tx.key_proves_claim(&draft.card, &key))?
        {
            let (card, owner) = (id.short(), &claim.owner_id);
            return Err(Error::refused(format!(
                "{card} is claimed by {owner}. Pass its claim key as `token`."
            )));
        }
        Ok(draft)
    }

    /// Without the claim guard, for the operations that exist to get a card back from its owner.
    pub(super) fn open_to_recover(tx: &'a WriteTx<'a>, id: &CardId) -> Result<Self> {
        let card = tx.card(id)?;
        if tx.is_others(&card) {
            return Err(Error::denied(Access::Write, "A worker may change only its own card."));
        }
        Ok(Self::of(tx, card))
    }

    /// With no guard, for a card that our own rules chose and that was read in this transaction.
    pub fn of(tx: &'a WriteTx<'a>, card: Card) -> Self {
        Self {
            tx,
            before: card.clone(),
            card,
            recorded: Vec::new(),
            explanation: None,
        }
    }

    /// Moves the card because someone asked for that column, unless a hold forbids it.
    pub fn move_to(&mut self, status: Status) -> Result<()> {
        self.card.check_holds(status, self.tx.now())?;
        if *self.tx.grant().role() == Role::Operator {
            let stays_forced = status == self.card.status && self.card.placement == Some(Placement::Forced);
            if !stays_forced {
                self.card.placement = (status == Status::Backlog).then_some(Placement::Parked);
            }
        }
        self.card.status = status;
        Ok(())
    }

    /// Puts a waiting card where its parents and schedule say.
    pub fn settle(&mut self) {
        self.card.status = self.card.settled_status(self.tx.now());
    }

    /// Adds a new entry and returns its id. A full list refuses it: nothing is ever dropped to make room.
    pub fn add<E: Entry>(&mut self, mut entry: E) -> Result<String> {
        entry.stamp(self.tx.now());
        self.append_within_limit(&entry)?;
        Ok(entry.id().to_owned())
    }

    pub(super) fn append_within_limit<E: Entry>(&mut self, entry: &E) -> Result<()> {
        if self.card.tally.of(E::LIST) >= E::LIST.limit() {
            let (card, limit, list) = (self.card.id.short(), E::LIST.limit(), E::LIST);
            return Err(Error::refused(format!(
                "{card} is full: a card takes at most {limit} {list}."
            )));
        }
        self.append(entry)
    }

    pub(super) fn append<E: Entry>(&mut self, entry: &E) -> Result<()> {
        self.recorded.push(E::ADDED);
        self.tx.append_entry(&mut self.card, entry)
    }

    pub(super) fn comment_by_actor(&self, body: Note) -> Comment {
        Comment {
            author: Some(self.tx.grant().actor().clone()),
            ..body.into()
        }
    }

    /// Says why the card moved, in its `moved` event and in a comment.
    /// It and [`Self::log`] pass over a list's limit, so that a full card can still be closed.
    pub fn note(&mut self, text: &str) -> Result<()> {
        self.explain(text);
        let Some(body) = Note::cut(text) else { return Ok(()) };
        let mut comment = self.comment_by_actor(body);
        comment.stamp(self.tx.now());
        self.append(&comment)
    }

    /// Says why the card moved, in its `moved` event alone.
    pub fn explain(&mut self, text: &str) {
        self.explanation = Note::cut(text).map(String::from);
    }

    /// Adds a line of our own to the worker log.
    pub fn log(&mut self, level: LogLevel, message: &str) -> Result<()> {
        let Some(message) = Text::cut(message) else {
            return Ok(());
        };
        let (session_key, run_id) = (
            self.card.session().and_then(Text::cut),
            self.card.run().and_then(Text::cut),
        );
        self.append(&WorkerLog {
            id: new_id(),
            level,
            message,
            created_at: self.tx.now(),
            session_key,
            run_id,
        })
    }

    pub fn notify(&mut self, kind: NotificationKind, message: &str) -> Result<()> {
        self.notify_about(kind, message, None, None)
    }

    /// A `session` or `run` that is given stands in for the card's own.
    pub(super) fn notify_about(
        &mut self,
        kind: NotificationKind,
        message: &str,
        session: Option<&str>,
        run: Option<&str>,
    ) -> Result<()> {
        let id = match (kind, &self.card.metadata.stale) {
            (NotificationKind::Stale, Some(stale)) => stale.notification_id(&self.card.id),
            _ => new_id(),
        };
        let notification = Notification {
            id,
            kind,
            card_id: Some(self.card.id.clone()),
            created_at: self.tx.now(),
            sequence: Some(self.tx.next_notification_sequence()?),
            message: shorten(message, NOTIFICATION_LENGTH).into_owned(),
            session_key: session.or(self.card.session()).map(str::to_owned),
            run_id: run.or(self.card.run()).map(str::to_owned),
        };
        self.tx.insert_notification(&mut self.card, &notification)
    }

    /// Logs an event that the change itself would not show.
    pub fn record(&mut self, kind: EventKind) {
        self.recorded.push(kind);
    }

    pub(super) fn clear_findings(&mut self, kinds: &[DiagnosticKind]) {
        self.card
            .metadata
            .diagnostics
            .retain(|finding| !kinds.contains(&finding.kind));
    }

    /// Stores the change with its events. If nothing changed, nothing is written.
    pub fn save(mut self) -> Result<Card> {
        self.confine_worker()?;
        self.require_review();
        self.follow_status();
        self.mirror_execution()?;
        self.notify_of_changes()?;
        if self.card == self.before && self.recorded.is_empty() {
            return Ok(self.card);
        }
        self.card.updated_at = self.tx.now().max(self.before.updated_at.saturating_add(1));
        let mut events = changes::events(&self);
        if matches!(
            events[..],
            [Event {
                kind: EventKind::Heartbeat,
                ..
            }]
        ) && self.tx.extend_heartbeat(&self.card)?
        {
            events.clear();
        }
        self.store(&events)
    }

    pub(super) fn store(mut self, events: &[Event]) -> Result<Card> {
        self.card.tally.events += events.len() as u32;
        self.tx.update_card(&self.before, &self.card)?;
        events
            .iter()
            .try_for_each(|event| self.tx.log_event(&self.card, event))?;
        let is_done = |card: &Card| card.status == Status::Done;
        if self.card.tally.children > 0 && is_done(&self.card) != is_done(&self.before) {
            self.tx.recount_open_parents(&self.card)?;
        }
        Ok(self.card)
    }

    fn confine_worker(&self) -> Result<()> {
        let (before, card) = (&self.before, &self.card);
        let relocated = before.board != card.board
            || before.agent_id != card.agent_id
            || before.metadata.automation.workspace != card.metadata.automation.workspace;
        if self.tx.is_worker() && relocated {
            return Err(Error::denied(
                Access::Write,
                "A worker may not change its card's board, agent or workspace.",
            ));
        }
        Ok(())
    }

    /// Whether an agent is acting, and its work needs a person's approval.
    pub(super) fn needs_review(&self) -> bool {
        let grant = self.tx.grant();
        let Role::Agent { id, .. } = grant.role() else {
            return false;
        };
        let owner = self.before.metadata.claim.as_ref().map(|claim| &claim.owner_id);
        [Some(id), owner]
            .into_iter()
            .flatten()
            .any(|agent| grant.agent_rules(agent).require_review)
    }

    fn require_review(&mut self) {
        if self.card.status == Status::Done && self.before.status != Status::Done && self.needs_review() {
            self.card.status = Status::Review;
        }
    }

    fn follow_status(&mut self) {
        let (before, card, now) = (&self.before, &mut self.card, self.tx.now());
        if card.status == before.status {
            return;
        }
        card.status_changed_at = Some(now);
        card.completed_at = (card.status == Status::Done).then(|| card.completed_at.unwrap_or(now));
        if card.status == Status::Running {
            card.started_at.get_or_insert(now);
        } else {
            // A claim left behind would let its worker finish a card that has moved on.
            card.metadata.claim = None;
        }
        card.placement.take_if(|placement| match placement {
            Placement::Forced => false,
            Placement::Parked => card.status != Status::Backlog,
            Placement::Orphaned => true,
        });
        let reported_at = before.metadata.lifecycle_status_source_updated_at;
        card.metadata
            .lifecycle_status_source_updated_at
            .take_if(|time| Some(*time) == reported_at);
    }

    /// Subscribers hear of every finish, failed run and stale session, by whatever route it came.
    fn notify_of_changes(&mut self) -> Result<()> {
        let (before, card) = (&self.before, &self.card);
        let unannounced = card.status != before.status && card.tally.notifications == before.tally.notifications;
        let run_failed = card.execution != before.execution
            && card
                .execution
                .as_ref()
                .is_some_and(|execution| execution.status == ExecutionStatus::Blocked);
        let outcome = match card.status {
            Status::Done if unannounced => Some((NotificationKind::Completed, "Moved to done.")),
            Status::Blocked if unannounced && run_failed => Some((NotificationKind::Failed, "The run failed.")),
            _ => None,
        };
        if let Some((kind, stock)) = outcome {
            let explanation = self.explanation.clone();
            self.notify(kind, explanation.as_deref().unwrap_or(stock))?;
        }
        match changes::newly_stale(&self.before, &self.card).cloned() {
            Some(stale) => self.notify(NotificationKind::Stale, &stale.reason),
            None => Ok(()),
        }
    }
}
