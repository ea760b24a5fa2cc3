//! Every RPC method and MCP tool, by taking card after card through its whole life.

use std::time::Duration;

use serde_json::{Value, json};

use crate::bench::{Bench, Known};
use crate::chat::Chat;
use crate::clients::{Caller, Socket};
use crate::report::{Sheet, rounds};
use crate::seed::sentence;
use crate::support::gateway::{Gateway, secret};

const METHODS: usize = 50;

struct Script<'a, C> {
    caller: C,
    /// Whether the caller is RPC's, and so goes by the first of a step's two names.
    rpc: bool,
    sheet: &'a mut Sheet,
}

impl<C: Caller> Script<'_, C> {
    /// `names` is "METHOD TOOL", with `-` where there is none. `variant` tells two cases of one operation apart.
    async fn step_as(&mut self, names: &str, variant: &str, params: Value) -> Value {
        let (method, tool) = names.split_once(' ').unwrap();
        match if self.rpc { method } else { tool } {
            "-" => Value::Null,
            name => {
                let (result, time) = self.caller.timed(name, params).await;
                self.sheet.record_time(&format!("{name}{variant}"), time);
                result
            }
        }
    }

    async fn step(&mut self, names: &str, params: Value) -> Value {
        self.step_as(names, "", params).await
    }

    async fn create(&mut self, title: &str) -> Value {
        self.step("cards.create create", json!({ "title": title })).await["card"]["id"].take()
    }

    async fn everything(&mut self, known: &Known) {
        for round in rounds(6) {
            self.step("cards.runs runs", json!({ "id": known.finished(round) }))
                .await;
            self.step("- read", json!({ "id": known.finished(round) })).await;
            self.step_as("cards.runs read", ", 10,000 comments", json!({ "id": known.talkative }))
                .await;
            self.step_as(
                "cards.list list",
                ", a page of 50",
                json!({ "limit": 50, "boardId": "default" }),
            )
            .await;
            self.step("cards.stats stats", json!({})).await;
            self.step("boards.list boards", json!({})).await;
            self.step("cards.dispatch dispatch", json!({})).await;
            self.step("cards.dispatchWithOptions -", json!({ "maxStarts": 1 }))
                .await;
        }
        for round in rounds(10).take(200) {
            let id = self
                .create(&sentence(&mut fastrand::Rng::with_seed(round as u64), 6))
                .await;
            self.plan(&id, round).await;
            self.work(&id).await;
            self.administer(&id).await;
        }
        for _ in 0..20 {
            // The new parent descends from the whole chain, all of which the search for a cycle must walk.
            let (child, grandchild) = (self.create("Child").await, self.create("Grandchild").await);
            self.step(
                "cards.linkDependency link",
                json!({ "parentId": child, "childId": grandchild }),
            )
            .await;
            let link = json!({ "parentId": known.chain[1], "childId": child });
            self.step_as("cards.linkDependency link", ", below a chain of 1,000", link)
                .await;
        }
    }

    async fn plan(&mut self, id: &Value, round: usize) {
        self.step(
            "cards.update -",
            json!({ "id": id, "priority": "high", "labels": ["label-0"] }),
        )
        .await;
        self.step("cards.move move", json!({ "id": id, "status": "triage" }))
            .await;
        self.step(
            "cards.specify specify",
            json!({ "id": id, "notes": "Done when the test passes" }),
        )
        .await;
        self.step("cards.bulk -", json!({ "ids": [id], "patch": { "priority": "low" } }))
            .await;
        self.step("cards.link -", json!({ "id": id, "url": "https://example.com" }))
            .await;
        self.step("cards.promote promote", json!({ "id": id })).await;
        self.step("cards.reassign reassign", json!({ "id": id, "agentId": "agent-1" }))
            .await;
        let (epic, children) = (
            self.create("Epic").await,
            json!([{ "title": "One" }, { "title": "Two" }]),
        );
        self.step(
            "cards.decompose decompose",
            json!({ "id": epic, "children": children, "completeParent": false }),
        )
        .await;
        self.step(
            "cards.captureSession -",
            json!({ "sessionKey": format!("chat-{round}"), "title": "Chat" }),
        )
        .await;
        self.step("cards.archive -", json!({ "id": epic })).await;
        self.step("cards.delete -", json!({ "id": self.rpc.then_some(epic) }))
            .await;
    }

    async fn work(&mut self, id: &Value) {
        let card = json!({ "id": id });
        let held = if self.rpc {
            json!({ "id": id, "ownerId": "bench" })
        } else {
            card.clone()
        };
        self.step("cards.claim claim", held.clone()).await;
        self.step("cards.heartbeat heartbeat", held.clone()).await;
        self.step("cards.comment comment", json!({ "id": id, "body": "Halfway there" }))
            .await;
        self.step(
            "cards.proof proof",
            json!({ "id": id, "status": "passed", "command": "cargo test" }),
        )
        .await;
        self.step("cards.artifact -", json!({ "id": id, "path": "report.html" }))
            .await;
        self.step(
            "cards.workerLog worker_log",
            json!({ "id": id, "message": "Compiling" }),
        )
        .await;
        let file = json!({ "id": id, "fileName": "notes.txt", "contentBase64": "AAAA".repeat(1000) });
        let added = self.step("cards.attachments.add attachment_add", file).await;
        let file = &added["card"]["metadata"]["attachments"][0]["id"];
        self.step("cards.attachments.list -", card.clone()).await;
        self.step("cards.attachments.get attachment_read", json!({ "id": file }))
            .await;
        self.step(
            "cards.attachments.delete attachment_delete",
            json!({ "id": id, "attachmentId": file }),
        )
        .await;
        self.step("cards.release release", held.clone()).await;
        for ending in [
            "cards.reclaim reclaim",
            "cards.block block",
            "cards.protocolViolation protocol_violation",
        ] {
            self.step("cards.claim claim", held.clone()).await;
            self.step(ending, card.clone()).await;
            self.step("cards.unblock unblock", card.clone()).await;
        }
        self.step("cards.claim claim", held).await;
        self.step("cards.complete complete", json!({ "id": id, "summary": "Shipped" }))
            .await;
    }

    async fn administer(&mut self, id: &Value) {
        let board = json!({ "id": "spare" });
        self.step("boards.upsert board_create", board.clone()).await;
        self.step("boards.archive board_archive", board.clone()).await;
        self.step("boards.delete board_delete", board).await;
        let made = self
            .step("notifications.subscribe notify_subscribe", json!({ "cardId": id }))
            .await;
        let subscription = &made["subscription"]["id"];
        self.step("notifications.list notify_list", json!({})).await;
        self.step(
            "notifications.events notify_events",
            json!({ "subscriptionId": subscription }),
        )
        .await;
        self.step(
            "notifications.advance notify_advance",
            json!({ "subscriptionId": subscription }),
        )
        .await;
        self.step("notifications.delete notify_unsubscribe", json!({ "id": subscription }))
            .await;
    }

    fn operations_timed(&self) -> usize {
        let names = self.sheet.cases().filter_map(|case| case.split(',').next());
        names.collect::<std::collections::BTreeSet<_>>().len()
    }
}

pub async fn measure_rpc(Bench { team, known }: Bench, sheet: &mut Sheet) {
    let gateway = Gateway::on(team.install).await;
    let mut script = Script {
        caller: Socket::open(&gateway).await,
        rpc: true,
        sheet,
    };
    if known.is_read_whole() {
        let first = script
            .caller
            .request("workboard.cards.list", json!({ "boardId": "default" }));
        script
            .sheet
            .record_time("cards.list, the first after a start", first.await.1);
    }
    for (case, method) in [
        ("cards.list, every card", "cards.list"),
        ("cards.export", "cards.export"),
        ("cards.diagnostics", "cards.diagnostics"),
        ("cards.diagnostics.refresh", "cards.diagnostics.refresh"),
    ] {
        for _ in rounds(1).take_while(|_| known.is_read_whole()) {
            let (_, time) = script
                .caller
                .request(&format!("workboard.{method}"), json!({ "boardId": "default" }))
                .await;
            script.sheet.record_time(case, time);
        }
    }
    script.everything(&known).await;
    for _ in 0..7 {
        let id = script.create("Work").await;
        script.step("cards.start -", json!({ "id": id })).await;
        tokio::time::sleep(Duration::from_millis(200)).await;
        script.step("cards.retry -", json!({ "id": id })).await;
        tokio::time::sleep(Duration::from_millis(200)).await;
        script.step("cards.approve -", json!({ "id": id })).await;
        let claimed = json!({ "id": script.create("Claimed").await, "ownerId": "outsider" });
        script.caller.timed("cards.claim", claimed.clone()).await;
        script.step("cards.stop -", json!({ "id": claimed["id"] })).await;
    }
    assert!(
        !known.is_read_whole() || script.operations_timed() == METHODS,
        "a method was not timed"
    );
    for _ in rounds(1) {
        let (reply, time) = script.caller.send("list", &[]).await;
        assert!(reply.contains("Review"), "{reply}");
        script.sheet.record_time("chat.send, list", time);
    }
}

pub async fn measure_mcp(Bench { team, known }: Bench, sheet: &mut Sheet) {
    let gateway = Gateway::on(team.install).await;
    let mut script = Script {
        caller: gateway.tools(&secret("write")),
        rpc: false,
        sheet,
    };
    script.everything(&known).await;
    assert_eq!(
        script.operations_timed(),
        script.caller.list().await.len(),
        "a tool was not timed"
    );
}
