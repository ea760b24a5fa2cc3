//! Autocomplete shows titles, so it passes the same gate as its command.

use workboard::commands::{Kind, VERBS};
use workboard::model::Access;

use crate::chat::matrix::needs;
use crate::support::team::Team;

#[tokio::test(flavor = "multi_thread")]
async fn every_card_option_suggests_only_to_those_who_may_use_its_verb() {
    let team = Team::new().await;
    team.bind_for_readers("mixed", "default", "staff");
    for status in ["todo", "running", "blocked", "review"] {
        team.install
            .create(&format!("Secret {}", "👨‍👩‍👧".repeat(30)), &["--status", status]);
    }
    let _server = team.serve().await;
    let user = |name| team.discord.user(name).in_channel("mixed");

    for (sender, access) in [
        (user("outsider"), None),
        (user("reader").with_role("staff"), Some(Access::Read)),
        (user("writer").with_role("ops"), Some(Access::Write)),
        (user("ada"), Some(Access::Owner)),
    ] {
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
async fn nothing_of_another_board_is_suggested() {
    let team = Team::new().await;
    team.install.create("Salary", &["--board", "payroll"]);
    let (_server, bo) = (team.serve().await, team.discord.user("bo"));
    assert_eq!(bo.autocomplete("show", "card", "Sal").await, []);
    assert_eq!(bo.autocomplete("list", "board", "pay").await, []);
}
