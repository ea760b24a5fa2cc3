//! Accepting connections and speaking HTTP on them. `axum::serve` has no limit on their number or their time.

use std::io::{self, Write};
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::http::Request;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio_util::sync::CancellationToken;

use super::connections::{ConnectionLimit, Peer};
use super::limits;
use super::shared::Shared;
use crate::retry::Retry;

/// Accepting fails when the process is out of files, and trying again at once would only spin.
const RETRY: Retry = Retry::new(Duration::from_millis(100), Duration::from_secs(1));
const FULL: &[u8] = b"HTTP/1.1 503 Service Unavailable\r\nconnection: close\r\nretry-after: 1\r\n\r\n\
                      Too many connections. The limit is gateway.max_connections.\n";

/// Runs until it is dropped.
pub(super) async fn accept(listener: TcpListener, connections: Arc<ConnectionLimit>, router: Router, shared: &Shared) {
    let mut backoff = RETRY.backoff();
    loop {
        let stream = match listener.accept().await {
            Ok((stream, _)) => stream,
            Err(cause) => {
                tracing::warn!("cannot accept: {cause}");
                backoff.pause().await;
                continue;
            }
        };
        backoff.reset();
        match admit(stream, &connections) {
            Ok((stream, peer)) => drop(
                shared
                    .tasks
                    .spawn(serve(stream, peer, router.clone(), shared.stop.clone())),
            ),
            Err(cause) => tracing::debug!("a connection was turned away: {cause}"),
        }
    }
}

fn admit(stream: TcpStream, connections: &Arc<ConnectionLimit>) -> io::Result<(TcpStream, Peer)> {
    let Some(peer) = connections.take(stream.peer_addr()?.ip(), stream.local_addr()?.ip()) else {
        stream.into_std()?.write_all(FULL)?;
        return Err(io::Error::other("the connection limit is reached"));
    };
    stream.set_nodelay(true)?;
    // The kernel drops a peer that has stopped reading, whatever is being sent to it.
    #[cfg(target_os = "linux")]
    socket2::SockRef::from(&stream).set_tcp_user_timeout(Some(limits::STALL))?;
    Ok((stream, peer))
}

async fn serve(stream: TcpStream, peer: Peer, router: Router, stop: CancellationToken) {
    let router = TowerToHyperService::new(router);
    let service = service_fn(|mut request: Request<Incoming>| {
        request.extensions_mut().insert(peer.clone());
        router.call(request)
    });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new())
        .header_read_timeout(limits::IDLE)
        .max_buf_size(limits::CONNECT_BYTES);
    let mut connection = pin!(http.serve_connection(TokioIo::new(stream), service).with_upgrades());
    let ended = tokio::select! {
        ended = &mut connection => ended,
        () = peer.evicted() => Ok(()),
        () = stop.cancelled() => {
            connection.as_mut().graceful_shutdown();
            connection.await
        }
    };
    if let Err(cause) = ended {
        tracing::debug!(peer = %peer.address, "a connection failed: {cause}");
    }
}
