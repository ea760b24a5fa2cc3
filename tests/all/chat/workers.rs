//! What the channel sees of a worker: its progress, and the facts that come with its report.

use super::{on_each_platform, with_agent};
use crate::support::git::checkout;

#[test]
fn a_report_is_posted_once_with_its_cost_and_all_of_its_diff() {
    on_each_platform(async |room| {
        with_agent(&room, "workspace = 'shop'\nrequire_review = true");
        checkout(&room.install.root().join("shop"), &[("README.md", "A shop\n")]);
        let _server = room.serve().await;
        let report = r#"call complete {"summary": "Fixed it", "proof": {"status": "passed", "command": "cargo test"}}"#;
        room.start(&[report, "run echo mended > work.txt", "cost 0.4"]);

        let notice = room.chat.offering("Approve", "Fixed it").await;
        assert!(
            ["cargo test", "$0.40", "Branch workboard/"]
                .iter()
                .all(|fact| notice.says(fact)),
            "{notice:?}"
        );
        assert!(room.chat.file("changes.diff").await.contains("+mended"));
        room.chat
            .member("bo")
            .press(&notice, "Changes")
            .saying("work.txt")
            .await;
        room.chat.member("ada").press(&notice, "Approve");
        assert_eq!(
            room.chat.edited(&notice, "Approved: Scripted").await.labels(),
            ["Changes"]
        );
        room.install.all_told().await;
        assert_eq!(room.chat.posts("general", "Fixed it").len(), 1);
    });
}

#[test]
fn a_crash_and_a_silent_end_are_each_announced_as_what_they_are() {
    on_each_platform(async |room| {
        with_agent(&room, "slots = 2");
        let _server = room.serve().await;
        room.start(&["say Thinking", "exit 3"]);
        room.start(&["say My last words", "end"]);

        room.chat.offering("Retry", "❌ Failed").await;
        let notice = room.chat.post("general", "Needs review").await;
        assert!(
            notice.says("without reporting") && notice.says("My last words"),
            "{notice:?}"
        );
    });
}

#[test]
fn progress_is_one_message_an_attempt_and_one_thread_a_card_which_keeps_the_result() {
    on_each_platform(async |room| {
        with_agent(&room, "");
        let (_server, has_threads) = (room.serve().await, room.chat.facts().has_threads);
        let steps: Vec<_> = (1..=30).map(|number| format!("step Edit file{number}")).collect();
        let card = room.start(&[
            &room.install.gate("begin"),
            &steps.join("\n"),
            &room.install.gate("end"),
            "complete All edited",
        ]);
        let first = room.chat.shows("progress", |it| it.says("Running")).await;
        assert_eq!(first.thread.is_some(), has_threads);

        room.install.open_gate("begin");
        assert!(room.chat.edited(&first, "Step 30: Edit file30").await.edits <= 2);
        room.chat.member("ada").press(&first, "Stop");
        assert!(room.chat.edited(&first, "has ended").await.buttons.is_empty());

        room.install.chat(&[&format!("retry {card}")]);
        let second = room
            .chat
            .shows("more progress", |it| it.says("Running") && it.id != first.id)
            .await;
        assert_eq!(second.thread, first.thread);
        room.install.open_gate("end");
        assert_eq!(
            room.chat.edited(&second, "has ended").await.says("All edited"),
            has_threads
        );
    });
}

#[test]
fn after_a_crash_the_progress_message_is_closed_and_the_channel_is_told() {
    on_each_platform(async |room| {
        with_agent(&room, "");
        let mut server = room.serve().await;
        room.start(&["step Begin", &room.install.gate("never")]);
        let progress = room.chat.shows("progress", |it| it.says("Running")).await;
        room.install
            .until_stored("its record", |tx| Ok(tx.open_progress()?.pop()))
            .await;
        server.kill().await;

        let _server = room.serve().await;
        room.chat.edited(&progress, "has ended").await;
        room.chat.post("general", "interrupted").await;
    });
}
