//! What a notice says.

use super::announcements;
use super::news::{News, Sequel};
use crate::commands::{card_buttons, start_buttons};
use crate::model::{Announcement, Attempt, Ending, EventKind, FileDiff, Seen, Status};
use crate::present::{
    self, About, Block, File, Line, PROOF_HEADING, Reply, Tone, attempt_facts, branch_line, counted, proof_blocks,
};

const FILES_NAMED: usize = 10;
const FILES_ATTACHED: usize = 6;

impl News {
    /// The notice, for someone who can press its buttons.
    pub(crate) fn notice(&self) -> Reply {
        if let Some(announcement) = Announcement::of(&self.event) {
            return announcements::announcement(&announcement, &self.card);
        }
        let (tone, headline) = self
            .sequel
            .as_ref()
            .map_or_else(|| self.headline(), |it| (Tone::Neutral, self.after(it)));
        let mut reply = Reply::titled(tone, format!("{headline}: {}", self.card.title));
        // No card has had this many attempts, so no approval in reply to an outdated notice can succeed.
        let outdated = Seen {
            attempt: u32::MAX,
            since: None,
            commit: None,
        };
        reply.about = Some(About {
            card: self.card.id.clone(),
            seen: Some(if self.is_current() {
                Seen::with_commit_of(&self.card)
            } else {
                outdated
            }),
        });
        reply.line(self.facts());
        if let Some(words) = &self.event.detail {
            reply.blocks.extend(present::last_words(words, self.event.ending));
        }
        match self.event.ending {
            Some(Ending::Returned) => reply.line("It goes back to its agent, and will need a new approval."),
            Some(Ending::Unsaved) => reply.line("Retry has the agent deal with this."),
            _ => {}
        }
        if self.event.ending == Some(Ending::Unusable) {
            reply.line(
                Line::from("Once that is fixed, use ")
                    .code("/workboard resume")
                    .text("."),
            );
        }
        if !self.steps.is_empty() {
            reply.heading("Steps");
            reply.blocks.extend(self.steps.iter().cloned());
        }
        present::add_unstarted(&mut reply, &self.card, &Vec::from_iter(&self.unstarted));
        if let (Some(attempt), Some(diff)) = (&self.attempt, &self.diff) {
            add_work(&mut reply, attempt, diff);
            if self.is_unchanged && self.event.ending != Some(Ending::NotLanded) {
                reply.line(Line::new().strong("The agent changed no file since the last review."));
            }
        }
        if !self.artifacts.is_empty() {
            reply.heading("Files");
            reply.blocks.extend(
                self.artifacts
                    .iter()
                    .take(FILES_NAMED)
                    .flat_map(present::attachment_blocks),
            );
            and_more(self.artifacts.len())
                .into_iter()
                .for_each(|line| reply.line(line));
        }
        if self.event.to_status == Some(Status::Done) && self.is_current() {
            reply.blocks.extend(present::landing(&self.card));
        }
        if !self.proof.is_empty() {
            reply.heading(PROOF_HEADING);
            reply
                .blocks
                .extend(self.proof.iter().flat_map(|proof| proof_blocks(proof, &self.card)));
        }
        if self.event.ending == Some(Ending::Returned) {
            // It starts by itself, so there is nothing to press.
        } else if self.is_current() {
            reply.buttons = card_buttons(&self.card);
            reply.buttons.extend(start_buttons(&self.unstarted));
            let attempt = self.attempt.as_ref().filter(|_| self.card.status == Status::Review);
            reply.footer = match self.event.ending {
                Some(Ending::NotLanded) => Some("Approve tries again."),
                _ if !self.steps.is_empty() => Some("Approve queues the steps. None starts before that."),
                _ => attempt.and_then(present::on_approval),
            }
            .map(str::to_owned);
        } else if let Some(Sequel { event, .. }) = &self.sequel {
            let what = match (event.kind, event.to_status) {
                (EventKind::Moved, Some(status)) => format!("Moved to {status}"),
                (EventKind::Archived, _) => "Archived".to_owned(),
                _ => "Approved".to_owned(),
            };
            reply.gap();
            reply.line(Line::from(what).then(present::by(event.actor.as_ref(), event.at)));
        } else {
            reply.footer = Some(format!(
                "The card has since moved on, and is now in {}",
                self.card.status
            ));
        }
        reply
    }

    /// The headline once the card no longer needs anyone.
    fn after(&self, sequel: &Sequel) -> &'static str {
        let was_in_review = self.event.to_status == Some(Status::Review);
        match (sequel.event.kind, sequel.event.to_status) {
            (EventKind::Approved, _) => "✅ Approved",
            (EventKind::Archived, _) => "🗄️ Archived",
            (_, Some(Status::Done)) if was_in_review && self.card.metadata.approval.is_some() => "✅ Approved",
            (_, Some(Status::Ready | Status::Running)) if sequel.came_with_words && was_in_review => {
                "✏️ Changes requested"
            }
            (_, Some(Status::Ready | Status::Running)) if sequel.came_with_words => "💬 Answered",
            _ if was_in_review => "Was in review",
            _ => "Was blocked",
        }
    }

    fn headline(&self) -> (Tone, &'static str) {
        if let Some(announcement) = Announcement::of(&self.event) {
            return (Tone::Attention, announcements::headline(&announcement));
        }
        match (self.event.to_status, self.event.ending) {
            (_, Some(Ending::NotLanded)) => (Tone::Failure, "❌ Not landed"),
            (_, Some(Ending::Returned)) => (Tone::Attention, "↩️ Sent back"),
            (_, Some(Ending::CheckFailed)) => (Tone::Failure, "❌ Check failed"),
            (Some(status), Some(Ending::Landed)) if status != Status::Done => {
                (Tone::Attention, "⚠️ Its landing could not be stopped")
            }
            (Some(Status::Done), _) => (Tone::Success, "✅ Done"),
            (Some(Status::Review), _) => (Tone::Attention, "👀 Needs review"),
            (_, Some(Ending::Asked)) => (Tone::Attention, "❓ Needs an answer"),
            (_, Some(Ending::Stopped | Ending::Interrupted)) => (Tone::Attention, "⏹️ Stopped"),
            (_, Some(Ending::Unsaved)) => (Tone::Failure, "❌ Not all committed"),
            (_, Some(Ending::Failed | Ending::Unusable | Ending::Released)) => (Tone::Failure, "❌ Failed"),
            (Some(_), _) => (Tone::Attention, "🚧 Blocked"),
            (None, _) => (Tone::Attention, "💤 Gone quiet"),
        }
    }

    /// The card's id, who did it, and for an attempt its time and cost.
    fn facts(&self) -> Line {
        let id = Line::new().code(self.card.id.short().to_owned());
        match (self.attempt.as_ref().filter(|_| self.is_about_work), &self.event.actor) {
            (Some(attempt), _) => id.text(format!(" · {}", attempt_facts(attempt))),
            // A landing is nobody's own doing.
            (None, _)
                if matches!(
                    self.event.ending,
                    Some(Ending::Landed | Ending::NotLanded | Ending::Returned)
                ) =>
            {
                id
            }
            (None, Some(actor)) => id.text(" · by ").actor(actor),
            (None, None) => id,
        }
    }

    fn show_command(&self) -> Line {
        Line::new().code(format!("/workboard show {}", self.card.id.short()))
    }
}

/// The branch, what we found out about it, and the first of its files.
fn add_work(reply: &mut Reply, attempt: &Attempt, diff: &str) {
    let branch = branch_line(attempt).filter(|_| !diff.is_empty() || attempt.ending == Some(Ending::Submitted));
    let mut blocks: Vec<_> = branch.into_iter().collect();
    let files = FileDiff::all_in(diff);
    blocks.extend(
        files
            .iter()
            .take(FILES_NAMED)
            .map(|file| Block::Line(present::file_line(file))),
    );
    blocks.extend(and_more(files.len()).map(Block::Line));
    blocks.extend(present::findings(attempt));
    reply
        .blocks
        .extend((!blocks.is_empty()).then_some(Block::Gap).into_iter().chain(blocks));
    reply
        .files
        .extend((!diff.is_empty()).then(|| File::of_text("changes.diff", diff.to_owned())));
}

fn and_more(files: usize) -> Option<Line> {
    (files > FILES_NAMED).then(|| format!("and {} more", files - FILES_NAMED).into())
}

/// Attaches as many of `artifacts` as fit in `room` bytes, and says where the rest are.
pub(super) fn attach(reply: &mut Reply, artifacts: Vec<File>, mut room: u64) {
    let mut left_out = 0;
    for file in artifacts {
        match room
            .checked_sub(file.bytes())
            .filter(|_| reply.files.len() < FILES_ATTACHED)
        {
            Some(left) => {
                room = left;
                reply.files.push(file);
            }
            None => left_out += 1,
        }
    }
    if left_out > 0 {
        reply.line(format!(
            "{} did not fit here. The card's web page has them all.",
            counted(left_out, "file")
        ));
    }
}

/// Many finished cards in one message, or those that one crash interrupted.
pub(super) fn digest(news: &[News]) -> Reply {
    if let Some(first) = news
        .first()
        .filter(|first| first.event.ending == Some(Ending::Interrupted))
    {
        return announcements::interrupted(&news.iter().map(|item| &item.card).collect::<Vec<_>>(), first.event.at);
    }
    let mut reply = Reply::titled(
        Tone::Success,
        format!("✅ Done: {}", counted(news.len() as u64, "card")),
    );
    for News { card, unstarted, .. } in news {
        let made = (!unstarted.is_empty()).then(|| format!("{} to start", counted(unstarted.len() as u64, "new card")));
        let line =
            announcements::named(card).then(present::aside(present::has_not_landed(card).then_some("not landed")));
        reply.line(line.then(present::aside(made.as_deref())));
    }
    reply.footer = Some("/workboard show has each card's summary".to_owned());
    reply
}

/// With none of anyone's own words, which a server's filter may have been the one to refuse.
pub(super) fn brief(news: &[News]) -> Reply {
    let mut reply = Reply::saying(Tone::Attention, "The full notice was refused here.");
    for item in news {
        reply.line(Line::from(item.headline().1).text(": ").then(item.show_command()));
    }
    reply
}

pub(super) fn without_files(notice: &Reply) -> Reply {
    let mut reply = Reply {
        files: Vec::new(),
        ..notice.clone()
    };
    reply.line("Its files could not be attached here. I may need permission to attach files.");
    reply
}
