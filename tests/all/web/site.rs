//! A running server, another process's hand on its board, and visitors who speak plain HTTP.

use reqwest::header::ORIGIN;
use reqwest::redirect::Policy;
use reqwest::{Client, RequestBuilder, Response};
use serde_json::{Value, json};
use workboard::auth::{self, Grant, Sender};
use workboard::board;
use workboard::model::input::params;
use workboard::model::{Access, Card, Result, Status};
use workboard::store::{Filter, Order, Store, WriteTx};

use crate::support::browser::Browser;
use crate::support::gateway::{Gateway, secret};
use crate::support::install::Install;
use crate::support::process::{PATIENCE, Process};

/// Closes every context that text can stand in, and would set `window.struck` if any of it ran.
pub const HOSTILE: &str = r#""'></textarea></a><img src=x onerror=struck=1><script>struck=1</script>"#;

pub struct Site {
    pub server: Process,
    pub install: Install,
    pub origin: String,
    store: Store,
    owner: Grant,
}

impl Site {
    pub async fn new() -> Self {
        Self::on(Install::new()).await
    }

    pub async fn on(install: Install) -> Self {
        Self::of(Gateway::on(install).await)
    }

    pub fn of(
        Gateway {
            server,
            address,
            install,
        }: Gateway,
    ) -> Self {
        let (store, origin) = (Store::open(&install.database()).unwrap(), format!("http://{address}"));
        let owner = store
            .gate(auth::Policy::default())
            .admit(&Sender::Local { reader: false }, Access::Owner)
            .unwrap();
        Self {
            server,
            install,
            origin,
            store,
            owner,
        }
    }

    pub fn address(&self, path: &str) -> String {
        format!("{}/workboard{path}", self.origin)
    }

    pub fn link(&self) -> String {
        self.install.ok(&["dashboard"]).trim().to_owned()
    }

    pub async fn write<T: Send + 'static>(&self, write: impl FnOnce(&WriteTx) -> Result<T> + Send + 'static) -> T {
        self.store.write(&self.owner, write).await.unwrap()
    }

    pub async fn create(&self, fields: Value) -> Card {
        self.write(move |tx| board::create(tx, params(&fields)?)).await
    }

    pub async fn titled(&self, title: &str) -> Card {
        self.create(json!({ "title": title })).await
    }

    pub async fn edit(&self, card: &Card, fields: Value) {
        let target = card.into();
        self.write(move |tx| board::update(tx, &target, params(&fields)?)).await;
    }

    /// A card with [`HOSTILE`] in every text, and a `javascript:` address wherever one can go.
    pub async fn hostile_card(&self) -> Card {
        let script = "javascript:struck=1";
        let fields = json!({
            "title": HOSTILE, "notes": format!("{HOSTILE} {script} https://example.com/\"onclick=\"struck=1"),
            "labels": ["\"><img src=x>"], "agentId": HOSTILE, "sourceUrl": script, "sessionKey": HOSTILE,
            "execution": { "runId": HOSTILE, "model": HOSTILE, "status": "review" },
        });
        let id = self.create(fields).await.id;
        let entry = json!({
            "label": HOSTILE, "title": HOSTILE, "command": HOSTILE, "note": HOSTILE, "path": HOSTILE, "message": HOSTILE,
            "url": format!(" JaVa\tScript:{HOSTILE}"), "fileName": "résumé\"\r\nx: y.html", "mimeType": "text/html",
            "contentBase64": "PHNjcmlwdD5zdHJ1Y2s9MTwvc2NyaXB0Pg==",
        });
        self.write(move |tx| {
            board::add_proof(tx, &id, params(&entry)?)?;
            board::add_artifact(tx, &id, params(&entry)?)?;
            board::add_attachment(tx, &id, params(&entry)?)?;
            board::link(tx, &id, params(&entry)?)?;
            board::worker_log(tx, &id, params(&entry)?)?;
            board::comment(tx, &id, HOSTILE.parse()?)
        })
        .await
    }

    pub fn stored(&self, card: &Card) -> Option<Card> {
        self.store.read(&self.owner, |tx| tx.find_card(&card.id)).unwrap()
    }

    /// The cards of a column, from the top.
    pub fn column(&self, status: Status) -> Vec<Card> {
        let filter = Filter {
            status: Some(status),
            ..Filter::default()
        };
        self.store
            .read(&self.owner, |tx| tx.cards(&filter, Order::Columns, None, 1000))
            .unwrap()
            .items
    }

    pub fn titles(&self, status: Status) -> Vec<String> {
        self.column(status).into_iter().map(|card| card.title).collect()
    }

    pub fn stranger(&self) -> Guest<'_> {
        let http = Client::builder()
            .no_proxy()
            .redirect(Policy::none())
            .timeout(PATIENCE)
            .build()
            .unwrap();
        Guest {
            site: self,
            http,
            key: "none".to_owned(),
        }
    }

    /// Signed in with the token of this name.
    pub async fn guest(&self, token: &str) -> Guest<'_> {
        let stranger = self.stranger();
        let response = stranger
            .form("/sign-in", &[("token", &secret(token))])
            .send()
            .await
            .unwrap();
        stranger.with_key_of(response).await
    }

    /// A desktop browser, signed in by the owner's link, whose page is following the board.
    pub async fn browser(&self) -> Browser {
        self.browser_through(&self.origin).await
    }

    pub async fn browser_through(&self, origin: &str) -> Browser {
        let browser = Browser::desktop().await;
        browser.go(&self.link().replace(&self.origin, origin)).await;
        browser.is("live").await;
        browser
    }
}

pub struct Guest<'a> {
    site: &'a Site,
    pub http: Client,
    /// What the script would keep, and send with each request.
    pub key: String,
}

impl Guest<'_> {
    pub async fn with_key_of(self, response: Response) -> Self {
        let key = response.error_for_status().unwrap().text().await.unwrap();
        Self { key, ..self }
    }

    pub async fn get(&self, path: &str) -> Response {
        self.http
            .get(self.site.address(path))
            .header("workboard-key", &self.key)
            .send()
            .await
            .unwrap()
    }

    /// A page that must be there.
    pub async fn page(&self, path: &str) -> String {
        self.get(path).await.error_for_status().unwrap().text().await.unwrap()
    }

    pub fn form_from_nowhere(&self, path: &str, fields: &[(&str, &str)]) -> RequestBuilder {
        self.http
            .post(self.site.address(path))
            .header("workboard-key", &self.key)
            .form(fields)
    }

    pub fn form(&self, path: &str, fields: &[(&str, &str)]) -> RequestBuilder {
        self.form_from_nowhere(path, fields).header(ORIGIN, &self.site.origin)
    }

    /// Sends a form as the script does, and returns the status and the outcome.
    pub async fn post(&self, path: &str, fields: &[(&str, &str)]) -> (u16, Value) {
        self.post_as(&workboard::model::new_id(), path, fields).await
    }

    /// `name` is that of the write, and the same for a repeat.
    pub async fn post_as(&self, name: &str, path: &str, fields: &[(&str, &str)]) -> (u16, Value) {
        let response = self
            .form(path, fields)
            .header("workboard-write", name)
            .send()
            .await
            .unwrap();
        (response.status().as_u16(), response.json().await.unwrap())
    }
}

pub fn tile(card: &Card) -> String {
    format!("#card-{}", card.id)
}

/// Waits until a column shows just these titles.
pub async fn shows(browser: &Browser, status: Status, titles: &[&str]) {
    let shown = format!("$$('#column-{status} .title').map((it) => it.textContent).join()");
    browser.until(&format!("{shown} === {}", json!(titles.join(",")))).await;
}

pub fn path(card: &Card, rest: &str) -> String {
    format!("/cards/{}{rest}", card.id)
}

/// Each value of an attribute in `page` that starts with `start`, unescaped. Addresses lose their `/workboard`.
pub fn attributes(page: &str, name: &str, start: &str) -> Vec<String> {
    let opening = format!(" {name}=\"");
    let values = page.split(&opening).skip(1).map(|rest| rest.split('"').next().unwrap());
    let plain = values.map(|value| {
        value
            .trim_start_matches("/workboard")
            .replace("&quot;", "\"")
            .replace("&amp;", "&")
    });
    plain.filter(|value| value.starts_with(start)).collect()
}
