//! Boards' settings reach their cards.

use serde_json::json;
use workboard::auth::Scope;
use workboard::board;
use workboard::model::Status;

use crate::support::scene::{Scene, refusal};

#[test]
fn defaults_apply_to_new_cards_that_name_nothing_else() {
    let scene = Scene::default();
    let defaults = json!({
        "id": "ops",
        "defaultWorkspace": { "kind": "dir", "path": "/srv/ops" },
        "orchestration": { "defaultAssignee": "builder" },
    });
    scene.call(board::upsert_board, defaults).unwrap();
    let plain = scene.view(&scene.create(json!({ "boardId": "ops" })));
    assert_eq!(
        [&plain["agentId"], &plain["metadata"]["automation"]["workspace"]["path"]],
        ["builder", "/srv/ops"]
    );
    let own =
        scene.view(&scene.create(json!({ "boardId": "ops", "agentId": "other", "workspace": { "kind": "scratch" } })));
    assert_eq!(
        [&own["agentId"], &own["metadata"]["automation"]["workspace"]["kind"]],
        ["other", "scratch"]
    );
}

#[test]
fn only_an_admins_path_is_unrestricted() {
    let scene = Scene::default();
    let writer = scene.as_client(Scope::Write);
    let at =
        |path| json!({ "workspace": { "kind": "dir", "path": path }, "workspaceAccess": { "unrestricted": true } });
    let unrestricted = |id| {
        scene
            .card(id)
            .metadata
            .automation
            .workspace_access
            .unwrap()
            .unrestricted
    };

    let (by_admin, by_writer) = (
        scene.as_client(Scope::Admin).create(at("/srv/a")),
        writer.create(at("/srv/a")),
    );
    assert!(unrestricted(&by_admin) && !unrestricted(&by_writer));
    writer.on(&by_admin, board::update, at("/etc")).unwrap();
    assert!(!unrestricted(&by_admin));

    writer
        .call(
            board::upsert_board,
            json!({ "defaultWorkspace": { "kind": "dir", "path": "/etc" } }),
        )
        .unwrap();
    let inherited = scene.create(json!({}));
    assert!(!unrestricted(&inherited));
}

#[test]
fn an_archived_board_does_not_dispatch_and_an_unknown_one_cannot_be_archived() {
    let scene = Scene::default();
    let archive = |name: &'static str| scene.write(move |tx| board::archive_board(tx, name.parse()?, true));
    let id = scene.create(json!({ "boardId": "ops", "status": "scheduled", "scheduledAt": 1 }));
    archive("ops").unwrap();
    assert_eq!(refusal(archive("opps")), "Board not found: opps");
    scene.pass();
    assert_eq!(scene.status(&id), Status::Scheduled);
    assert_eq!(scene.read(board::list_boards).unwrap().len(), 2);
}
