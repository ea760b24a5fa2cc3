//! A request, in a form that can be sent more than once.

use std::time::Duration;

use reqwest::RequestBuilder;
use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE};
use reqwest::multipart::Form;
use serde::Serialize;
use serenity::http::{LightMethod, Route};

use super::failure::Failure;
use super::pacing::BucketKey;
use crate::chat::http::{FILE_TIMEOUT, part_of};
use crate::present::File;

pub(super) const DISCORD: &str = "https://discord.com";

/// How long a call may spend waiting for rate limits and trying again.
const PATIENCE: Duration = Duration::from_secs(30);
/// Discord forgets an interaction that has gone unacknowledged for this long.
const ACKNOWLEDGEMENT_WINDOW: Duration = Duration::from_secs(3);

pub(crate) struct Call<'a> {
    pub(super) method: LightMethod,
    route: Route<'a>,
    suffix: String,
    json: Option<String>,
    files: &'a [File],
}

impl<'a> Call<'a> {
    pub(crate) fn new(method: LightMethod, route: Route<'a>) -> Self {
        Self {
            method,
            route,
            suffix: String::new(),
            json: None,
            files: &[],
        }
    }

    pub(crate) fn get(route: Route<'a>) -> Self {
        Self::new(LightMethod::Get, route)
    }

    pub(crate) fn post(route: Route<'a>, body: &impl Serialize) -> Result<Self, Failure> {
        Self::new(LightMethod::Post, route).with_json(body)
    }

    pub(crate) fn patch(route: Route<'a>, body: &impl Serialize) -> Result<Self, Failure> {
        Self::new(LightMethod::Patch, route).with_json(body)
    }

    fn with_json(self, body: &impl Serialize) -> Result<Self, Failure> {
        Ok(Self {
            json: Some(serde_json::to_string(body)?),
            ..self
        })
    }

    pub(crate) fn with_files(self, files: &'a [File]) -> Self {
        Self { files, ..self }
    }

    /// Adds a query, or the end of a path that serenity does not know.
    pub(crate) fn with_suffix(self, suffix: String) -> Self {
        Self { suffix, ..self }
    }

    pub(super) fn url(&self, base: &str) -> String {
        let path = self.route.path();
        [base, path.trim_start_matches(DISCORD), &self.suffix].concat()
    }

    /// `None` on an interaction's routes. They use the interaction's token, are outside the global limit,
    /// and each is used too few times to need a bucket.
    pub(super) fn bucket(&self) -> Option<BucketKey> {
        match self.route {
            Route::InteractionResponse { .. }
            | Route::WebhookOriginalInteractionResponse { .. }
            | Route::WebhookFollowupMessages { .. } => None,
            route => Some((self.method, route.ratelimiting_bucket())),
        }
    }

    /// Whether a repeat is harmless when the first try may have got through. These two take no nonce.
    pub(super) fn is_repeatable(&self) -> bool {
        !matches!(
            self.route,
            Route::WebhookFollowupMessages { .. } | Route::ChannelThreads { .. }
        )
    }

    pub(super) fn patience(&self) -> Duration {
        match self.route {
            Route::InteractionResponse { .. } => ACKNOWLEDGEMENT_WINDOW,
            _ => PATIENCE,
        }
    }

    pub(super) fn add_body(&self, request: RequestBuilder) -> RequestBuilder {
        match self.json.clone() {
            None if self.method == LightMethod::Get => request,
            None => request.header(CONTENT_LENGTH, 0),
            Some(json) if self.files.is_empty() => request.header(CONTENT_TYPE, "application/json").body(json),
            Some(json) => {
                let form = Form::new().percent_encode_noop().text("payload_json", json);
                let add = |form: Form, (index, file)| form.part(format!("files[{index}]"), part_of(file));
                request
                    .multipart(self.files.iter().enumerate().fold(form, add))
                    .timeout(FILE_TIMEOUT)
            }
        }
    }
}
