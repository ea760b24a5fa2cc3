//! Files that people send, and files that come back.

use base64::prelude::{BASE64_STANDARD, Engine};
use workboard::model::MAX_FILE_BYTES;

use super::{on_each_platform, on_those_that, with_agent};
use crate::support::agent::{PIXEL, assert_holds, attempts};
use crate::support::chat::{DOWNLOAD, Fault, File};

#[test]
fn files_on_a_command_and_on_a_reply_are_kept_and_reach_the_worker() {
    on_each_platform(async |room| {
        with_agent(&room, "");
        let (_server, cy) = (room.serve().await, room.chat.member("cy"));
        let screenshot = File::new("shot.png", BASE64_STANDARD.decode(PIXEL).unwrap());

        let created = cy
            .say_with("create Checkout crashes", &[screenshot])
            .saying("With shot.png")
            .await;
        cy.reply_with(&created, "", &[File::new("../../trace.txt", "KeyError")])
            .saying("trace.txt")
            .await;
        cy.reply(&created, "start");

        let seen = room
            .install
            .recorded("prompt", &room.install.id_by_title("Checkout crashes"))
            .await;
        let path = seen["prompt"]
            .as_str()
            .unwrap()
            .split_whitespace()
            .find(|it| it.starts_with('/') && it.ends_with("trace.txt"));
        assert!(path.is_some_and(|path| !path.contains("/../")), "{seen}");
        assert_eq!(seen["images"], serde_json::json!(["image/png"]));
    });
}

#[test]
fn a_file_that_cannot_be_taken_is_said_and_nothing_of_it_is_kept() {
    on_each_platform(async |room| {
        let (_server, [bo, cy]) = (room.serve().await, ["bo", "cy"].map(|name| room.chat.member(name)));
        let downloads = || room.chat.with(|world| world.traffic().count(DOWNLOAD));
        let small = [File::new("log.txt", "Lines")];

        let large = cy
            .say_with("create Large", &[File::new("dump.bin", vec![0; MAX_FILE_BYTES + 1])])
            .await;
        assert!(
            large.says("Created") && large.says("dump.bin was not taken: it is over 20 MiB"),
            "{large:?}"
        );
        assert!(cy.say_with("list", &small).await.says("log.txt was not taken"));
        assert!(bo.say_with("create Mine", &small).await.says("a writer can do that"));
        assert_eq!(downloads(), 0);

        for fault in [Fault::Status(404), Fault::LoseAnswer] {
            room.chat.with(|world| world.traffic().inject(DOWNLOAD, [fault; 3]));
            let answer = cy.say_with("create Broken", &small).await;
            assert!(
                answer.says("Created") && answer.says("log.txt was not taken"),
                "{answer:?}"
            );
            assert!(!answer.says(room.chat.facts().ticket), "{answer:?}");
        }
        assert_eq!(room.install.stored_files(), [""; 0]);
    });
}

#[test]
fn text_too_long_for_its_field_is_kept_whole_as_a_file() {
    on_each_platform(async |room| {
        let (_server, cy) = (room.serve().await, room.chat.member("cy"));
        let trace = |end| format!("Traceback\n{}{end}", "KeyError: cart\n".repeat(200));

        let pasted = room.chat.member("bo").chatter(&trace("first"), &[]);
        let created = cy
            .reply(&pasted, &format!("create Crash --notes {}", "Seen again. ".repeat(125)))
            .saying("Created")
            .await;
        cy.reply(&created, &trace("second")).saying("comment.txt").await;

        let files = room.install.stored_files();
        assert_eq!(files.len(), 2);
        assert_holds(&files[0], &trace("first"));
        assert_eq!(files[1], trace("second"));
    });
}

#[test]
fn a_workers_artifact_comes_back_with_its_notice() {
    on_each_platform(async |room| {
        with_agent(&room, "");
        let _server = room.serve().await;
        let report = r#"call complete {"summary": "Written up", "artifacts": [{"path": "report.md"}]}"#;
        room.start(&["run echo Findings > report.md", report]);

        assert!(room.chat.post("general", "Written up").await.says("report.md"));
        assert_eq!(room.chat.file("report.md").await, "Findings\n");
    });
}

#[test]
fn words_wait_for_a_file_that_was_sent_before_them_and_a_blip_loses_no_file() {
    on_each_platform(async |room| {
        let (_server, cy) = (room.serve().await, room.chat.member("cy"));
        let created = cy.say("create Layout").saying("Created").await;
        room.chat
            .with(|world| world.traffic().inject(DOWNLOAD, [Fault::Status(500); 2]));

        cy.reply_with(&created, "first", &[File::new("shot.txt", "Pixels")]);
        room.chat.has_tried(DOWNLOAD, 1).await;
        cy.reply(&created, "second").saying("second").await;

        let comments = &room.install.card(&room.install.id_by_title("Layout"))["metadata"]["comments"];
        assert_eq!([&comments[0]["body"], &comments[1]["body"]], ["first", "second"]);
        assert_eq!(room.install.stored_files(), ["Pixels"]);
    });
}

#[test]
fn a_card_does_not_start_without_its_file() {
    on_each_platform(async |room| {
        with_agent(&room, "");
        let (_server, cy) = (room.serve().await, room.chat.member("cy"));
        room.chat
            .with(|world| world.traffic().inject(DOWNLOAD, [Fault::Status(500); 3]));
        let log = [File::new("log.txt", "Lines")];

        let held = cy.say_with("create Crash --run", &log).saying("did not start").await;
        let card = room.install.card(&room.install.id_by_title("Crash"));
        assert!(card["status"] == "todo" && attempts(&card).is_empty(), "{card}");
        cy.reply_with(&held, "comment", &log).saying("With log.txt").await;
    });
}

#[test]
fn a_file_that_follows_its_notice_comes_over_a_lost_answer_and_a_crash() {
    on_those_that(
        |it| it.name != "discord",
        async |room| {
            with_agent(&room, "");
            let upload = if room.chat.facts().name == "slack" {
                "files.getUploadURLExternal"
            } else {
                "sendDocument"
            };
            let report = r#"call complete {"summary": "Written up", "artifacts": [{"path": "report.md"}]}"#;
            let mut server = room.serve().await;
            room.start(&["run echo Findings > report.md", &room.install.gate("shown"), report]);
            room.chat.shows("progress", |it| it.says("Running")).await;
            room.chat.spoil_posts(&[Fault::LoseAnswer]);
            room.chat
                .with(|world| world.traffic().inject(upload, [Fault::Status(500); 100]));
            room.install.open_gate("shown");
            room.chat.has_tried(upload, 1).await;
            room.install.all_told().await;
            server.kill().await;

            room.chat.with(|world| world.traffic().clear_faults());
            let _server = room.serve().await;
            assert_eq!(room.chat.file("report.md").await, "Findings\n");
        },
    );
}

#[test]
fn a_crash_during_a_download_loses_neither_the_message_nor_the_words_behind_it() {
    // Telegram keeps a message itself until it has been carried out.
    on_those_that(
        |it| it.name != "telegram",
        async |room| {
            let (mut server, cy) = (room.serve().await, room.chat.member("cy"));
            let created = cy.say("create Layout").saying("Created").await;
            room.chat.with(|world| world.traffic().inject(DOWNLOAD, [Fault::Hang]));
            cy.reply_with(&created, "first", &[File::new("shot.txt", "Pixels")]);
            room.chat.has_tried(DOWNLOAD, 1).await;
            cy.reply(&created, "second");
            room.until_unfinished(2).await;
            server.kill().await;

            let _server = room.serve().await;
            room.until_unfinished(0).await;
            assert_eq!(room.comments(&room.install.id_by_title("Layout")), ["first", "second"]);
            assert_eq!(room.install.stored_files(), ["Pixels"]);
            room.chat.shows("the answer", |it| it.says("With shot.txt")).await;
        },
    );
}
