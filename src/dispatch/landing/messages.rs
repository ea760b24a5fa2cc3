//! What a landing writes: its commit's message, its pull request, and its comment on the card.

use crate::dispatch::scrub::Scrubber;
use crate::model::{Approval, Card, Landing};
use crate::project::card_trailer;

pub(super) struct Messages<'a> {
    pub scrubber: &'a Scrubber,
    pub card: &'a Card,
    pub approval: &'a Approval,
}

impl Messages<'_> {
    pub(super) fn title(&self) -> String {
        one_line(&self.scrubber.scrub(&self.card.title))
    }

    fn trailers(&self) -> String {
        let by = &self.approval.by;
        format!(
            "{}\nApproved-by: {} ({})\n",
            one_line(&card_trailer(&self.card.id)),
            one_line(&by.name),
            one_line(&by.id)
        )
    }

    pub(super) fn message(&self) -> String {
        format!("{}\n\n{}", self.title(), self.trailers())
    }

    /// All of it is in a code block, where GitHub pings nobody and closes no issue.
    pub(super) fn description(&self, check: Option<&str>) -> String {
        let summary = self
            .card
            .metadata
            .automation
            .summary
            .as_deref()
            .map(|summary| format!("The agent says:\n{summary}\n\n"));
        let check = check.map(|command| format!("Check passed: {command}\n"));
        let text = summary.unwrap_or_default() + &self.trailers() + &check.unwrap_or_default();
        self.scrubber
            .scrub(&text)
            .split(['\n', '\r'])
            .map(|line| format!("    {line}\n"))
            .collect()
    }

    pub(super) fn account_of(&self, landing: &Landing) -> String {
        let approved = format!("{:.7}, approved by {},", self.approval.commit, self.approval.by.name);
        match landing {
            Landing::Landed { branch, commit, .. } => format!("{approved} landed on {branch} as {commit:.7}."),
            Landing::Found { branch, commit } => {
                format!("{approved} was in the history of {branch} already, since {commit:.7}.")
            }
            Landing::Opened { url } => format!("{approved} has a pull request: {url}"),
            Landing::Empty => format!("{approved} adds nothing to the base."),
            Landing::Stuck { cause } => format!("{approved} did not land. {cause}"),
            Landing::Queued | Landing::Sending => format!("{approved} waits to land."),
        }
    }
}

/// So that nobody's text can add a trailer of its own.
fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}
