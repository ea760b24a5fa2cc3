//! The one path by which anything is sent to the Bot API. Every address here holds the token, so no error names one.

use std::time::Duration;

use anyhow::anyhow;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use reqwest::RequestBuilder;
use reqwest::multipart::Form;
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::chat::budget::{Budget, Limit, UNLIMITED, Urgency};
use crate::chat::http::{ApiBase, FILE_TIMEOUT, Http, Service, bytes_of, describe, part_of, secret_in, start_download};
use crate::chat::platform::Undelivered;
use crate::commands::{Attached, Download, Downloads};
use crate::model::tree;
use crate::present::File;

const SERVICE: Service = Service {
    origin: "https://api.telegram.org",
    domains: &[],
    user_agent: "workboard",
};
const BAD_TOKEN: &str = "Telegram does not accept the token in TELEGRAM_TOKEN. Send /token to @BotFather, and use the \
                         whole of what it gives, which looks like 123456:ABC...";

/// [Telegram's limits](https://core.telegram.org/bots/faq#my-bot-is-hitting-limits-how-do-i-avoid-this). Answers are
/// paced by those who ask, apart from a group's limit for a minute. That is counted over a little longer, since
/// requests can bunch up on their way.
const IN_A_CHAT: Limit = Limit {
    per: Duration::from_secs(3),
    shares: [4, UNLIMITED, UNLIMITED, 4, 2],
};
const IN_A_GROUP: Limit = Limit {
    per: Duration::from_secs(61),
    shares: [20, 19, 16, 15, 8],
};
const IN_ALL: Limit = Limit {
    per: Duration::from_secs(1),
    shares: [28, UNLIMITED, UNLIMITED, 24, 16],
};
/// How often a request is sent again after being told to wait.
const MOST_WAITS: usize = 5;

/// The `[telegram]` section of the config.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    api_base: Option<ApiBase>,
}

pub(super) struct Api {
    http: Http,
    token: SecretString,
    budget: Budget,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("{BAD_TOKEN}")]
    BadToken,
    /// The group has become a supergroup, with this id.
    #[error("the group has a new id")]
    Moved(i64),
    #[error("Telegram answered {status}: {description}")]
    Rejected { status: u16, description: String },
    /// There was no usable answer in time. The request may have been carried out all the same.
    #[error("Telegram is not answering: {0}")]
    Unavailable(String),
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Envelope {
    ok: bool,
    result: Value,
    description: String,
    parameters: Parameters,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Parameters {
    retry_after: Option<u64>,
    migrate_to_chat_id: Option<i64>,
}

impl Api {
    pub(super) fn new(settings: &Settings) -> anyhow::Result<Self> {
        // It goes into a path, where any other character could change what is asked for.
        let is_token = |token: &SecretString| {
            let token = token.expose_secret();
            token.contains(':')
                && token
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || b":_-".contains(&byte))
        };
        Ok(Self {
            http: Http::new(&SERVICE, settings.api_base.as_ref())?,
            token: secret_in("TELEGRAM_TOKEN")
                .filter(is_token)
                .ok_or_else(|| anyhow!(BAD_TOKEN))?,
            budget: Budget::default(),
        })
    }

    /// For a method that writes nothing in a chat.
    pub(super) async fn call<T: DeserializeOwned>(&self, method: &str, body: Value) -> Result<T, Failure> {
        let body = without_nulls(body);
        self.send(method, method, &[], Urgency::Answer, |request| request.json(&body))
            .await
    }

    /// Waits up to `wait` for updates. Asking from `offset` tells Telegram that all before it are done with.
    pub(super) async fn updates(&self, offset: Option<i64>, wait: Duration) -> Result<Vec<Value>, Failure> {
        const METHOD: &str = "getUpdates";
        // Telegram keeps the last list that it was given, even by another program.
        let kinds = ["message", "callback_query", "my_chat_member"];
        let body = without_nulls(json!({ "offset": offset, "timeout": wait.as_secs(), "allowed_updates": kinds }));
        let limit = wait + Duration::from_secs(10);
        self.send(METHOD, METHOD, &[], Urgency::Answer, |request| {
            request.json(&body).timeout(limit)
        })
        .await
    }

    /// For a method that posts or changes a message in `chat`, and so takes from its budget.
    pub(super) async fn write<T: DeserializeOwned>(
        &self,
        method: &str,
        chat: i64,
        urgency: Urgency,
        mut body: Value,
        file: Option<&File>,
    ) -> Result<T, Failure> {
        body["chat_id"] = chat.into();
        let body = without_nulls(body);

        let fill = |request: RequestBuilder| match (file, body.as_object()) {
            (Some(file), Some(fields)) => {
                let add = |form: Form, (name, value): (&String, &Value)| form.text(name.clone(), value.to_string());
                let form = fields.iter().fold(Form::new().percent_encode_noop(), add);
                request
                    .multipart(form.part("document", part_of(file)))
                    .timeout(FILE_TIMEOUT)
            }
            _ => request.json(&body),
        };
        self.send(method, &chat.to_string(), limits_of(chat), urgency, fill)
            .await
    }

    pub(super) async fn reserve(&self, chat: i64, urgency: Urgency) {
        self.budget.reserve(&chat.to_string(), limits_of(chat), urgency).await;
    }

    async fn send<T: DeserializeOwned>(
        &self,
        method: &str,
        account: &str,
        limits: &[Limit],
        urgency: Urgency,
        fill: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<T, Failure> {
        let url = format!("{}/bot{}/{method}", self.http.base(), self.token.expose_secret());
        for _ in 0..MOST_WAITS {
            self.budget.spend(account, limits, urgency).await;
            if !limits.is_empty() {
                self.budget.spend("", &[IN_ALL], urgency).await;
            }
            let response = fill(self.http.client.post(&url)).send().await?;
            let status = response.status();
            // A proxy in front of Telegram answers in HTML, and then the status is all there is to go by.
            let answer: Envelope = serde_json::from_slice(&response.bytes().await?).unwrap_or_default();
            // A proxy may also quote the address that it was asked for.
            let description = answer.description.replace(self.token.expose_secret(), "…");
            return match (status.as_u16(), answer.parameters.migrate_to_chat_id) {
                _ if answer.ok => {
                    tree::read(&answer.result).map_err(|_| Failure::Unavailable(format!("an odd answer to {method}")))
                }
                (429, _) => {
                    self.budget
                        .pause(account, Duration::from_secs(answer.parameters.retry_after.unwrap_or(1)));
                    continue;
                }
                (_, Some(chat)) => Err(Failure::Moved(chat)),
                (401, _) => Err(Failure::BadToken),
                (404, _) if method == "getMe" && !description.is_empty() => Err(Failure::BadToken),
                (status @ 400..500, _) => Err(Failure::Rejected { status, description }),
                _ => Err(Failure::Unavailable(status.to_string())),
            };
        }
        Err(Failure::Unavailable("its rate limit is used up".to_owned()))
    }
}

impl Downloads for Api {
    fn open<'a>(&'a self, file: &'a Attached) -> BoxFuture<'a, Result<Download, String>> {
        async move {
            let found: Value = self
                .call("getFile", json!({ "file_id": file.source }))
                .await
                .map_err(|it| it.to_string())?;
            let path = found["file_path"].as_str().ok_or("Telegram does not say where it is")?;
            let url = format!("{}/file/bot{}/{path}", self.http.base(), self.token.expose_secret());
            start_download(self.http.client.get(url)).await.map(bytes_of)
        }
        .boxed()
    }
}

fn limits_of(chat: i64) -> &'static [Limit] {
    if chat < 0 {
        &[IN_A_CHAT, IN_A_GROUP]
    } else {
        &[IN_A_CHAT]
    }
}

/// Telegram reads a null as the text "null".
fn without_nulls(mut body: Value) -> Value {
    if let Some(fields) = body.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    body
}

impl Failure {
    pub(super) fn is_outage(&self) -> bool {
        matches!(self, Self::Unavailable(_))
    }

    /// Telegram's errors have no codes, only these words.
    pub(super) fn says(&self, words: &str) -> bool {
        matches!(self, Self::Rejected { description, .. } if description.contains(words))
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        Self::Unavailable(describe(error))
    }
}

impl From<Failure> for Undelivered {
    fn from(failure: Failure) -> Self {
        const OF_THE_PLACE: [&str; 5] = ["chat not found", "thread not found", "TOPIC_", "rights", "CHAT_"];
        match failure {
            _ if ["to edit not found", "to pin not found", "to delete not found"]
                .iter()
                .any(|it| failure.says(it)) =>
            {
                Self::Deleted
            }
            Failure::Rejected { status: 400 | 413, .. } if !OF_THE_PLACE.iter().any(|words| failure.says(words)) => {
                Self::Unacceptable(failure.to_string())
            }
            Failure::Rejected { .. } => Self::Forbidden(failure.to_string()),
            // Nothing is given up over a token, since the next start may have a good one.
            Failure::BadToken | Failure::Moved(_) | Failure::Unavailable(_) => Self::Unavailable(failure.to_string()),
        }
    }
}
