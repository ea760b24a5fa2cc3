//! A request, in a form that can be sent more than once.

use std::time::Duration;

use reqwest::header::{CONTENT_LENGTH, CONTENT_TYPE};
use reqwest::multipart::Form;
use reqwest::{Method, RequestBuilder};
use serde::Serialize;

use super::failure::Failure;
use super::pacing::BucketKey;
use super::route::Route;
use crate::chat::http::{FILE_TIMEOUT, part_of};
use crate::present::File;

pub(super) const API: &str = "/api/v10";

/// How long a call may spend waiting for rate limits and trying again.
const PATIENCE: Duration = Duration::from_secs(30);
/// Discord forgets an interaction that has gone unacknowledged for this long.
const ACKNOWLEDGEMENT_WINDOW: Duration = Duration::from_secs(3);

pub(crate) struct Call<'a> {
    pub(super) method: Method,
    route: Route<'a>,
    query: String,
    json: Option<String>,
    files: &'a [File],
}

impl<'a> Call<'a> {
    pub(crate) fn new(method: Method, route: Route<'a>) -> Self {
        Self {
            method,
            route,
            query: String::new(),
            json: None,
            files: &[],
        }
    }

    pub(crate) fn get(route: Route<'a>) -> Self {
        Self::new(Method::GET, route)
    }

    pub(crate) fn post(route: Route<'a>, body: &impl Serialize) -> Result<Self, Failure> {
        Self::new(Method::POST, route).with_json(body)
    }

    pub(crate) fn patch(route: Route<'a>, body: &impl Serialize) -> Result<Self, Failure> {
        Self::new(Method::PATCH, route).with_json(body)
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

    pub(crate) fn with_query(self, query: String) -> Self {
        Self { query, ..self }
    }

    pub(super) fn url(&self, base: &str) -> String {
        [base, API, &self.route.path(), &self.query].concat()
    }

    pub(super) fn bucket(&self) -> Option<BucketKey> {
        Some((self.method.clone(), self.route.bucket()?))
    }

    /// Whether a repeat is harmless when the first try may have got through. These two take no nonce.
    pub(super) fn is_repeatable(&self) -> bool {
        !matches!(self.route, Route::FollowUp(..) | Route::Threads(_))
    }

    pub(super) fn patience(&self) -> Duration {
        match self.route {
            Route::Callback(..) => ACKNOWLEDGEMENT_WINDOW,
            _ => PATIENCE,
        }
    }

    pub(super) fn add_body(&self, request: RequestBuilder) -> RequestBuilder {
        match self.json.clone() {
            None if self.method == Method::GET => request,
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
