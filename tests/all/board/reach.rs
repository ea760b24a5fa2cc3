//! What a grant does not reach does not exist for it.

use serde_json::json;
use workboard::auth::Scope;
use workboard::board;
use workboard::model::{ClaimKey, Error, Status};
use workboard::store::{Filter, Order};

use crate::support::scene::{Scene, refusal};

#[test]
fn a_reader_cannot_write() {
    let refused = Scene::default()
        .as_client(Scope::Read)
        .call(board::create, json!({ "title": "Mine" }));
    assert_eq!(
        refusal(refused),
        "Only an owner, or someone with operator.write, can do that. You have operator.read."
    );
}

#[test]
fn from_a_bound_channel_other_boards_do_not_exist() {
    let scene = Scene::default();
    let secret = scene
        .create(json!({ "title": "Salary review", "boardId": "payroll", "status": "scheduled", "scheduledAt": 1 }));
    let child = scene.create(json!({ "title": "Shop review", "boardId": "shop", "parents": [secret] }));
    let shop = scene.in_channel_of("shop");

    let search = Filter {
        search: Some("review".into()),
        ..Filter::default()
    };
    for filter in [Filter::default(), search] {
        let page = shop
            .read(|tx| tx.summaries(&filter, Order::Attention, None, 10))
            .unwrap();
        assert_eq!((page.total.count, page.items.len(), &page.items[0].id), (1, 1, &child));
    }
    assert!(matches!(
        shop.read(|tx| tx.card_by_prefix(secret.short())),
        Err(Error::NotFound(_))
    ));
    assert!(matches!(shop.move_to(&secret, "done"), Err(Error::NotFound(_))));
    assert!(shop.read(|tx| tx.parents(&tx.card(&child)?)).unwrap().is_empty());
    assert!(
        shop.read(|tx| tx.events_after(0, 100))
            .unwrap()
            .iter()
            .all(|logged| logged.board.as_str() == "shop")
    );
    assert_eq!(shop.read(board::list_boards).unwrap().len(), 1);
    let created = shop.call(board::create, json!({ "title": "t", "boardId": "payroll" }));
    for outcome in [created, shop.on(&child, board::update, json!({ "boardId": "payroll" }))] {
        assert!(refusal(outcome).contains("only an owner can reach another"));
    }
    assert!(shop.delete(&child).unwrap().reference_updates.is_empty());
    shop.pass();
    assert_eq!(scene.status(&secret), Status::Scheduled);
    assert_eq!(scene.card(&shop.create(json!({}))).board.as_str(), "shop");
}

#[test]
fn a_worker_reads_its_family_and_changes_only_its_own_card() {
    let scene = Scene::default();
    let (parent, stranger) = (
        scene.create(json!({ "status": "done" })),
        scene.create(json!({ "agentId": "builder" })),
    );
    scene
        .on(&stranger, board::complete, json!({ "summary": "Not for the worker" }))
        .unwrap();
    let own = scene.create(json!({ "parents": [parent], "agentId": "builder" }));
    let worker = scene.as_worker(&scene.claim(&own, "builder").unwrap());

    assert_eq!(worker.card(&parent).id, parent);
    assert!(matches!(worker.read(|tx| tx.card(&stranger)), Err(Error::NotFound(_))));
    assert!(
        !worker
            .read(|tx| board::worker_context(tx, &tx.card(&own)?))
            .unwrap()
            .contains("Not for the worker")
    );
    for refused in [
        worker.on(&parent, board::comment, json!("Hello")).map(drop),
        worker.on(&own, board::update, json!({ "boardId": "other" })).map(drop),
        worker.on(&own, board::update, json!({ "agentId": "other" })).map(drop),
        worker
            .on(
                &own,
                board::update,
                json!({ "workspace": { "kind": "dir", "path": "/" } }),
            )
            .map(drop),
        worker.on(&own, board::reassign, json!({})).map(drop),
        worker.call(board::upsert_board, json!({ "name": "Mine" })).map(drop),
        worker.call(board::subscribe, json!({ "target": "me" })).map(drop),
        worker.read(|tx| board::stats(tx, None)).map(drop),
        worker.write(|tx| board::data_pass(tx, None)).map(drop),
    ] {
        assert!(matches!(refused, Err(Error::Denied { .. })), "{refused:?}");
    }
}

#[test]
fn a_workers_new_cards_are_its_children_on_its_board_and_in_its_workspace() {
    let scene = Scene::default();
    let workspace = json!({ "kind": "dir", "path": "/srv/shop" });
    let own = scene.create(json!({ "boardId": "shop", "workspace": workspace }));
    let other = scene.create(json!({ "boardId": "shop", "idempotencyKey": "guessable", "title": "Private" }));
    let worker = scene.as_worker(&scene.claim(&own, "builder").unwrap());

    let child = scene.view(&worker.create(json!({ "status": "ready", "idempotencyKey": "guessable" })));
    let automation = &child["metadata"]["automation"];
    assert_eq!(
        [&child["title"], &child["status"], &automation["boardId"]],
        ["A card", "todo", "shop"]
    );
    assert_eq!(
        (&automation["workspace"], &automation["createdByCardId"]),
        (&workspace, &json!(own))
    );
    for mut fields in [
        json!({ "boardId": "other" }),
        json!({ "parents": [other] }),
        json!({ "workspace": { "kind": "scratch" } }),
    ] {
        fields["title"] = "Escape".into();
        assert!(matches!(worker.call(board::create, fields), Err(Error::Denied { .. })));
    }
}

#[test]
fn only_a_generated_key_is_a_bearer() {
    let scene = Scene::default();
    let id = scene.create(json!({}));
    let chosen = ClaimKey::generate().unwrap();
    scene
        .on(
            &id,
            board::claim,
            json!({ "ownerId": "builder", "token": chosen.expose() }),
        )
        .unwrap();
    assert!(refusal(scene.as_worker(&chosen).read(|tx| tx.card(&id))).contains("claim key is not valid"));
    scene
        .on(&id, board::heartbeat, json!({ "token": chosen.expose() }))
        .unwrap();
}
