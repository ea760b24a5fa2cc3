//! Every verb, from every kind of sender, through every entry point: one gate, one answer.

use workboard::commands::{Kind, Param, VERBS, VerbSpec};
use workboard::model::Access;

use crate::support::discord::{Answer, Person, id_of};
use crate::support::team::Team;

const READS: [&str; 7] = ["list", "show", "status", "diagnostics", "follow", "unfollow", "help"];
const OWNERS: [&str; 3] = ["bind", "unbind", "grant"];

/// Stated here, apart from the product's own table.
fn needs(verb: &VerbSpec) -> Access {
    match verb.name {
        name if READS.contains(&name) => Access::Read,
        name if OWNERS.contains(&name) => Access::Owner,
        _ => Access::Write,
    }
}

async fn team() -> (Team, String) {
    let team = Team::new().await;
    team.bind_for_readers("mixed", "default", "staff");
    let card = team.install.create("Secret plan", &["--status", "review"]);
    (team, card)
}

/// From least access to most.
fn senders(team: &Team) -> [(Person<'_>, Option<Access>); 4] {
    let user = |name| team.discord.user(name).in_channel("mixed");
    [
        (user("outsider"), None),
        (user("reader").with_role("staff"), Some(Access::Read)),
        (user("writer").with_role("ops"), Some(Access::Write)),
        (user("ada"), Some(Access::Owner)),
    ]
}

fn value<'a>(param: &Param, card: &'a str) -> &'a str {
    match param.kind {
        Kind::Card => card,
        Kind::Choice(words) => words[0],
        _ => "words",
    }
}

fn is_denial(answer: &Answer) -> bool {
    ["can do that.", "not one of this channel's readers"]
        .iter()
        .any(|words| answer.text().contains(words))
}

#[tokio::test(flavor = "multi_thread")]
async fn every_verb_by_slash_and_by_text() {
    let (team, card) = team().await;
    let _server = team.serve().await;
    let before = team.install.cards();

    for (sender, access) in senders(&team) {
        for verb in VERBS {
            let required = || verb.params.iter().filter(|param| param.required);
            let options: Vec<_> = required().map(|param| (param.name, value(param, &card))).collect();
            let flag = |param: &Param| {
                if param.positional {
                    String::new()
                } else {
                    format!("--{} ", param.name)
                }
            };
            let typed: String = required()
                .map(|param| format!(" {}{}", flag(param), value(param, &card)))
                .collect();
            let by_slash = sender.slash(verb.name, &options).await;
            let by_text = sender.mention(&format!("{}{typed}", verb.name)).await;

            assert!(by_slash.is_private(), "{by_slash:?}");
            let is_allowed = access >= Some(needs(verb));
            for answer in [by_slash, by_text] {
                assert_eq!(
                    is_denial(&answer),
                    !is_allowed,
                    "{} with {access:?}: {}",
                    verb.name,
                    answer.text()
                );
                assert!(is_allowed || !answer.text().contains("Secret"));
            }
        }
        assert_eq!(
            team.install.cards() == before,
            access < Some(Access::Write),
            "{access:?}"
        );
    }
    let in_channel = team.discord.with(|world| world.posts(id_of("mixed")));
    assert!(
        in_channel
            .iter()
            .all(|post| !post.text().contains("Secret") && !post.text().contains(&card[..8]))
    );
    assert!(!team.discord.with(|world| world.is_thinking()));
}

#[tokio::test(flavor = "multi_thread")]
async fn every_card_option_by_autocomplete() {
    let (team, _) = team().await;
    for status in ["todo", "running", "blocked"] {
        team.install.create("Secret too", &["--status", status]);
    }
    let _server = team.serve().await;

    for (sender, access) in senders(&team) {
        for verb in VERBS {
            for param in verb.params.iter().filter(|param| param.kind == Kind::Card) {
                let choices = sender.autocomplete(verb.name, param.name, "Secret").await;
                assert_eq!(
                    !choices.is_empty(),
                    access >= Some(needs(verb)),
                    "{} with {access:?}",
                    verb.name
                );
            }
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn every_button_on_cards_and_pages() {
    let (team, review) = team().await;
    let others = ["todo", "blocked", "running"].map(|status| team.install.create("Secret too", &["--status", status]));
    team.install.chat(&["create Filler"; 40]);
    let _server = team.serve().await;
    let ada = team.discord.user("ada").in_channel("mixed");
    let mut shown = vec![ada.slash("list", &[]).await];
    for card in others.iter().chain([&review]) {
        shown.push(ada.slash("show", &[("card", card)]).await);
    }
    let before = team.install.cards();

    for (sender, access) in senders(&team) {
        for message in shown.iter().map(Answer::message) {
            for label in message.labels() {
                let needs = if matches!(label, "Next" | "Follow") {
                    Access::Read
                } else {
                    Access::Write
                };
                let answer = sender.press(message, label).await;
                assert_eq!(
                    is_denial(&answer),
                    access < Some(needs),
                    "{label} with {access:?}: {}",
                    answer.text()
                );
            }
        }
        assert_eq!(
            team.install.cards() == before,
            access < Some(Access::Write),
            "{access:?}"
        );
    }
}
