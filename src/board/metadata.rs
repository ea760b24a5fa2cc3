//! Writing `metadata` directly, as a client does when it sends back a card that it has edited.
//!
//! The claim, the attachments, the notifications and the dependency links are ours alone, and are ignored here.

use std::collections::HashSet;

use super::draft::Draft;
use super::fields::{CardFields, MetadataFields};
use crate::model::input::Patch;
use crate::model::{Attempt, DiagnosticKind, Entry, Error, EventKind, Result};
use crate::wire::{AttemptEntry, Execution};

impl Draft<'_> {
    /// Takes what a client says, in `execution`, of an attempt that it runs itself.
    pub(super) fn take_client_report(&mut self, fields: &CardFields) -> Result<()> {
        let (current, now) = (Execution::of(&self.card), self.tx.now());
        let reported = match &fields.execution {
            Patch::Set(given) => given.clone().completed(current.as_ref(), now),
            Patch::Clear => None,
            Patch::Keep => current.clone().map(|mut execution| {
                fields.session_key.apply(&mut execution.session_key);
                execution
            }),
        };
        if reported == current {
            return Ok(());
        }
        let Some(reported) = reported else {
            return self.replace_attempt(None);
        };
        let known: Option<Attempt> = self.tx.entry(&self.card, reported.attempt_id())?;
        let is_new = known.is_none();
        let mut attempt = reported.into_attempt(known);
        let is_dated = self
            .card
            .linked_attempt()
            .is_none_or(|last| last.updated_at != attempt.updated_at);
        let reported_at = if is_dated { attempt.updated_at } else { now };
        attempt.ended_at = attempt.ending.map(|_| attempt.ended_at.unwrap_or(reported_at));
        if is_new {
            attempt.agent_id = self.card.worker().map(str::to_owned);
        }
        self.replace_attempt(Some(attempt))
    }
}

impl MetadataFields {
    pub(super) fn apply(self, draft: &mut Draft) -> Result<()> {
        let metadata = &mut draft.card.metadata;
        self.worker_protocol.apply(&mut metadata.worker_protocol);
        self.stale.apply(&mut metadata.stale);
        self.template_id.apply(&mut metadata.template_id);
        self.archived_at.apply(&mut metadata.archived_at);
        metadata.archived_at.take_if(|time| *time == 0);
        self.lifecycle_status_source_updated_at
            .apply(&mut metadata.lifecycle_status_source_updated_at);
        if !self.failure_count.is_keep() {
            metadata.failure_count = self
                .failure_count
                .into_option()
                .map_or(0, |count| count.get().min(1_000_000) as u32);
        }
        if let Some(diagnostics) = self.diagnostics {
            if diagnostics.len() > DiagnosticKind::ALL.len() {
                return Err(Error::invalid("metadata.diagnostics: takes at most one of each kind"));
            }
            metadata.diagnostics = diagnostics;
        }

        let actor = draft.tx.grant().actor().clone();
        replace_list(
            draft,
            self.comments,
            |_| true,
            |comment, stored| {
                // Nobody writes in another's name.
                comment.author = match stored {
                    Some(stored) if stored.body == comment.body => stored.author.clone(),
                    _ => Some(actor.clone()),
                };
            },
        )?;
        replace_list(draft, self.links, |link| !link.kind.is_dependency(), |_, _| {})?;
        replace_attempts(draft, self.attempts)?;
        replace_list(draft, self.proof, |_| true, |_, _| {})?;
        replace_list(draft, self.artifacts, |_| true, |_, _| {})?;
        replace_list(draft, self.worker_logs, |_| true, |_, _| {})
    }
}

/// An attempt that our worker is still on is ours alone.
fn replace_attempts(draft: &mut Draft, given: Option<Vec<AttemptEntry>>) -> Result<()> {
    let given = given.map(|entries| entries.into_iter().map(Attempt::from).collect());
    let keep_unchanged = |attempt: &mut Attempt, stored: Option<&Attempt>| {
        if let Some(stored) = stored.filter(|stored| AttemptEntry::from(*stored) == AttemptEntry::from(&*attempt)) {
            attempt.clone_from(stored);
        }
    };
    replace_list(draft, given, |attempt| !attempt.is_open(), keep_unchanged)
}

/// Makes the entries that a view shows be those `given`. Older ones, which the caller was never shown, stay.
fn replace_list<E: Entry>(
    draft: &mut Draft,
    given: Option<Vec<E>>,
    editable: impl Fn(&E) -> bool,
    amend: impl Fn(&mut E, Option<&E>),
) -> Result<()> {
    let Some(mut given) = given else { return Ok(()) };
    if given.len() > MOST_GIVEN {
        return Err(Error::invalid(format!(
            "metadata.{}: takes at most {MOST_GIVEN} entries at a time",
            E::LIST
        )));
    }
    given.retain(&editable);
    let kept: HashSet<&str> = given.iter().map(E::id).collect();
    let mut rewritten = false;
    for shown in draft.tx.newest::<E>(&draft.card, E::LIST.window())? {
        if editable(&shown) && !kept.contains(shown.id()) {
            rewritten |= draft.tx.remove_entry::<E>(&mut draft.card, shown.id())?;
        }
    }
    for mut entry in given {
        let stored: Option<E> = draft.tx.entry(&draft.card, entry.id())?;
        amend(&mut entry, stored.as_ref());
        match stored {
            None if entry.id().is_empty() => drop(draft.add(entry)?),
            None => draft.append_within_limit(&entry)?,
            Some(stored) if stored == entry || !editable(&stored) => {}
            Some(_) => {
                draft.tx.replace_entry(&mut draft.card, &entry)?;
                rewritten = true;
            }
        }
    }
    if rewritten {
        draft.record(EventKind::Edited);
    }
    Ok(())
}

/// The longest list that a view shows.
const MOST_GIVEN: usize = crate::model::List::Links.window() as usize;
