//! The one path by which anything is sent to Slack. Some of its addresses are secrets, so no error names one.

use std::time::Duration;

use anyhow::ensure;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE, RETRY_AFTER};
use reqwest::{Response, StatusCode};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;
use url::Url;

use super::wire::{Place, text};
use crate::chat::budget::{Budget, Limit, UNLIMITED, Urgency};
use crate::chat::http::{ApiBase, FILE_TIMEOUT, Http, Service, body_of, bytes_of, describe, secret_in, start_download};
use crate::chat::platform::Undelivered;
use crate::commands::{Attached, Download, Downloads};
use crate::present::File;

const SERVICE: Service = Service {
    origin: "https://slack.com",
    domains: &["slack.com"],
    user_agent: "workboard",
};
pub(super) const BAD_BOT_TOKEN: &str = "Slack does not accept the token in SLACK_BOT_TOKEN. At https://api.slack.com/apps \
                                        open the app's Install App page, and use its Bot User OAuth Token, which starts with xoxb-";
const BAD_APP_TOKEN: &str = "Slack does not accept the token in SLACK_APP_TOKEN. At https://api.slack.com/apps open the \
                             app's Basic Information page, and generate an App-Level Token with connections:write. It starts with xapp-";
const TOKEN_ERRORS: [&str; 6] = [
    "invalid_auth",
    "not_authed",
    "token_revoked",
    "token_expired",
    "account_inactive",
    "not_allowed_token_type",
];
/// After these, the request may have been carried out.
const OUTAGE_ERRORS: [&str; 4] = [
    "internal_error",
    "fatal_error",
    "service_unavailable",
    "request_timeout",
];

/// [Slack's limits](https://docs.slack.dev/apis/web-api/rate-limits): about one post a second in a channel, and 50 edits
/// a minute in the whole workspace. Answers are paced by those who ask.
const POSTS_IN_A_CHANNEL: Limit = Limit {
    per: Duration::from_secs(3),
    shares: [4, UNLIMITED, UNLIMITED, 4, 2],
};
const EDITS: Limit = Limit {
    per: Duration::from_secs(60),
    shares: [48, 46, 46, 40, 30],
};
/// How often a request is sent again after being told to wait.
const MOST_WAITS: usize = 5;

/// The `[slack]` section of the config.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    api_base: Option<ApiBase>,
}

pub(super) struct Api {
    http: Http,
    bot_token: SecretString,
    app_token: SecretString,
    budget: Budget,
    /// The socket outlives the bot's token, so only a request can show that the token has gone.
    pub revoked: CancellationToken,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    /// With the fix.
    #[error("{0}")]
    BadToken(&'static str),
    #[error("the Slack app lacks the scope {0}. Add it on the app's OAuth & Permissions page, and reinstall the app")]
    MissingScope(String),
    /// With Slack's code.
    #[error("Slack answered {0}")]
    Rejected(String),
    /// There was no usable answer in time. The request may have been carried out all the same.
    #[error("Slack is not answering: {0}")]
    Unavailable(String),
}

impl Api {
    pub(super) fn new(settings: &Settings) -> anyhow::Result<Self> {
        let [bot_token, app_token] =
            ["SLACK_BOT_TOKEN", "SLACK_APP_TOKEN"].map(|name| secret_in(name).unwrap_or_default());
        let is_like = |token: &SecretString, start| {
            token.expose_secret().starts_with(start)
                && token.expose_secret().bytes().all(|byte| byte.is_ascii_graphic())
        };
        ensure!(
            !is_like(&bot_token, "xapp-") || !is_like(&app_token, "xoxb-"),
            "SLACK_BOT_TOKEN and SLACK_APP_TOKEN are swapped"
        );
        ensure!(is_like(&bot_token, "xoxb-"), BAD_BOT_TOKEN);
        ensure!(is_like(&app_token, "xapp-"), BAD_APP_TOKEN);
        Ok(Self {
            http: Http::new(&SERVICE, settings.api_base.as_ref())?,
            bot_token,
            app_token,
            budget: Budget::default(),
            revoked: CancellationToken::new(),
        })
    }

    pub(super) async fn call(&self, method: &str, arguments: Value) -> Result<Value, Failure> {
        self.call_as(Urgency::Answer, method, arguments).await
    }

    /// For a post or an edit, which waits its turn.
    pub(super) async fn call_as(&self, urgency: Urgency, method: &str, arguments: Value) -> Result<Value, Failure> {
        if method == "chat.postMessage" {
            self.budget
                .spend(text(&arguments["channel"]), &[POSTS_IN_A_CHANNEL], urgency)
                .await;
        }
        let answer = self.send(&self.bot_token, method, &arguments, urgency).await;
        answer.map(|(body, _)| body).inspect_err(|failure| {
            if matches!(failure, Failure::BadToken(_)) {
                self.revoked.cancel();
            }
        })
    }

    pub(super) async fn reserve_edit(&self, urgency: Urgency) {
        self.budget.reserve("chat.update", &[EDITS], urgency).await;
    }

    /// Who the bot is, and the scopes that its token has if Slack says.
    pub(super) async fn introduce(&self) -> Result<(Value, Option<String>), Failure> {
        self.send(&self.bot_token, "auth.test", &json!({}), Urgency::Answer)
            .await
    }

    /// It holds a ticket, which works once.
    pub(super) async fn socket_address(&self) -> Result<Url, Failure> {
        match self
            .send(&self.app_token, "apps.connections.open", &json!({}), Urgency::Answer)
            .await
        {
            Ok((opened, _)) => self.locate(text(&opened["url"])),
            Err(Failure::BadToken(_) | Failure::MissingScope(_)) => Err(Failure::BadToken(BAD_APP_TOKEN)),
            Err(failure) => Err(failure),
        }
    }

    /// Answers a command or a press. Its `response_url` works five times in 30 minutes, even where the bot is no member.
    pub(super) async fn respond(&self, response_url: &str, body: &Value) -> Result<(), Failure> {
        checked(
            self.http
                .client
                .post(self.locate(response_url)?)
                .json(body)
                .send()
                .await?,
        )
    }

    pub(super) async fn upload(&self, place: &Place, file: &File) -> Result<(), Failure> {
        let slot = self
            .call(
                "files.getUploadURLExternal",
                json!({ "filename": file.name, "length": file.bytes() }),
            )
            .await?;
        let request = self
            .http
            .client
            .post(self.locate(text(&slot["upload_url"]))?)
            .timeout(FILE_TIMEOUT);
        let request = request
            .header(CONTENT_LENGTH, file.bytes())
            .header(CONTENT_TYPE, "application/octet-stream");
        checked(request.body(body_of(file)).send().await?)?;
        let shown =
            json!({ "files": [{ "id": slot["file_id"] }], "channel_id": place.channel, "thread_ts": place.thread });
        self.call("files.completeUploadExternal", shown).await.map(drop)
    }

    fn locate(&self, address: &str) -> Result<Url, Failure> {
        self.http
            .locate(address)
            .ok_or_else(|| Failure::Rejected("with an address that is not its own".to_owned()))
    }

    /// Sends a form, since not every method takes JSON.
    async fn send(
        &self,
        token: &SecretString,
        method: &str,
        arguments: &Value,
        urgency: Urgency,
    ) -> Result<(Value, Option<String>), Failure> {
        let fields = arguments
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, value)| !value.is_null());
        let form: Vec<_> = fields
            .map(|(name, value)| (name, value.as_str().map_or_else(|| value.to_string(), str::to_owned)))
            .collect();
        let url = format!("{}/api/{method}", self.http.base().trim_end_matches("/api"));
        for _ in 0..MOST_WAITS {
            self.budget
                .spend(method, if method == "chat.update" { &[EDITS] } else { &[] }, urgency)
                .await;
            let response = self
                .http
                .client
                .post(&url)
                .bearer_auth(token.expose_secret())
                .form(&form)
                .send()
                .await?;
            let header = |name| {
                response
                    .headers()
                    .get(name)
                    .and_then(|value| value.to_str().ok())
                    .map(str::to_owned)
            };
            let (status, scopes) = (response.status(), header("x-oauth-scopes"));
            if status == StatusCode::TOO_MANY_REQUESTS {
                let seconds = header(RETRY_AFTER.as_str()).and_then(|seconds| seconds.parse().ok());
                self.budget.pause(method, Duration::from_secs(seconds.unwrap_or(1)));
                continue;
            }
            let body: Value = serde_json::from_slice(&response.bytes().await?).unwrap_or_default();
            return match text(&body["error"]) {
                _ if body["ok"] == true => Ok((body, scopes)),
                "" => Err(Failure::Unavailable(status.to_string())),
                "missing_scope" => Err(Failure::MissingScope(text(&body["needed"]).to_owned())),
                code if TOKEN_ERRORS.contains(&code) => Err(Failure::BadToken(BAD_BOT_TOKEN)),
                code if OUTAGE_ERRORS.contains(&code) || status.is_server_error() => {
                    Err(Failure::Unavailable(code.to_owned()))
                }
                code => Err(Failure::Rejected(code.to_owned())),
            };
        }
        Err(Failure::Unavailable("its rate limit is used up".to_owned()))
    }
}

/// For the addresses that answer with only a status.
fn checked(response: Response) -> Result<(), Failure> {
    match response.status() {
        status if status.is_success() => Ok(()),
        status if status.is_client_error() && status != StatusCode::TOO_MANY_REQUESTS => {
            Err(Failure::Rejected(status.to_string()))
        }
        status => Err(Failure::Unavailable(status.to_string())),
    }
}

impl Downloads for Api {
    /// A file's source is its id. In a shared channel, an event has nothing else of it.
    fn open<'a>(&'a self, file: &'a Attached) -> BoxFuture<'a, Result<Download, String>> {
        async move {
            let found = self
                .call("files.info", json!({ "file": file.source }))
                .await
                .map_err(|it| it.to_string())?;
            let url = self
                .http
                .locate(text(&found["file"]["url_private"]))
                .ok_or("it is kept outside Slack")?;
            let response =
                start_download(self.http.client.get(url).bearer_auth(self.bot_token.expose_secret())).await?;
            // Slack refuses a download with a sign-in page, and calls that a success.
            let is_page = response
                .headers()
                .get(CONTENT_TYPE)
                .is_some_and(|kind| kind.as_bytes().starts_with(b"text/html"));
            if is_page
                && (response.content_length().is_none() || response.content_length() != found["file"]["size"].as_u64())
            {
                return Err(
                    "Slack sent its sign-in page in place of it. The app may lack the scope files:read".to_owned(),
                );
            }
            Ok(bytes_of(response))
        }
        .boxed()
    }
}

impl Failure {
    pub(super) fn is(&self, wanted: &str) -> bool {
        matches!(self, Self::Rejected(code) if code == wanted)
    }

    pub(super) fn is_outage(&self) -> bool {
        matches!(self, Self::Unavailable(_))
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        Self::Unavailable(describe(error))
    }
}

impl From<Failure> for Undelivered {
    fn from(failure: Failure) -> Self {
        match &failure {
            _ if failure.is("message_not_found") => Self::Deleted,
            Failure::Rejected(code) if code.starts_with("invalid_") || code.starts_with("msg_") => {
                Self::Unacceptable(failure.to_string())
            }
            Failure::Rejected(_) | Failure::MissingScope(_) => Self::Forbidden(failure.to_string()),
            // Nothing is given up over a token, since the next start may have a good one.
            Failure::BadToken(_) | Failure::Unavailable(_) => Self::Unavailable(failure.to_string()),
        }
    }
}
