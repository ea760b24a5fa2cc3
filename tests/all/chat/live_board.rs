//! The pinned message that keeps itself true.

use super::on_each_platform;
use crate::support::chat::{Right, Room, Shown};
use crate::support::process::Process;

const FOOTER: &str = "Keeps itself up to date";

async fn serve_with_a_live_board(room: &Room) -> (Process, Shown) {
    room.chat.with(|world| world.set_right("general", Right::Pin, true));
    let server = room.serve().await;
    room.chat.member("ada").command("board", &[]);
    let board = room
        .chat
        .shows("a pinned board", |it| it.is_pinned && it.says(FOOTER))
        .await;
    room.install
        .until_stored("its record", |tx| {
            Ok(tx.live_boards()?.pop().and_then(|(_, it)| it.posted))
        })
        .await;
    (server, board)
}

async fn until_gone(room: &Room, board: &Shown) {
    room.chat
        .until("a board to go", |world| {
            world.shown_since(None).iter().all(|it| it.id != board.id).then_some(())
        })
        .await;
}

#[test]
fn twenty_changes_give_a_few_edits_that_end_in_the_true_state_which_a_restart_keeps_true() {
    on_each_platform(async |room| {
        room.install
            .create("Elsewhere", &["--board", "payroll", "--status", "review"]);
        room.install.create("At work", &["--status", "running"]);
        let (mut server, first) = serve_with_a_live_board(&room).await;
        assert!(first.says("Nothing needs you"));

        let creates: Vec<_> = (0..20)
            .map(|number| format!("create Look {number} --status review"))
            .collect();
        room.install.chat(&[&creates.join("\n")]);
        let board = room.chat.edited(&first, "Needs you (20)").await;
        assert!(
            board.edits < 5 && !board.says("Elsewhere") && board.says("and 15 more in review"),
            "{board:?}"
        );
        assert!(board.text.find("Look ") < board.text.find("At work"), "{board:?}");

        server.terminate().await;
        room.install.create("While down", &["--status", "blocked"]);
        let _server = room.serve().await;
        room.chat.edited(&first, "While down").await;
    });
}

#[test]
fn a_deleted_board_comes_back_once() {
    on_each_platform(async |room| {
        let (mut server, first) = serve_with_a_live_board(&room).await;
        room.chat.with(|world| world.delete_shown(&first));
        room.install.create("A change", &[]);
        let second = room.chat.shows("a new board", |it| it.is_pinned).await;
        room.install
            .until_stored("its record", |tx| {
                Ok(tx.live_boards()?.pop().and_then(|(_, it)| it.posted))
            })
            .await;

        server.terminate().await;
        room.chat.with(|world| world.delete_shown(&second));
        let _server = room.serve().await;
        room.install
            .until_stored("its end", |tx| Ok(tx.live_boards()?.is_empty().then_some(())))
            .await;
        assert!(room.chat.posts("general", FOOTER).is_empty());
    });
}

#[test]
fn asking_again_moves_the_board_down() {
    on_each_platform(async |room| {
        let (_server, first) = serve_with_a_live_board(&room).await;
        room.chat.member("ada").command("board", &[]);
        room.chat
            .shows("a new board", |it| it.is_pinned && it.id != first.id)
            .await;
        until_gone(&room, &first).await;
        assert_eq!(room.chat.posts("general", FOOTER).len(), 1);
    });
}

#[test]
fn it_says_when_it_cannot_be_pinned_and_leaves_with_the_binding() {
    on_each_platform(async |room| {
        room.chat.with(|world| world.set_right("team", Right::Pin, false));
        let (_server, ada) = (room.serve().await, room.chat.member("ada").in_channel("team"));

        ada.command("bind", &[]).await;
        ada.command("board", &[]).await;
        let board = room.chat.post("team", "Could not be pinned").await;
        ada.command("unbind", &[]);
        until_gone(&room, &board).await;
    });
}
