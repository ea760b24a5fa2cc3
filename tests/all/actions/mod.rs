//! Each action, through every surface that offers it, has the same outcome and meets the same refusals.

mod surfaces;

use serde_json::Value;
use surfaces::{Rig, Surface};

use crate::support::agent::{assert_holds, attempts, eventually, last_attempt};
use crate::support::git::git;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Deed {
    Start,
    Stop,
    Approve,
    RequestChanges,
    Answer,
    Retry,
    ClearStartTime,
    ReadTranscript,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum State {
    Todo,
    Scheduled,
    Running,
    Review,
    Blocked,
}

/// What happens between looking at the card and acting on it.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Meanwhile {
    Nothing,
    /// The card runs again and comes back to the same column.
    AnotherAttempt,
    Archived,
    BranchMoves,
}

#[derive(Clone, Copy, Debug)]
enum Expected {
    /// The card's status and its number of attempts, once it is at rest.
    Leaves(&'static str, usize),
    Says(&'static str),
    Refused(&'static str),
}

const NOTE: &str = "Use the staging database";
const MOVED_ON: Expected = Expected::Refused("has moved on since you saw it");

#[rustfmt::skip]
const CASES: &[(Deed, State, Meanwhile, Expected)] = {
    use {Deed::*, Expected::*, Meanwhile::*, State::*};
    &[
        (Start,          Todo,      Nothing,        Leaves("review", 1)),
        (Start,          Todo,      Archived,       Refused("archived")),
        (Stop,           Running,   Nothing,        Leaves("blocked", 1)),
        (Stop,           Running,   AnotherAttempt, MOVED_ON),
        (Approve,        Review,    Nothing,        Leaves("done", 1)),
        (Approve,        Review,    AnotherAttempt, MOVED_ON),
        (Approve,        Review,    Archived,       Refused("archived")),
        (Approve,        Review,    BranchMoves,    Refused("has changed since its last attempt")),
        (RequestChanges, Review,    Nothing,        Leaves("review", 2)),
        (RequestChanges, Review,    AnotherAttempt, MOVED_ON),
        (Answer,         Blocked,   Nothing,        Leaves("blocked", 2)),
        (Answer,         Blocked,   AnotherAttempt, MOVED_ON),
        (Retry,          Blocked,   Nothing,        Leaves("blocked", 2)),
        (Retry,          Blocked,   AnotherAttempt, MOVED_ON),
        (ClearStartTime, Scheduled, Nothing,        Leaves("todo", 0)),
        (ReadTranscript, Review,    Nothing,        Says("Thinking aloud")),
    ]
};

impl Rig {
    async fn card_in(&self, state: State) -> String {
        let wb = &self.site.install;
        let last = match state {
            State::Running => wb.gate("never"),
            State::Blocked => "block Which database?".into(),
            _ => "complete Done.".into(),
        };
        let card = wb.create(
            "Work",
            &["--notes", &format!("say Thinking aloud\nrun echo x >> log.txt\n{last}")],
        );
        match state {
            State::Todo => {}
            State::Scheduled => drop(wb.chat(&[&format!("edit {card} --at in 2h")])),
            _ => drop(wb.chat(&[&format!("start {card}")])),
        }
        self.at_rest(&card, state).await;
        card
    }

    /// The card, once no worker is on it but one that is meant to hang.
    async fn at_rest(&self, card: &str, state: State) -> Value {
        let is_at_rest = |card: &Value| match attempts(card).last() {
            Some(attempt) if state == State::Running && card["status"] == "running" => {
                attempt["acceptedAt"].is_number()
            }
            Some(attempt) => attempt["phase"] == "settled",
            None => true,
        };
        eventually("the card comes to rest", || {
            Some(self.site.install.card(card)).filter(is_at_rest)
        })
        .await
    }

    async fn let_happen(&self, meanwhile: Meanwhile, card: &str, state: State) {
        let wb = &self.site.install;
        match meanwhile {
            Meanwhile::Nothing => {}
            Meanwhile::AnotherAttempt => drop(wb.chat(&[&format!("stop {card}"), &format!("retry {card}")])),
            Meanwhile::Archived => drop(wb.chat(&[&format!("archive {card}")])),
            Meanwhile::BranchMoves => {
                let (shop, card) = (wb.root().join("shop"), wb.card(card));
                let branch = format!("refs/heads/{}", last_attempt(&card)["branch"].as_str().unwrap());
                let commit = git(&shop, &["commit-tree", "-m", "Unseen", "-p", &branch, "HEAD^{tree}"]);
                git(&shop, &["update-ref", &branch, &commit]);
            }
        }
        self.at_rest(card, state).await;
    }
}

async fn try_every_case(surface: Surface) {
    let mut rig = Rig::new().await;
    // Someone who types a command has been shown nothing, and means the card as it is.
    let applies = |&&(deed, _, meanwhile, _): &&(Deed, _, Meanwhile, _)| {
        surface.offers(deed) && (meanwhile != Meanwhile::AnotherAttempt || !surface.is_typed())
    };
    for &(deed, state, meanwhile, expected) in CASES.iter().filter(applies) {
        println!("{deed:?} on a card in {state:?}, meanwhile {meanwhile:?}");
        let card = rig.card_in(state).await;
        let looked = rig.look(surface, deed, &card).await;
        rig.let_happen(meanwhile, &card, state).await;
        let before = rig.site.install.card(&card);

        let refusal = rig.act(&looked, deed, &card, "read").await;
        // A token's refusal names the scope, and a person's is in plain words.
        assert!(
            ["operator.write", "or a writer"]
                .iter()
                .any(|needs| refusal.contains(needs)),
            "{refusal}"
        );
        assert_eq!(rig.site.install.card(&card), before, "a reader changed the card");

        let answer = rig.act(&looked, deed, &card, "write").await;
        let after = rig.at_rest(&card, state).await;
        match expected {
            Expected::Leaves(status, count) => {
                assert_eq!(
                    (after["status"].as_str().unwrap(), attempts(&after).len()),
                    (status, count),
                    "{answer}"
                );
                assert_eq!(
                    after["metadata"]["comments"].to_string().contains(NOTE),
                    deed.takes_words()
                );
            }
            Expected::Says(words) | Expected::Refused(words) => {
                assert_holds(answer, words);
                assert_eq!(after, before);
            }
        }
    }
    rig.site.server.terminate().await;
}

#[tokio::test]
async fn with_buttons_in_discord() {
    try_every_case(Surface::Buttons).await;
}

#[tokio::test]
async fn with_slash_commands() {
    try_every_case(Surface::Slash).await;
}

#[tokio::test]
async fn in_the_terminal() {
    try_every_case(Surface::Terminal).await;
}

#[tokio::test]
async fn on_the_web_page() {
    try_every_case(Surface::Web).await;
}

#[tokio::test]
async fn over_rpc() {
    try_every_case(Surface::Rpc).await;
}
