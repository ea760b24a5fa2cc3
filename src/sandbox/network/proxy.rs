//! The HTTP proxy: a tunnel for `CONNECT`, and plain requests passed on one by one, so that each is checked.

use std::convert::Infallible;
use std::io;

use axum::body::Body;
use hyper::body::Incoming;
use hyper::client::conn::http1 as client;
use hyper::header::{CONNECTION, HOST, HeaderMap, HeaderValue, PROXY_AUTHORIZATION};
use hyper::server::conn::http1 as server;
use hyper::service::service_fn;
use hyper::upgrade::{self, OnUpgrade};
use hyper::{Method, Request, Response, StatusCode, Uri};
use hyper_util::client::proxy::matcher::Intercept;
use hyper_util::rt::{TokioIo, TokioTimer};
use parking_lot::Mutex;
use tokio::io::{AsyncRead, AsyncWrite, copy_bidirectional_with_sizes};
use tokio::net::TcpStream;
use tokio::task::JoinSet;

use super::connect::{Connector, Failure};
use super::hosts::Destination;

/// For each direction of a tunnel. Downloads are most of the traffic, and a larger buffer takes fewer wake-ups.
const UPLOAD_BYTES: usize = 128 * 1024;
const DOWNLOAD_BYTES: usize = 512 * 1024;
/// Headers about one connection, which end at a proxy.
const HOP_HEADERS: &[&str] = &[
    "connection",
    "keep-alive",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "upgrade",
];

/// The work that goes on after a request has been answered. It ends with the sandbox's connection.
type Tasks = Mutex<JoinSet<()>>;

/// Serves one connection from the sandbox.
pub(super) async fn serve(stream: TcpStream, connector: &Connector) {
    let (tasks, tunnel) = (Tasks::default(), Mutex::new(None));
    let service =
        service_fn(|request| async { Ok::<_, Infallible>(answer(request, connector, &tasks, &tunnel).await) });
    let mut http = server::Builder::new();
    // A client that breaks off has no more use for its connection.
    let _ = http
        .timer(TokioTimer::new())
        .serve_connection(TokioIo::new(stream), service)
        .with_upgrades()
        .await;
    if let Some((near, far)) = tunnel.into_inner()
        && let Ok(near) = near.await
    {
        relay(TokioIo::new(near), far).await;
    }
}

pub(super) trait Stream: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Stream for T {}

pub(super) async fn relay(mut near: impl Stream, mut far: impl Stream) {
    // Either side learns of a failure when its own connection closes.
    let _ = copy_bidirectional_with_sizes(&mut near, &mut far, UPLOAD_BYTES, DOWNLOAD_BYTES).await;
}

async fn answer(
    mut request: Request<Incoming>,
    connector: &Connector,
    tasks: &Tasks,
    tunnel: &Mutex<Option<(OnUpgrade, Box<dyn Stream>)>>,
) -> Response<Body> {
    let Some(destination) = destination(request.method(), request.uri()) else {
        let advice = "This is the sandbox's proxy. It takes CONNECT with a host and a port, or an http:// URL.";
        return reply(StatusCode::BAD_REQUEST, advice);
    };
    let answered = if request.method() == Method::CONNECT {
        open_tunnel(&destination, connector, tasks).await.map(|far| {
            *tunnel.lock() = Some((upgrade::on(&mut request), far));
            Response::default()
        })
    } else {
        pass_on(request, &destination, connector, tasks).await
    };
    answered.unwrap_or_else(|failure| {
        let status = match failure {
            Failure::Denied | Failure::Private => StatusCode::FORBIDDEN,
            Failure::Unreachable(_) => StatusCode::BAD_GATEWAY,
        };
        reply(
            status,
            &format!("The sandbox did not connect to {destination}: {failure}."),
        )
    })
}

/// Where a request line asks to go.
fn destination(method: &Method, target: &Uri) -> Option<Destination> {
    let authority = target.authority()?.as_str();
    match (method == Method::CONNECT, target.scheme_str()) {
        (true, None) => Destination::parse(authority, None),
        (false, Some("http")) => Destination::parse(authority, Some(80)),
        _ => None,
    }
}

async fn open_tunnel(
    destination: &Destination,
    connector: &Connector,
    tasks: &Tasks,
) -> Result<Box<dyn Stream>, Failure> {
    let (stream, upstream) = connector.open(destination, "https").await?;
    let Some(upstream) = upstream else {
        return Ok(Box::new(stream));
    };
    let authority = destination.authority();
    let request = Request::connect(&authority)
        .header(HOST, &authority)
        .body(Body::empty());
    let response = send(request.map_err(io::Error::other)?, stream, Some(&upstream), tasks).await?;
    if !response.status().is_success() {
        return Err(io::Error::other(format!("the operator's proxy answered {}", response.status())).into());
    }
    Ok(Box::new(TokioIo::new(
        upgrade::on(response).await.map_err(io::Error::other)?,
    )))
}

async fn pass_on(
    mut request: Request<Incoming>,
    destination: &Destination,
    connector: &Connector,
    tasks: &Tasks,
) -> Result<Response<Body>, Failure> {
    let (stream, upstream) = connector.open(destination, "http").await?;
    // The far end is told the host that was checked, whatever the client wrote.
    let authority = destination.authority();
    let host = authority.strip_suffix(":80").unwrap_or(&authority);
    let (path, query) = (request.uri().path(), request.uri().query());
    let origin = upstream.as_ref().map(|_| format!("http://{host}")).unwrap_or_default();
    let target = format!(
        "{origin}{path}{}",
        query.map(|query| format!("?{query}")).unwrap_or_default()
    );
    *request.uri_mut() = target.parse().map_err(io::Error::other)?;
    strip_hop_headers(request.headers_mut());
    request
        .headers_mut()
        .insert(HOST, HeaderValue::from_str(host).map_err(io::Error::other)?);
    request
        .headers_mut()
        .insert(CONNECTION, HeaderValue::from_static("close"));
    let mut response = send(request.map(Body::new), stream, upstream.as_ref(), tasks).await?;
    strip_hop_headers(response.headers_mut());
    Ok(response.map(Body::new))
}

async fn send(
    mut request: Request<Body>,
    stream: TcpStream,
    upstream: Option<&Intercept>,
    tasks: &Tasks,
) -> io::Result<Response<Incoming>> {
    if let Some(credentials) = upstream.and_then(Intercept::basic_auth) {
        request.headers_mut().insert(PROXY_AUTHORIZATION, credentials.clone());
    }
    let (mut sender, connection) = client::handshake(TokioIo::new(stream))
        .await
        .map_err(io::Error::other)?;
    {
        let mut tasks = tasks.lock();
        while tasks.try_join_next().is_some() {}
        // Its failure shows in the response.
        tasks.spawn(async { drop(connection.with_upgrades().await) });
    }
    sender.send_request(request).await.map_err(io::Error::other)
}

fn strip_hop_headers(headers: &mut HeaderMap) {
    for name in HOP_HEADERS {
        headers.remove(*name);
    }
}

fn reply(status: StatusCode, text: &str) -> Response<Body> {
    let mut response = Response::new(Body::from(format!("{text}\n")));
    *response.status_mut() = status;
    response
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn parsed(method: &Method, target: &str) -> Option<Destination> {
        destination(method, &target.parse().ok()?)
    }

    #[test]
    fn a_target_must_name_one_host_plainly() {
        for target in [
            "/path",
            "https://a.org/",
            "http://listed.org@other.org/",
            "http://a.org:99999/",
            "a.org:80",
        ] {
            assert_eq!(parsed(&Method::GET, target), None, "{target}");
        }
        for target in [
            "a.org",
            "http://a.org:443",
            "user@a.org:443",
            "a..org:443",
            "[fe80::1%25eth0]:443",
        ] {
            assert_eq!(parsed(&Method::CONNECT, target), None, "{target}");
        }
    }

    proptest! {
        #![proptest_config(crate::fuzz::cases(2000))]

        /// What people are shown, what the rules see and what the far end is told must be one place.
        #[test]
        fn whatever_is_accepted_is_plain_and_means_the_same_to_any_reader(
            tunnel: bool,
            host in r"[a-cA-C0-9x._-]{1,9}|\[[0-9a-f:.]{2,12}\]|[0-9]{1,3}(\.[0-9]{1,3}){0,3}|[ -~]{0,9}|\PC{0,4}",
            port in "|:[0-9]{1,5}|:[+-]?[0-9a]{0,2}",
            path in r"|/[ -~]{0,6}|[?#@\\][a-c.]{0,4}",
        ) {
            let (method, target) = match tunnel {
                true => (Method::CONNECT, format!("{host}{port}")),
                false => (Method::GET, format!("http://{host}{port}{path}")),
            };
            if let Some(found) = parsed(&method, &target) {
                let authority = found.authority();
                prop_assert!(authority.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9') || b".-_:[]".contains(&byte)));
                prop_assert_eq!(parsed(&Method::CONNECT, &authority), Some(found.clone()));
                prop_assert_eq!(Destination::of_url(&format!("http://{}", target.trim_start_matches("http://"))), Some(found));
            }
        }

        #[test]
        fn an_ordinary_target_is_accepted(host in "[a-w]{1,12}(\\.[a-w]{2,5}){0,3}", port in 1..=u16::MAX) {
            let authority = format!("{host}:{port}");
            for (method, target) in [(Method::CONNECT, authority.clone()), (Method::PUT, format!("http://{authority}/a?b"))] {
                prop_assert_eq!(parsed(&method, &target).map(|found| found.authority()), Some(authority.clone()));
            }
        }
    }
}
