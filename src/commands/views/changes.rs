//! An attempt's changes: the list of files, and one file's hunks at a time.

use crate::commands::buttons::{ButtonAction, CardRef, ChangesPage, ChangesView, page_buttons, plain_button};
use crate::model::{Attempt, Card, FileDiff, Seen, shorten};
use crate::present::{
    About, Block, Button, File, Line, Reply, Tone, branch_line, counted, file_line, short_id, with_hidden_shown,
};

/// About a phone's screen each.
const FILES_ON_A_PAGE: usize = 8;
const HUNK_BYTES: usize = 1500;
const LABEL_CHARS: usize = 30;

pub(crate) struct Changes {
    pub card: Card,
    pub attempt: Attempt,
    /// The attempt's number, from 1.
    pub number: u32,
    pub diff: String,
    /// Since the last review, if there was one.
    pub new_diff: Option<String>,
}

impl Changes {
    /// Everything at once, for a reader with no buttons.
    pub(crate) fn whole(&self) -> Reply {
        let mut reply = self.heading(false);
        FileDiff::all_in(&self.diff)
            .iter()
            .for_each(|file| reply.line(file_line(file)));
        let diffs = [
            ("changes.diff", Some(&self.diff)),
            ("new-since-last-review.diff", self.new_diff.as_ref()),
        ];
        let file = |(name, text): (&str, Option<&String>)| {
            Some(File::of_text(
                name,
                with_hidden_shown(text.filter(|text| !text.is_empty())?),
            ))
        };
        reply.files = diffs.into_iter().filter_map(file).collect();
        reply
    }

    /// Whoever has reviewed the card before is shown what is new.
    pub(crate) fn first_file(&self) -> Reply {
        self.view(ChangesView(self.new_diff.is_some(), ChangesPage::File(0, 0)))
    }

    pub(crate) fn view(&self, ChangesView(only_new, page): ChangesView) -> Reply {
        let only_new = only_new && self.new_diff.is_some();
        let files = FileDiff::all_in(self.new_diff.as_ref().filter(|_| only_new).unwrap_or(&self.diff));
        let mut reply = self.heading(only_new);
        match page {
            _ if files.is_empty() => reply.line(if only_new {
                "Nothing is new."
            } else {
                "No files changed."
            }),
            ChangesPage::List(page) => self.add_list(&mut reply, &files, only_new, page),
            ChangesPage::File(file, part) => {
                self.add_file(&mut reply, &files, only_new, file.min(files.len() - 1), part)
            }
        }
        if self.new_diff.is_some() {
            let label = if only_new { "All changes" } else { "Only what is new" };
            reply.buttons.push(self.button(label, !only_new, ChangesPage::List(0)));
        }
        reply
    }

    fn heading(&self, only_new: bool) -> Reply {
        let what = if only_new {
            "New since the last review of "
        } else {
            "Changes of "
        };
        let mut reply = Reply::saying(
            Tone::Neutral,
            Line::from(what)
                .then(short_id(&self.card.id))
                .text(format!(" {}", self.card.title)),
        );
        if self
            .card
            .attempt
            .as_ref()
            .is_some_and(|latest| latest.id != self.attempt.id)
        {
            reply.line(Line::new().strong(format!(
                "This is attempt {}, and the card has had a later one.",
                self.number
            )));
        }
        reply.blocks.extend(branch_line(&self.attempt).filter(|_| !only_new));
        let seen = Seen {
            attempt: self.number,
            ..Seen::with_commit_of(&self.card)
        };
        reply.about = Some(About {
            card: self.card.id.clone(),
            seen: Some(seen),
        });
        reply
    }

    fn add_list(&self, reply: &mut Reply, files: &[FileDiff], only_new: bool, page: usize) {
        let pages = files.len().div_ceil(FILES_ON_A_PAGE);
        let page = page.min(pages - 1);
        for (index, file) in files
            .iter()
            .enumerate()
            .skip(page * FILES_ON_A_PAGE)
            .take(FILES_ON_A_PAGE)
        {
            reply.line(Line::from(format!("{}. ", index + 1)).then(file_line(file)));
            let name = shorten(file.path.rsplit('/').next().unwrap_or_default(), LABEL_CHARS);
            reply
                .buttons
                .push(self.button(&format!("{}. {name}", index + 1), only_new, ChangesPage::File(index, 0)));
        }
        let turn = |page| self.action(only_new, ChangesPage::List(page));
        reply.buttons.extend(page_buttons(
            page.checked_sub(1).map(turn),
            (page + 1 < pages).then(|| turn(page + 1)),
        ));
        reply.footer =
            (pages > 1).then(|| format!("Page {} of {pages} · {}", page + 1, counted(files.len() as u64, "file")));
    }

    fn add_file(&self, reply: &mut Reply, files: &[FileDiff], only_new: bool, index: usize, part: usize) {
        let hunks = with_hidden_shown(files[index].hunks);
        let parts = parts_of(&hunks);
        let part = part.min(parts.len().saturating_sub(1));
        reply.line(file_line(&files[index]));
        reply
            .blocks
            .extend(parts.get(part).map(|text| Block::Diff((*text).to_owned())));
        let previous = match part {
            0 => index.checked_sub(1).map(|file| (file, 0)),
            _ => Some((index, part - 1)),
        };
        let next_file = (index + 1 < files.len()).then_some((index + 1, 0));
        let has_more = part + 1 < parts.len();
        let turn = |(file, part)| self.action(only_new, ChangesPage::File(file, part));
        reply.buttons = page_buttons(
            previous.map(turn),
            if has_more { Some((index, part + 1)) } else { next_file }.map(turn),
        );
        reply.buttons.extend(
            next_file
                .filter(|_| has_more)
                .map(|next| plain_button("Next file", &turn(next))),
        );
        reply
            .buttons
            .push(self.button("Files", only_new, ChangesPage::List(index / FILES_ON_A_PAGE)));
        let of_parts = if parts.len() > 1 {
            format!(" · part {} of {}", part + 1, parts.len())
        } else {
            String::new()
        };
        reply.footer = Some(format!("File {} of {}{of_parts}", index + 1, files.len()));
    }

    fn action(&self, only_new: bool, page: ChangesPage) -> ButtonAction {
        ButtonAction::Diff(CardRef::to(&self.card), self.number, ChangesView(only_new, page))
    }

    fn button(&self, label: &str, only_new: bool, page: ChangesPage) -> Button {
        plain_button(label, &self.action(only_new, page))
    }
}

/// Pieces that each fit a message. Only a very long line is split.
fn parts_of(mut hunks: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    while hunks.len() > HUNK_BYTES {
        let most = hunks.floor_char_boundary(HUNK_BYTES);
        let (part, rest) = hunks.split_at(
            hunks[..most]
                .rfind('\n')
                .filter(|at| *at > HUNK_BYTES / 2)
                .map_or(most, |at| at + 1),
        );
        parts.push(part);
        hunks = rest;
    }
    parts.extend(Some(hunks).filter(|rest| !rest.is_empty()));
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_parts_hold_every_line_and_each_fits() {
        let hunks = format!("@@ -1 +1 @@\n{}+{}\n-end\n", "+a line\n".repeat(400), "é".repeat(2000));
        let parts = parts_of(&hunks);
        assert_eq!(parts.concat(), hunks);
        assert!(parts.iter().all(|part| (1..=HUNK_BYTES).contains(&part.len())));
        assert!(parts[0].ends_with("+a line\n") && parts[1].starts_with("+a line\n"));
    }
}
