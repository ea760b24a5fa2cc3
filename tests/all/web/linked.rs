//! An OpenClaw agent's sessions on the page.

use workboard::model::Status;

use super::site::{HOSTILE, Site, attributes, path};
use crate::support::agent::assert_holds;
use crate::support::install::Install;
use crate::support::openclaw::Openclaw;

#[tokio::test]
async fn a_writer_adds_a_session_to_the_board_and_opens_another_for_a_card() {
    let (claw, install) = (Openclaw::start().await, Install::new());
    claw.with(|state| {
        state.chat("agent:main:main", HOSTILE);
        state.set_session("agent:main:main", serde_json::json!({ "label": HOSTILE }));
    });
    install.configure(&format!("[agents.main]\nruntime = 'openclaw'\nurl = '{}'", claw.url));
    let site = Site::on(install).await;
    let (writer, reader) = (site.guest("write").await, site.guest("read").await);
    assert_eq!(reader.get("/sessions").await.status(), 403);

    let list = writer.page("/sessions").await;
    assert!(list.contains("&lt;img src=x") && !list.contains("<img src=x"), "{list}");
    let key = attributes(&list, "value", "agent:").remove(0);
    let (status, outcome) = writer
        .post("/sessions", &[("agent", "main"), ("key", &key), ("board", "default")])
        .await;
    assert_eq!(
        (status, site.titles(Status::Running)),
        (200, vec![HOSTILE.to_owned()]),
        "{outcome}"
    );

    let session = path(&site.titled("By hand").await, "/session");
    assert_eq!(reader.post(&session, &[("agent", "main")]).await.0, 403);
    assert_eq!(writer.post(&session, &[("agent", "main")]).await.0, 200);
    assert_holds(reader.page(&session).await, "/chat/main/dashboard/");
}
