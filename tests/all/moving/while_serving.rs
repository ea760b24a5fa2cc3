//! Importing into a board whose bot is running and starts cards unasked.

use std::fs;

use serde_json::json;

use super::helpers::card;
use crate::support::discord::id_of;
use crate::support::team::Team;

#[tokio::test(flavor = "multi_thread")]
async fn arriving_starts_no_worker_and_no_notice_until_the_board_is_resumed() {
    let team = Team::new().await;
    let (install, general) = (&team.install, id_of("general"));
    install.configure("[dispatch]\nauto = true");
    install.add_agent("builder", "boards = ['default', 'other']");
    let _server = team.serve().await;

    let blocked = json!([{ "id": "e", "kind": "moved", "at": 1, "fromStatus": "running", "toStatus": "blocked" }]);
    let expired = json!({ "claim": { "ownerId": "gone", "claimedAt": 1, "lastHeartbeatAt": 1, "expiresAt": 2 } });
    let cards = [
        card(
            "ready",
            json!({ "status": "ready", "notes": "cost 0.043215749999999994\ncomplete Done" }),
        ),
        card("blocked", json!({ "status": "blocked", "events": blocked })),
        card("expired", json!({ "status": "running", "metadata": expired })),
    ];
    fs::write(install.root().join("in.json"), json!({ "cards": cards }).to_string()).unwrap();
    install.ok(&["import", "in.json"]);

    // Once later work has been dispatched and announced, the import has had its turn at both.
    install
        .reaches(&install.scripted(&[], &["--board", "other"]), "done")
        .await;
    install.ok(&["move", &install.create("Afterwards", &[]), "--status", "blocked"]);
    team.discord.post_saying(general, "Afterwards").await;
    assert_eq!(team.discord.with(|world| world.posts(general).len()), 1);
    assert_eq!(
        (&install.card("ready")["status"], &install.card("expired")["status"]),
        (&json!("ready"), &json!("running"))
    );

    team.discord.user("ada").slash("resume", &[]).await;
    install.reaches("expired", "blocked").await;
    install.reaches("ready", "done").await;
    let cost = || install.card("ready")["metadata"]["attempts"][0]["costUsd"].as_f64();
    assert_eq!(
        crate::support::agent::eventually("the cost", cost).await,
        0.043216,
        "JSON carries this exactly"
    );
}
