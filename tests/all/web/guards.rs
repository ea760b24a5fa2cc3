//! Who gets in, and what a page or a file can do once it is in a browser.

use reqwest::Method;
use reqwest::header::{
    ACCESS_CONTROL_ALLOW_ORIGIN, CONTENT_DISPOSITION, CONTENT_SECURITY_POLICY, CONTENT_TYPE, ORIGIN, SET_COOKIE,
};
use serde_json::json;
use workboard::model::{Card, Status};

use super::site::{Site, attributes, path};
use crate::support::gateway::{Gateway, secret};
use crate::support::install::Install;

const FIELDS: &[(&str, &str)] = &[
    ("title", "x"),
    ("from", "todo"),
    ("status", "done"),
    ("archived", "true"),
    ("comment", "x"),
    ("base", "{}"),
];

fn writes(card: &Card) -> Vec<String> {
    let on_card = [
        "/edit", "/move", "/archive", "/delete", "/comment", "/start", "/retry", "/stop", "/session", "/unlink",
        "/reply", "/approve",
    ];
    [
        "/new",
        "/dispatch",
        "/resume",
        "/sessions",
        "/requests/1",
        "/allowances/1/withdraw",
        "/uploads?name=a",
    ]
    .map(String::from)
    .into_iter()
    .chain(on_card.map(|rest| path(card, rest)))
    .collect()
}

#[tokio::test]
async fn a_stranger_gets_the_sign_in_form_and_nothing_of_the_board() {
    let site = Site::new().await;
    let card = site.titled("Payroll").await;
    let mut stranger = site.stranger();
    stranger.key = format!("{}0", site.guest("read").await.key);

    let on_card = ["", "/edit", "/session", "/older/comments?skip=0", "/attempts/1"].map(|rest| path(&card, rest));
    let others = [
        "",
        "/changes",
        "/agents",
        "/columns/todo?cursor=n0.0.0.0",
        "/new",
        "/sessions",
        "/attachments/1",
    ];
    for address in others.into_iter().chain(on_card.iter().map(String::as_str)) {
        let response = stranger.get(address).await;
        assert_eq!(response.status(), 401, "{address}");
        assert!(!response.text().await.unwrap().contains("Payroll"), "{address}");
        let opened = stranger.http.get(site.address(address)).send().await.unwrap();
        let page = opened.text().await.unwrap();
        assert!(
            page.contains("workboard dashboard") && !page.contains("Payroll"),
            "{address}"
        );
    }
    for address in writes(&card) {
        assert_eq!(stranger.post(&address, FIELDS).await.0, 401, "{address}");
    }
    assert_eq!(site.column(Status::Todo), [card]);
}

#[tokio::test]
async fn the_dashboard_link_signs_in_once_and_fetching_it_does_not_spend_it() {
    let site = Site::new().await;
    let (link, stranger) = (site.link(), site.stranger());
    for look in [stranger.http.head(&link), stranger.http.get(&link)] {
        assert_eq!(look.send().await.unwrap().status(), 200);
    }
    let code = link.split_once("#code=").unwrap().1;
    let first = stranger.form("/sign-in", &[("code", code)]).send().await.unwrap();
    assert!(!first.headers().contains_key(SET_COOKIE));
    let (status, second) = stranger.post("/sign-in", &[("code", code)]).await;
    assert_eq!(
        (status, &second["said"]),
        (401, &json!("That link has been used, or has expired."))
    );

    let owner = stranger.with_key_of(first).await;
    assert_eq!(owner.post("/new", &[("title", "Mine")]).await.0, 200);
    assert_eq!(owner.post("/links", &[]).await.0, 401, "a key must not make links");
    assert!(!site.server.output().contains(code) && !site.server.output().contains(&owner.key));
}

#[test]
fn dashboard_says_so_when_no_server_is_running() {
    assert!(Install::new().run(&["dashboard"]).failure().contains("workboard serve"));
}

#[tokio::test]
async fn only_a_token_that_may_read_signs_in_and_guessing_locks_nobody_out() {
    let site = Site::new().await;
    let stranger = site.stranger();
    assert_eq!(stranger.post("/sign-in", &[("token", &secret("worker"))]).await.0, 403);
    let mut statuses = Vec::new();
    for _ in 0..100 {
        statuses.push(stranger.post("/sign-in", &[("token", "a-guess")]).await.0);
    }
    assert!(statuses[0] == 401 && statuses.contains(&429), "{statuses:?}");
    assert!(site.guest("read").await.page("").await.contains("Read only"));
}

#[tokio::test]
async fn signing_in_again_or_out_ends_the_key_on_the_server() {
    let site = Site::new().await;
    let first = site.guest("read").await;
    let again = first
        .form("/sign-in", &[("token", &secret("write"))])
        .send()
        .await
        .unwrap();
    let second = site.stranger().with_key_of(again).await;
    assert_eq!(first.get("").await.status(), 401);
    assert_eq!(second.get("").await.status(), 200);
    assert_eq!(second.form("/sign-out", &[]).send().await.unwrap().status(), 200);
    assert_eq!(second.get("").await.status(), 401);
}

#[tokio::test]
async fn a_reader_is_offered_no_write_and_is_refused_each() {
    let site = Site::new().await;
    let card = site.titled("Renew the certificate").await;
    let reader = site.guest("read").await;

    let page = reader.page(&path(&card, "")).await;
    assert!(page.contains("Renew the certificate"));
    for control in ["data-write", "data-writable", "data-menu", "/new", "/edit"] {
        assert!(!page.contains(control), "{control}");
    }
    for address in writes(&card) {
        let (status, outcome) = reader.post(&address, FIELDS).await;
        assert_eq!(status, 403, "{address}");
        assert!(outcome["said"].as_str().unwrap().contains("operator.write"));
    }
    for form in ["/new", "/sessions", &path(&card, "/edit")] {
        assert_eq!(reader.get(form).await.status(), 403, "{form}");
    }
    assert_eq!(site.column(Status::Todo), [card]);
}

#[tokio::test]
async fn text_that_was_edited_out_is_shown_to_writers_and_to_no_reader_or_agent() {
    let gateway = Gateway::start().await;
    let (reader, writer) = (gateway.rpc("read").await, gateway.rpc("write").await);
    let id = writer
        .create(json!({ "title": "Use hunter2", "notes": "Try\nhunter2" }))
        .await;
    let patch = json!({ "title": "Use the vault", "notes": "" });
    writer.ok("cards.update", json!({ "id": id, "patch": patch })).await;
    let has_it = |answer: &dyn ToString| answer.to_string().contains("hunter2");

    assert!(has_it(&writer.ok("cards.list", json!({})).await));
    for method in ["cards.list", "cards.export"] {
        assert!(!has_it(&reader.ok(method, json!({})).await), "{method}");
    }
    for bearer in [writer.claim(&id, "ada").await, secret("write"), secret("read")] {
        let card = gateway.tools(&bearer).call("read", json!({ "id": id })).await.unwrap();
        assert!(!has_it(&card) && card.to_string().contains("title, notes"), "{card}");
    }
    assert!(has_it(&gateway.install.ok(&["export"])));

    let (site, address) = (Site::of(gateway), format!("/cards/{id}"));
    assert!(has_it(&site.guest("write").await.page(&address).await));
    assert!(!has_it(&site.guest("read").await.page(&address).await));
}

#[tokio::test]
async fn another_port_of_a_listed_host_may_send_no_key_and_read_no_answer() {
    let install = Install::new();
    install.configure("[gateway]\nlisten = '127.0.0.1:0'\nhosts = ['board.example.com']");
    let site = Site::on(install).await;
    let http = site.stranger().http;
    for (method, status) in [(Method::OPTIONS, 200), (Method::GET, 200), (Method::POST, 401)] {
        let request = http.request(method, site.address("/new")).form(FIELDS);
        let response = request
            .header(ORIGIN, "https://board.example.com:9999")
            .send()
            .await
            .unwrap();
        assert_eq!(response.status(), status);
        assert!(!response.headers().contains_key(ACCESS_CONTROL_ALLOW_ORIGIN));
    }
    assert!(site.install.cards().is_empty());
}

#[tokio::test]
async fn a_write_must_come_from_our_own_page() {
    let site = Site::new().await;
    let card = site.titled("Keep me").await;
    let writer = site.guest("write").await;
    for address in writes(&card)
        .iter()
        .map(String::as_str)
        .chain(["/sign-in", "/sign-out"])
    {
        let request = || writer.form_from_nowhere(address, FIELDS);
        assert_eq!(request().send().await.unwrap().status(), 403, "{address}");
        for origin in ["https://example.com", "null", "http://127.0.0.1:1"] {
            assert_eq!(
                request().header(ORIGIN, origin).send().await.unwrap().status(),
                403,
                "{address} {origin}"
            );
        }
    }
    assert_eq!(site.column(Status::Todo), [card]);
}

#[tokio::test]
async fn every_answer_carries_the_policy_and_loads_nothing_from_elsewhere() {
    let site = Site::new().await;
    let (writer, stranger) = (site.guest("write").await, site.stranger());
    for response in [
        writer.get("").await,
        writer.get("/cards/none").await,
        stranger.http.get(site.address("")).send().await.unwrap(),
    ] {
        let policy = response.headers()[CONTENT_SECURITY_POLICY].to_str().unwrap();
        assert!(policy.starts_with("default-src 'none'") && policy.contains("frame-ancestors 'none'"));
        assert!(!policy.contains("unsafe") && !policy.contains('*'));
        assert_eq!(response.headers()["x-content-type-options"], "nosniff");
        assert_eq!(response.headers()["cache-control"], "no-store");
        for source in attributes(&response.text().await.unwrap(), "src", "") {
            assert_eq!(stranger.get(&source).await.status(), 200, "{source}");
        }
    }
}

#[tokio::test]
async fn hostile_text_stays_text_on_every_page() {
    let site = Site::new().await;
    let card = site.hostile_card().await;
    let writer = site.guest("write").await;
    let page = writer.page(&path(&card, "")).await;
    let transcript = writer
        .page(&attributes(&page, "href", &path(&card, "/attempts/"))[0])
        .await;
    let report = writer.post("/dispatch", &[]).await.1["sheet"]
        .as_str()
        .unwrap()
        .to_owned();
    let (form, search) = (
        writer.page(&path(&card, "/edit")).await,
        writer.page("?search=\"><img src=x").await,
    );
    let missing = writer.get("/cards/<img src=x").await;
    assert_eq!(missing.headers()[CONTENT_TYPE], "application/json");

    for page in [page, transcript, report, form, search] {
        assert!(page.contains("&lt;img src=x"), "{page}");
        assert!(
            !page.contains("<img src=x") && !page.contains("<script>") && !page.contains("\"onclick"),
            "{page}"
        );
        for address in attributes(&page, "href", "") {
            assert!(address.is_empty() || address.starts_with(['/', '#', '?']) || address.starts_with("https://"));
        }
    }
}

#[tokio::test]
async fn an_attachment_is_downloaded_whatever_it_claims_to_be() {
    let site = Site::new().await;
    let card = site.hostile_card().await;
    let reader = site.guest("read").await;
    let file = reader
        .get(&attributes(&reader.page(&path(&card, "")).await, "href", "/attachments/")[0])
        .await;
    assert_eq!(file.headers()[CONTENT_TYPE], "application/octet-stream");
    assert_eq!(
        file.headers()[CONTENT_DISPOSITION],
        "attachment; filename*=UTF-8''r%C3%A9sum%C3%A9%22%20x%3A%20y.html"
    );
    assert_eq!(file.headers()[CONTENT_SECURITY_POLICY], "default-src 'none'; sandbox");
    assert_eq!(file.text().await.unwrap(), "<script>struck=1</script>");
}

#[tokio::test]
async fn the_stamp_differs_after_a_change() {
    let site = Site::new().await;
    let reader = site.guest("read").await;
    let before = reader.page("/changes").await;
    site.titled("News").await;
    assert_ne!(reader.page(&format!("/changes?since={before}")).await, before);
}
