//! What becomes of each record that an import brings, given what is here already.

use std::collections::BTreeSet;

use super::merge;
use super::record::{Content, Record};
use super::report::{Kind, Outcome, Report, Skip};
use crate::model::{Attachment, Board, BoardId, Card, CardId, CardView, Result, Subscription, Workspace};
use crate::store::{AttemptOutput, BoundChannel, BulkWriter, Follower, MOST_FOLLOWERS, RecordLimit, Relinked, WriteTx};

pub(super) struct Importer<'a> {
    tx: &'a WriteTx<'a>,
    writer: BulkWriter<'a>,
    options: ImportOptions,
    report: Report,
    /// Boards on which a card was added or updated.
    changed: BTreeSet<BoardId>,
    /// Boards that gained a card which a pass might start, promote or time out.
    needs_pause: BTreeSet<BoardId>,
    paused_in_source: BTreeSet<BoardId>,
}

impl<'a> Importer<'a> {
    pub(super) fn begin(tx: &'a WriteTx<'a>, options: ImportOptions) -> Result<Self> {
        Ok(Self {
            tx,
            writer: BulkWriter::begin(tx)?,
            options,
            report: Report::default(),
            changed: BTreeSet::new(),
            needs_pause: BTreeSet::new(),
            paused_in_source: BTreeSet::new(),
        })
    }

    pub(super) fn store(&mut self, record: Record) -> Result<()> {
        match record {
            Record::Card(mut view) => self.card(&mut view)?,
            Record::Board(board) => self.board(&board)?,
            Record::Content(content) => self.content(&content)?,
            Record::AttemptOutput(output) => self.attempt_output(&output)?,
            Record::Follower(follower) => self.follower(&follower)?,
            Record::Subscription(subscription) => self.subscription(&subscription)?,
            Record::Binding(binding) => self.binding(binding)?,
            Record::Pause(board) => drop(self.paused_in_source.insert(board)),
            Record::Usage(usage) => self.count_restored(Kind::Usage, self.tx.restore_usage(&usage)?),
        }
        Ok(())
    }

    /// `reading` holds what was skipped before it got here.
    pub(super) fn finish(self, reading: Report) -> Result<Report> {
        let Self {
            tx,
            writer,
            mut report,
            changed,
            mut needs_pause,
            paused_in_source,
            ..
        } = self;
        report.absorb(reading);
        if !changed.is_empty() {
            writer.finish(|found| match found {
                Relinked::NoSuchParent { child, parent } => report.skip(Skip::NoParent, waits(&child, &parent)),
                Relinked::Cycle { child, parent } => report.skip(Skip::Cycle, waits(&child, parent.as_str())),
                Relinked::Freed(card) => needs_pause.extend(may_stir(card).then(|| card.board.clone())),
            })?;
            writer.each_empty_attachment(|empty| {
                report.skip(
                    Skip::NoBytes,
                    format_args!("card {}: {}", empty.card_id, empty.file_name),
                );
            })?;
        }

        let mut paused = BTreeSet::new();
        for board in paused_in_source {
            // Repeating an import must not undo a `resume`.
            let arrived_before = !changed.contains(&board) && tx.last_card_change(&board)?.is_some();
            if !arrived_before && tx.set_paused(&board, true)? {
                paused.insert(board);
            }
        }
        needs_pause.iter().try_for_each(|board| writer.hold(board))?;
        report.paused = paused.union(&needs_pause).cloned().collect();
        Ok(report)
    }

    fn card(&mut self, view: &mut CardView) -> Result<()> {
        let (id, revision) = (&view.card.id, view.card.updated_at);
        let why_not = match self.tx.find_card(id)? {
            None if !self.options.restore_deleted && self.writer.was_deleted(id)? => Skip::DeletedHere,
            None => {
                self.writer.add(view)?;
                self.arrived(&view.card, Outcome::Added);
                return Ok(());
            }
            Some(ours) if self.writer.meets_again(&ours) => Skip::Repeated,
            Some(ours) if ours.updated_at == revision => {
                self.report.count(Kind::Cards, Outcome::AlreadyHere);
                return Ok(());
            }
            Some(ours) if ours.updated_at < revision && self.knows_our_work(view, &ours)? => {
                self.writer.detach(&ours)?;
                merge::update(self.tx, &ours, view)?;
                self.arrived(&view.card, Outcome::Updated);
                return Ok(());
            }
            Some(_) => Skip::ChangedHere,
        };
        self.report
            .skip(why_not, format_args!("card {}: {}", view.card.id, view.card.title));
        Ok(())
    }

    /// Whether the source's history includes our last change to the card. Timestamps cannot tell us that.
    fn knows_our_work(&self, theirs: &CardView, ours: &Card) -> Result<bool> {
        Ok(self
            .writer
            .last_local_event(ours)?
            .is_none_or(|last| theirs.events.iter().any(|event| event.id == last)))
    }

    fn arrived(&mut self, card: &Card, outcome: Outcome) {
        self.report.count(Kind::Cards, outcome);
        self.changed.insert(card.board.clone());
        self.needs_pause.extend(may_stir(card).then(|| card.board.clone()));
        if let Some(claim) = &card.metadata.claim {
            self.report.skip(
                Skip::Claim,
                format_args!("card {}: claimed by {}", card.id, claim.owner_id),
            );
        }
        if let Some(path) = named_path(card.metadata.automation.workspace.as_ref()) {
            self.report
                .skip(Skip::Workspace, format_args!("card {}: {path}", card.id));
        }
    }

    fn board(&mut self, board: &Board) -> Result<()> {
        let ours = self.tx.board(&board.id)?.map(|ours| ours.updated_at);
        if self.is_newer(Kind::Boards, board.updated_at, ours, &format!("board {}", board.id)) {
            self.tx.save_board(board)?;
            if let Some(path) = named_path(board.default_workspace.as_ref()) {
                self.report
                    .skip(Skip::Workspace, format_args!("board {}: {path}", board.id));
            }
        }
        Ok(())
    }

    fn subscription(&mut self, subscription: &Subscription) -> Result<()> {
        let what = format!("subscription {}", subscription.id);
        if let Some(card) = &subscription.card_id
            && self.tx.find_card(card)?.is_none()
            && self.writer.was_deleted(card)?
        {
            self.report.skip(Skip::DeletedHere, what);
            return Ok(());
        }
        // Only its cursor ever changes, and that must not go back.
        let cursor = |subscription: &Subscription| (subscription.last_event_at, subscription.last_event_sequence);
        let ours = self.tx.subscription(&subscription.id)?;
        if self.is_newer(
            Kind::Subscriptions,
            cursor(subscription),
            ours.as_ref().map(cursor),
            &what,
        ) {
            self.tx.save_subscription(subscription)?;
        }
        Ok(())
    }

    /// Whether to store the source's version of a record. The answer goes in the report.
    fn is_newer<V: Ord>(&mut self, kind: Kind, theirs: V, ours: Option<V>, what: &str) -> bool {
        let outcome = match ours {
            None => Outcome::Added,
            Some(ours) if ours < theirs => Outcome::Updated,
            Some(ours) if ours == theirs => Outcome::AlreadyHere,
            Some(_) => {
                self.report.skip(Skip::ChangedHere, what);
                return false;
            }
        };
        self.report.count(kind, outcome);
        outcome != Outcome::AlreadyHere
    }

    fn content(
        &mut self,
        Content {
            attachment: id,
            card,
            bytes,
        }: &Content,
    ) -> Result<()> {
        let what = format!("attachment {id}");
        let Some(card) = self.owner(card, &what)? else {
            return Ok(());
        };
        match self.tx.entry::<Attachment>(&card, id)? {
            None if self.writer.brought(&card) => self.report.skip(Skip::Unattached, what),
            None => self.report.skip(Skip::ChangedHere, what),
            Some(_) if self.writer.has_attachment_content(id)? => self.count_restored(Kind::Attachments, false),
            Some(record) => {
                self.tx.insert_attachment_content(&card, id, bytes)?;
                self.count_restored(Kind::Attachments, true);
                if record.byte_size != bytes.len() {
                    let (listed, found) = (record.byte_size, bytes.len());
                    self.report.skip(
                        Skip::Doubtful,
                        format_args!("{what}: listed with {listed} bytes, but has {found}"),
                    );
                }
            }
        }
        Ok(())
    }

    fn attempt_output(&mut self, output: &AttemptOutput) -> Result<()> {
        if let Some(card) = self.owner(&output.card_id, &format!("transcript of run {}", output.run_id))? {
            self.count_restored(Kind::Transcripts, self.tx.restore_attempt_output(&card, output)?);
        }
        Ok(())
    }

    /// Followers come only with their card, so that repeating an import does not undo an `unfollow`.
    fn follower(&mut self, Follower { card_id, person }: &Follower) -> Result<()> {
        let what = format!("follower {person} of card {card_id}");
        match self.owner(card_id, &what)? {
            Some(card) if self.tx.followers(&card)?.contains(person) => self.count_restored(Kind::Followers, false),
            Some(card) if self.tx.followers(&card)?.len() >= MOST_FOLLOWERS => {
                self.report.skip(
                    Skip::BadValue,
                    format_args!("{what}: a card takes at most {MOST_FOLLOWERS}"),
                );
            }
            Some(card) if self.writer.brought(&card) => {
                self.count_restored(Kind::Followers, self.tx.set_follower(&card, person, true)?);
            }
            Some(_) => self.report.skip(Skip::ChangedHere, what),
            None => {}
        }
        Ok(())
    }

    fn binding(&mut self, binding: BoundChannel) -> Result<()> {
        let elsewhere = |ours: &BoundChannel| ours.channel == binding.channel && ours.board_id != binding.board_id;
        if self.tx.restore_binding(&binding)? {
            self.report.bindings.push(binding);
        } else if self.tx.bound_channels()?.iter().any(elsewhere) {
            self.report
                .skip(Skip::ChangedHere, format_args!("binding of {}", binding.channel));
        }
        Ok(())
    }

    /// The card that `what` belongs to. If there is none, that goes in the report.
    fn owner(&mut self, id: &CardId, what: &str) -> Result<Option<Card>> {
        let card = self.tx.find_card(id)?;
        if card.is_none() {
            self.report.skip(
                if self.writer.was_deleted(id)? {
                    Skip::DeletedHere
                } else {
                    Skip::Unattached
                },
                what,
            );
        }
        Ok(card)
    }

    fn count_restored(&mut self, kind: Kind, added: bool) {
        self.report
            .count(kind, if added { Outcome::Added } else { Outcome::AlreadyHere });
    }
}

fn may_stir(card: &Card) -> bool {
    !card.is_archived() && (card.status.is_waiting() || card.metadata.claim.is_some())
}

fn named_path(workspace: Option<&Workspace>) -> Option<&str> {
    workspace.and_then(|workspace| workspace.source_path.as_deref().or(workspace.path.as_deref()))
}

fn waits(child: &CardId, parent: &str) -> String {
    format!("card {child} waits for {parent}")
}

#[derive(Clone, Copy, Debug, Default)]
pub struct ImportOptions {
    /// Report what would happen, and change nothing.
    pub dry_run: bool,
    /// Skip a record that cannot be read, where otherwise it would stop the import.
    pub skip_invalid: bool,
    /// Bring back cards that were deleted here.
    pub restore_deleted: bool,
    pub record_limit: RecordLimit,
}
