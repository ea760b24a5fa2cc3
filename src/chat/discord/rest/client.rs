//! Sends a call until it succeeds, is rejected, or runs out of time.

use std::time::Duration;

use reqwest::StatusCode;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue, RETRY_AFTER};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::time::{Instant, timeout_at};

use super::call::{API, Call};
use super::failure::Failure;
use super::pacing::Pacer;
use crate::chat::http::{ApiBase, Http, Service};
use crate::retry::Retry;

const SERVICE: Service = Service {
    origin: "https://discord.com",
    domains: &["discordapp.com", "discordapp.net"],
    user_agent: serenity::constants::USER_AGENT,
};
const RETRY: Retry = Retry::new(Duration::from_millis(300), Duration::from_secs(30));
const DEFAULT_RETRY_AFTER: Duration = Duration::from_secs(1);
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(24 * 60 * 60);

pub(crate) struct Rest {
    pub(in crate::chat) http: Http,
    base: String,
    authorization: HeaderValue,
    pacer: Pacer,
}

/// One try that failed.
struct Miss {
    failure: Failure,
    /// Set if Discord's rate limit turned the request away. It was not carried out, so it is safe to send again.
    retry_after: Option<Duration>,
}

impl<E: Into<Failure>> From<E> for Miss {
    fn from(failure: E) -> Self {
        Self {
            failure: failure.into(),
            retry_after: None,
        }
    }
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
    pub(in crate::chat) fn new(api_base: Option<&ApiBase>, mut authorization: HeaderValue) -> Result<Self, Failure> {
        authorization.set_sensitive(true);
        let http = Http::new(&SERVICE, api_base)?;
        Ok(Self {
            base: http.base().trim_end_matches(API).to_owned(),
            http,
            authorization,
            pacer: Pacer::new(),
        })
    }

    pub(crate) async fn fetch<T: DeserializeOwned>(&self, call: Call<'_>) -> Result<T, Failure> {
        Ok(serde_json::from_slice(&self.send(call).await?)?)
    }

    pub(crate) async fn send(&self, call: Call<'_>) -> Result<Vec<u8>, Failure> {
        let deadline = Instant::now() + call.patience();
        let should_retry = |Miss { failure, retry_after }: &Miss| {
            tracing::debug!(%failure, ?retry_after, "a request failed");
            retry_after.is_some() || (failure.is_outage() && call.is_repeatable())
        };
        RETRY
            .until(deadline)
            .run_with_retry_after(|| self.try_once(&call, deadline), should_retry, |miss| miss.retry_after)
            .await
            .map_err(|miss| miss.failure)
    }

    async fn try_once(&self, call: &Call<'_>, deadline: Instant) -> Result<Vec<u8>, Miss> {
        let mut request = call.add_body(self.http.client.request(call.method.clone(), call.url(&self.base)));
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
            return Ok(body.into());
        }
        if status.is_server_error() {
            return Err(Failure::Unavailable(status.to_string()).into());
        }
        // A proxy in front of Discord answers in HTML, and then the status is all there is to go by.
        let error: ErrorBody = serde_json::from_slice(&body).unwrap_or_default();
        if status != StatusCode::TOO_MANY_REQUESTS {
            return Err(Failure::Rejected {
                status,
                code: error.code,
                message: error.message,
            }
            .into());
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
        Err(Miss {
            failure: rate_limited(),
            retry_after: Some(wait),
        })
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
