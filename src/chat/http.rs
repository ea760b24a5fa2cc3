//! What the platforms' HTTP clients share: where requests may go, and keeping tokens out of errors.

use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt};
use reqwest::multipart::Part;
use reqwest::{Body, Client, RequestBuilder, Response, redirect};
use secrecy::SecretString;
use serde::Deserialize;
use url::Url;

use crate::commands::Download;
use crate::present::File;

const REQUEST_TIMEOUT: Duration = Duration::from_secs(10);
/// Enough for 20 MiB on a slow line.
pub(super) const FILE_TIMEOUT: Duration = Duration::from_secs(180);

/// A proxy or test server that takes a platform's place.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Url")]
pub(super) struct ApiBase(Url);

impl TryFrom<Url> for ApiBase {
    type Error = &'static str;

    fn try_from(url: Url) -> Result<Self, Self::Error> {
        let is_base = matches!(url.scheme(), "http" | "https") && url.query().is_none() && url.fragment().is_none();
        is_base
            .then_some(Self(url))
            .ok_or("api_base is an http or https address, such as http://127.0.0.1:9000")
    }
}

/// Where a platform really is.
pub(super) struct Service {
    pub origin: &'static str,
    /// The domains of the addresses that it hands out.
    pub domains: &'static [&'static str],
    pub user_agent: &'static str,
}

pub(super) struct Http {
    pub client: Client,
    service: &'static Service,
    api_base: Option<Url>,
}

impl Http {
    pub(super) fn new(service: &'static Service, api_base: Option<&ApiBase>) -> reqwest::Result<Self> {
        // A redirect would take the token somewhere else.
        let client = Client::builder()
            .user_agent(service.user_agent)
            .timeout(REQUEST_TIMEOUT)
            .redirect(redirect::Policy::none());
        let client = if api_base.is_some() { client.no_proxy() } else { client };
        Ok(Self {
            client: client.build()?,
            service,
            api_base: api_base.map(|base| base.0.clone()),
        })
    }

    /// With no slash at its end.
    pub(super) fn base(&self) -> &str {
        self.api_base
            .as_ref()
            .map_or(self.service.origin, |url| url.as_str().trim_end_matches('/'))
    }

    /// Where to send a request for an address that the platform handed out. `None` if that is not the platform's.
    /// With `api_base` set, it goes to that server whatever it names.
    pub(super) fn locate(&self, address: &str) -> Option<Url> {
        let mut url: Url = address.parse().ok()?;
        let Some(base) = &self.api_base else {
            let is_under = |domain: &&str| {
                let rest = url.domain().and_then(|host| host.strip_suffix(domain));
                rest.is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
            };
            let is_theirs = matches!(url.scheme(), "https" | "wss") && self.service.domains.iter().any(is_under);
            return is_theirs.then_some(url);
        };
        let family = if url.scheme().starts_with("ws") { "ws" } else { "http" };
        url.set_scheme(&base.scheme().replacen("http", family, 1)).ok()?;
        url.set_host(base.host_str()).ok()?;
        url.set_port(base.port()).ok()?;
        Some(url)
    }
}

/// Takes a token as people paste it: with spaces or quotes around it.
pub(super) fn secret_in(variable: &str) -> Option<SecretString> {
    let pasted = std::env::var_os(variable)?;
    let pasted = pasted.to_string_lossy();
    let secret = pasted.trim().trim_matches(['"', '\'']).trim();
    (!secret.is_empty()).then(|| secret.into())
}

/// The error with its causes, and without its address, which may hold a token.
pub(super) fn describe(error: reqwest::Error) -> String {
    format!("{:#}", anyhow::Error::new(error.without_url()))
}

pub(super) async fn start_download(request: RequestBuilder) -> Result<Response, String> {
    let response = request.timeout(FILE_TIMEOUT).send().await.map_err(describe)?;
    match response.status() {
        status if status.is_success() => Ok(response),
        status => Err(format!("the download was answered with {status}")),
    }
}

pub(super) fn bytes_of(response: Response) -> Download {
    response
        .bytes_stream()
        .map_err(|error| std::io::Error::other(describe(error)))
        .boxed()
}

pub(super) fn body_of(file: &File) -> Body {
    Body::wrap_stream(file.read())
}

pub(super) fn part_of(file: &File) -> Part {
    Part::stream_with_length(body_of(file), file.bytes()).file_name(file.name.replace(['"', '\\'], "_"))
}

#[cfg(test)]
mod tests {
    use super::*;

    const SERVICE: Service = Service {
        origin: "https://slack.com",
        domains: &["slack.com"],
        user_agent: "test",
    };

    fn located(api_base: Option<&str>, address: &str) -> Option<String> {
        let api_base = api_base.map(|base| ApiBase(base.parse().unwrap()));
        Http::new(&SERVICE, api_base.as_ref())
            .unwrap()
            .locate(address)
            .map(String::from)
    }

    #[test]
    fn a_token_follows_only_the_platforms_own_addresses() {
        for own in [
            "https://files.slack.com/a?b",
            "wss://wss-primary.slack.com/link/?ticket=1",
        ] {
            assert_eq!(located(None, own).as_deref(), Some(own));
        }
        for other in [
            "http://files.slack.com/",
            "https://notslack.com/",
            "https://slack.com.example/",
            "https://slack.com@a.example/",
        ] {
            assert_eq!(located(None, other), None, "{other}");
        }
    }

    #[test]
    fn with_an_api_base_nothing_goes_to_the_real_service() {
        let base = Some("http://127.0.0.1:9");
        assert_eq!(
            located(base, "https://files.slack.com/a?b").unwrap(),
            "http://127.0.0.1:9/a?b"
        );
        assert_eq!(
            located(base, "wss://wss.slack.com/link").unwrap(),
            "ws://127.0.0.1:9/link"
        );
    }
}
