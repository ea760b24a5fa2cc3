//! Sends a call until it succeeds, is rejected, or runs out of patience.

use std::time::Duration;

use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue, RETRY_AFTER};
use reqwest::{Client, StatusCode, redirect};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::time::{Instant, sleep, timeout_at};
use url::Url;

use super::call::{Call, DISCORD};
use super::failure::Failure;
use super::pacing::Pacer;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
const FIRST_BACKOFF: Duration = Duration::from_millis(200);
const DEFAULT_RETRY_AFTER: Duration = Duration::from_secs(1);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

pub struct Rest {
    client: Client,
    base: String,
    authorization: HeaderValue,
    pacer: Pacer,
}

enum Answer {
    Body(Vec<u8>),
    TooSoon(Duration),
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ErrorBody {
    code: u32,
    message: String,
    retry_after: Option<f64>,
    global: bool,
}

impl Rest {
    pub fn new(api_base: Option<&Url>, mut authorization: HeaderValue) -> Result<Self, Failure> {
        authorization.set_sensitive(true);
        let client = Client::builder()
            .user_agent(serenity::constants::USER_AGENT)
            .timeout(REQUEST_TIMEOUT)
            .redirect(redirect::Policy::none());
        let client = if api_base.is_some() { client.no_proxy() } else { client };
        let base = api_base.map_or(DISCORD, |url| {
            url.as_str().trim_end_matches('/').trim_end_matches("/api/v10")
        });
        Ok(Self {
            client: client.build()?,
            base: base.to_owned(),
            authorization,
            pacer: Pacer::new(),
        })
    }

    /// Lets serenity share our client, which saves it loading the TLS roots again.
    pub fn http_client(&self) -> Client {
        self.client.clone()
    }

    pub async fn fetch<T: DeserializeOwned>(&self, call: Call<'_>) -> Result<T, Failure> {
        Ok(serde_json::from_slice(&self.send(call).await?)?)
    }

    pub async fn send(&self, call: Call<'_>) -> Result<Vec<u8>, Failure> {
        let deadline = Instant::now() + call.patience();
        let mut backoff = FIRST_BACKOFF;
        loop {
            let (wait, failure) = match self.try_once(&call, deadline).await {
                Ok(Answer::Body(body)) => return Ok(body),
                Ok(Answer::TooSoon(wait)) => (wait, rate_limited()),
                Err(failure @ Failure::Unavailable(_)) if call.is_repeatable() => {
                    backoff *= 2;
                    (backoff / 2, failure)
                }
                Err(failure) => return Err(failure),
            };
            if Instant::now() + wait >= deadline {
                return Err(failure);
            }
            tracing::debug!(%failure, ?wait, "trying a request again");
            sleep(wait).await;
        }
    }

    async fn try_once(&self, call: &Call<'_>, deadline: Instant) -> Result<Answer, Failure> {
        let mut request = call.add_body(self.client.request(call.method.reqwest_method(), call.url(&self.base)));
        let mut turn = None;
        if let Some(bucket) = call.bucket() {
            turn = Some(
                timeout_at(deadline, self.pacer.turn(bucket))
                    .await
                    .map_err(|_| rate_limited())?,
            );
            request = request.header(AUTHORIZATION, &self.authorization);
        }
        let response = request.send().await?;
        let (status, headers) = (response.status(), response.headers());
        let retry_after = header_seconds(headers, RETRY_AFTER.as_str());
        if let (Some(turn), Some(wait)) = (&mut turn, spent_bucket_reopens_after(headers)) {
            turn.close_bucket_for(wait);
        }
        let body = response.bytes().await?;
        if status.is_success() {
            return Ok(Answer::Body(body.into()));
        }
        if status.is_server_error() {
            return Err(Failure::Unavailable(status.to_string()));
        }
        // A proxy in front of Discord answers in HTML, and then the status is all there is to go by.
        let error: ErrorBody = serde_json::from_slice(&body).unwrap_or_default();
        if status != StatusCode::TOO_MANY_REQUESTS {
            return Err(Failure::Rejected {
                status,
                code: error.code,
                message: error.message,
            });
        }
        let wait = error
            .retry_after
            .and_then(seconds)
            .or(retry_after)
            .unwrap_or(DEFAULT_RETRY_AFTER);
        match &mut turn {
            _ if error.global => self.pacer.close_all_for(wait),
            Some(turn) => turn.close_bucket_for(wait),
            None => {}
        }
        Ok(Answer::TooSoon(wait))
    }
}

fn rate_limited() -> Failure {
    Failure::Unavailable("its rate limit is used up".to_owned())
}

fn spent_bucket_reopens_after(headers: &HeaderMap) -> Option<Duration> {
    headers
        .get("x-ratelimit-remaining")
        .filter(|remaining| *remaining == "0")?;
    header_seconds(headers, "x-ratelimit-reset-after")
}

fn header_seconds(headers: &HeaderMap, name: &str) -> Option<Duration> {
    seconds(headers.get(name)?.to_str().ok()?.parse().ok()?)
}

fn seconds(count: f64) -> Option<Duration> {
    Duration::try_from_secs_f64(count)
        .ok()
        .map(|wait| wait.min(LONGEST_RETRY_AFTER))
}
