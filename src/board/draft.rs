//! A card being changed. Opening one applies the guards; saving it applies what follows from the change, and logs it.

use super::changes::{self, Change};
use super::consequences::{end_what_waits, follow_status};
use crate::auth::Role;
use crate::model::{
    Access, Actor, Attempt, Card, CardId, Comment, DiagnosticKind, Ending, Entry, Error, Event, EventKind, List,
    LogLevel, Note, Notification, NotificationKind, Placement, Result, Status, Text, Verdict, WorkerLog, new_id,
    shorten,
};
use crate::store::WriteTx;

const NOTIFICATION_LENGTH: usize = 240;

pub(super) struct Draft<'a> {
    pub tx: &'a WriteTx<'a>,
    pub before: Card,
    pub card: Card,
    /// Events that comparing the two cards would not show.
    pub recorded: Vec<EventKind>,
    /// Why the card moved, for its `moved` event.
    explanation: Option<String>,
    /// How the work ended, if this change ends it.
    pub ending: Option<Ending>,
    /// Whom the events name, if that is not whoever writes.
    pub on_behalf_of: Option<Actor>,
    /// If a worker that we launched is writing, the id of its attempt.
    pub own_attempt: Option<String>,
    /// This change is an approval, or the end of its landing.
    pub is_approved: bool,
    /// The latest attempt as the card's list of attempts has it.
    listed_attempt: Option<Attempt>,
}

impl<'a> Draft<'a> {
    /// An agent may open a claimed card only as the claim's owner or with its key.
    pub(super) fn open(tx: &'a WriteTx<'a>, id: &CardId) -> Result<Self> {
        let mut draft = Self::open_to_recover(tx, id)?;
        if let (Role::Agent { id: agent, key }, Some(claim)) = (tx.grant().role(), &draft.card.metadata.claim)
            && *agent != claim.owner_id
            && !key.map_or(Ok(false), |key| tx.key_proves_claim(&draft.card, &key))?
        {
            let (card, owner) = (id.short(), &claim.owner_id);
            return Err(Error::refused(format!(
                "{card} is claimed by {owner}. Pass its claim key as `token`."
            )));
        }
        let is_supervised = draft.card.metadata.claim.as_ref().is_some_and(|claim| claim.supervised);
        if is_supervised && matches!(tx.grant().role(), Role::Agent { .. }) {
            draft.own_attempt = tx.open_attempt(id)?.map(|open| open.id);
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
    pub(super) fn of(tx: &'a WriteTx<'a>, card: Card) -> Self {
        Self {
            tx,
            before: card.clone(),
            listed_attempt: card.attempt.clone(),
            card,
            recorded: Vec::new(),
            explanation: None,
            ending: None,
            on_behalf_of: None,
            own_attempt: None,
            is_approved: false,
        }
    }

    /// Moves the card because someone asked for that column, unless a hold forbids it.
    pub(super) fn move_to(&mut self, status: Status) -> Result<()> {
        self.ask_for(status)?;
        if self.own_attempt.is_none() || status == Status::Running {
            self.card.status = status;
            return Ok(());
        }
        let ending = match status {
            Status::Done => Ending::Completed,
            Status::Review => Ending::Submitted,
            _ => Ending::Released,
        };
        self.conclude(Verdict {
            ending,
            column: status,
            words: None,
        })
    }

    /// Refuses a column that a hold forbids, and notes that a person chose it.
    pub(super) fn ask_for(&mut self, status: Status) -> Result<()> {
        // A hold that came while our worker ran must not lose its report. Settling the attempt applies it.
        if self.own_attempt.is_none() {
            self.card.check_holds(status, self.tx.now())?;
        }
        if status.is_waiting() && status != Status::Ready && status != self.card.status {
            self.card.metadata.queued = None;
        }
        if *self.tx.grant().role() == Role::Operator {
            let stays_forced = status == self.card.status && self.card.placement == Some(Placement::Forced);
            if !stays_forced {
                self.card.placement = (status == Status::Backlog).then_some(Placement::Parked);
            }
        }
        Ok(())
    }

    /// Puts a waiting card where its parents and schedule say.
    pub(super) fn settle(&mut self) {
        self.card.status = self.card.settled_status(self.tx.now());
    }

    /// Adds a new entry and returns its id. A full list refuses it: nothing is ever dropped to make room.
    pub(super) fn add<E: Entry>(&mut self, mut entry: E) -> Result<String> {
        entry.stamp(self.tx.now());
        self.append_within_limit(&entry)?;
        Ok(entry.id().to_owned())
    }

    pub(super) fn append_within_limit<E: Entry>(&mut self, entry: &E) -> Result<()> {
        self.check_room(E::LIST)?;
        self.append(entry)
    }

    pub(super) fn check_room(&self, list: List) -> Result<()> {
        let (card, limit) = (self.card.id.short(), list.limit());
        if self.card.tally.of(list) >= limit {
            return Err(Error::refused(format!(
                "{card} is full: a card takes at most {limit} {list}."
            )));
        }
        Ok(())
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
    pub(super) fn note(&mut self, text: &str) -> Result<()> {
        self.explain(text);
        self.comment(text)
    }

    /// Adds a comment by whoever writes, unless `text` is blank.
    pub(super) fn comment(&mut self, text: &str) -> Result<()> {
        let Some(body) = Note::cut(text) else { return Ok(()) };
        let mut comment = self.comment_by_actor(body);
        comment.stamp(self.tx.now());
        self.append(&comment)
    }

    /// Says why the card moved, in its `moved` event alone.
    pub(super) fn explain(&mut self, text: &str) {
        self.explanation = Note::cut(text).map(String::from);
    }

    /// Adds a line of our own to the worker log.
    pub(super) fn log(&mut self, level: LogLevel, message: &str) -> Result<()> {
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

    pub(super) fn notify(&mut self, kind: NotificationKind, message: &str) -> Result<()> {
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
    pub(super) fn record(&mut self, kind: EventKind) {
        self.recorded.push(kind);
    }

    pub(super) fn clear_findings(&mut self, kinds: &[DiagnosticKind]) {
        self.card
            .metadata
            .diagnostics
            .retain(|finding| !kinds.contains(&finding.kind));
    }

    /// Stores the change with its events. If nothing changed, nothing is written.
    pub(super) fn save(mut self) -> Result<Card> {
        self.confine_worker()?;
        self.require_review();
        follow_status(&self.before, &mut self.card, self.tx.now());
        self.hand_on_repeat()?;
        end_what_waits(&self.before, &mut self.card);
        self.list_attempt()?;
        if self.card.run() != self.before.run() && self.card.attempt == self.before.attempt {
            self.record(EventKind::ExecutionUpdated);
        }
        self.notify_of_changes()?;
        if self.card == self.before && self.recorded.is_empty() {
            return Ok(self.card);
        }
        self.card.updated_at = self.tx.now().max(self.before.updated_at.saturating_add(1));
        let mut events = self.events();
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
        self.park_steps_if_unapproved()?;
        self.store(&events)
    }

    fn events(&self) -> Vec<Event> {
        let change = Change {
            before: &self.before,
            card: &self.card,
            recorded: &self.recorded,
            explanation: self.explanation.as_deref(),
            ending: self.ending,
        };
        change.events(|kind| {
            let event = self.tx.new_event(&self.card, kind);
            Event {
                // A change that ends an attempt still belongs to that attempt.
                run_id: event.run_id.or_else(|| self.before.run().map(str::to_owned)),
                actor: self.on_behalf_of.clone().or(event.actor),
                ..event
            }
        })
    }

    /// Writes the latest attempt to the card's list of attempts, if it has changed.
    pub(super) fn list_attempt(&mut self) -> Result<()> {
        if self.card.attempt == self.listed_attempt {
            return Ok(());
        }
        let Some(mut attempt) = self.card.attempt.clone() else {
            self.listed_attempt = None;
            self.record(EventKind::ExecutionUpdated);
            return Ok(());
        };
        let listed: Option<Attempt> = self.tx.entry(&self.card, &attempt.id)?;
        if let Some(ending) = attempt
            .ending
            .filter(|_| listed.as_ref().is_none_or(|old| old.ending != attempt.ending))
        {
            self.count(ending);
        }
        self.listed_attempt = self.card.attempt.clone();
        let Some(listed) = listed else {
            return self.append_within_limit(&attempt);
        };
        let is_news = (listed.ending, listed.is_open()) != (attempt.ending, attempt.is_open());
        self.record(if is_news {
            EventKind::AttemptUpdated
        } else {
            EventKind::ExecutionUpdated
        });
        // A client's later report may leave these out, and the history should not lose them for that.
        attempt.started_at = listed.started_at;
        attempt.engine = attempt.engine.or(listed.engine);
        attempt.model = attempt.model.or(listed.model);
        attempt.session_key = attempt.session_key.or(listed.session_key);
        self.tx.replace_entry(&mut self.card, &attempt)
    }

    /// Counts failures in a row. One write counts one failure, however many ways it says so.
    pub(super) fn count(&mut self, ending: Ending) {
        if ending.is_failure() {
            self.card.metadata.failure_count = self.before.metadata.failure_count.saturating_add(1);
        } else if ending.is_success() {
            self.card.metadata.failure_count = 0;
        }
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
            || before.priority < card.priority
            || before.agent_id != card.agent_id
            || before.metadata.automation.workspace != card.metadata.automation.workspace;
        if self.tx.is_worker() && relocated {
            return Err(Error::denied(
                Access::Write,
                "A worker may not change its card's board, agent or workspace, or raise its priority.",
            ));
        }
        Ok(())
    }

    /// Marks the card if `agent`'s work needs a person's approval. The mark is never taken off.
    pub(super) fn mark_for_review(&mut self, agent: &str) {
        self.card.metadata.needs_review |= self.tx.grant().agent_rules(agent).require_review;
    }

    /// Where the card goes if whoever writes finishes it.
    pub(super) fn finished_column(&mut self) -> Status {
        let Role::Agent { id, .. } = self.tx.grant().role() else {
            return Status::Done;
        };
        self.mark_for_review(id);
        if let Some(claim) = self.before.metadata.claim.clone() {
            self.mark_for_review(&claim.owner_id);
        }
        if self.card.metadata.needs_review && self.before.status != Status::Done {
            Status::Review
        } else {
            Status::Done
        }
    }

    fn require_review(&mut self) {
        if self.card.status == Status::Done && self.before.status != Status::Done {
            self.card.status = self.finished_column();
        }
    }

    /// Subscribers hear of every finish, failed run and stale session, by whatever route it came.
    fn notify_of_changes(&mut self) -> Result<()> {
        let (before, card) = (&self.before, &self.card);
        let unannounced = card.status != before.status && card.tally.notifications == before.tally.notifications;
        let run_failed = card.attempt != before.attempt
            && card
                .attempt
                .as_ref()
                .and_then(|attempt| attempt.ending)
                .is_some_and(Ending::is_failure);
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
