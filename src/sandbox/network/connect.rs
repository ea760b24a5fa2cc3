//! Opening a connection for a sandbox: ask if need be, look the name up, check its addresses, and connect to those.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use hyper::Uri;
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use tokio::net::{TcpStream, lookup_host};
use tokio::time::timeout;

use super::addresses::is_public;
use super::hosts::Destination;
use super::rules::{Rules, Ruling};

/// For each address of a host.
const CONNECT_TIME: Duration = Duration::from_secs(15);

/// Hears of the connections that a policy does not allow.
pub(crate) trait HostRequests: Send + Sync {
    /// Whether this one connection to a host that is not listed may be made. It is dropped if the command gives up.
    fn allows<'a>(&'a self, destination: &'a Destination) -> BoxFuture<'a, bool>;

    /// A connection was refused because it leads to this machine or a private network.
    fn refused_as_private(&self, destination: &Destination) -> BoxFuture<'_, ()>;
}

/// Allows nothing that is not listed.
pub(crate) struct NobodyToAsk;

impl HostRequests for NobodyToAsk {
    fn allows<'a>(&'a self, _: &'a Destination) -> BoxFuture<'a, bool> {
        Box::pin(async { false })
    }

    fn refused_as_private(&self, host: &Destination) -> BoxFuture<'_, ()> {
        tracing::warn!("the sandbox refused a connection to {host}, since its address is private");
        Box::pin(async {})
    }
}

/// The command is told this.
#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error("it is not in this agent's `network`, and nobody allowed it")]
    Denied,
    #[error("it is a local or private address that is not in this agent's `network`")]
    Private,
    #[error("{0}")]
    Unreachable(#[from] io::Error),
}

pub(super) struct Connector {
    pub rules: Rules,
    pub requests: Arc<dyn HostRequests>,
    /// The operator's own proxy.
    pub upstream: Matcher,
}

impl Connector {
    /// A connection to the destination, or else to the operator's proxy, which is then returned too.
    pub(super) async fn open(
        &self,
        destination: &Destination,
        scheme: &str,
    ) -> Result<(TcpStream, Option<Intercept>), Failure> {
        let refuse = async || {
            self.requests.refused_as_private(destination).await;
            Failure::Private
        };
        match self.rules.on_name(destination) {
            Ruling::Refuse => return Err(refuse().await),
            Ruling::Ask if !self.requests.allows(destination).await => return Err(Failure::Denied),
            Ruling::Ask | Ruling::Allow => {}
        }
        let upstream = self.upstream_for(destination, scheme);
        let found = match look_up(destination).await {
            // Behind a proxy, often only the proxy can look names up.
            Err(_) if upstream.is_some() => Vec::new(),
            found => found?,
        };
        let allows = |address: &SocketAddr| self.rules.allows(destination, address.ip(), is_ours(*address));
        let (allowed, refused): (Vec<_>, Vec<_>) = found.into_iter().partition(allows);
        // The operator's proxy is given the name, and might choose any of its addresses.
        if !refused.is_empty() && (allowed.is_empty() || upstream.is_some()) {
            return Err(refuse().await);
        }
        match upstream {
            Some(proxy) => Ok((connect_to_proxy(proxy.uri()).await?, Some(proxy))),
            None => Ok((connect(allowed).await?, None)),
        }
    }

    fn upstream_for(&self, destination: &Destination, scheme: &str) -> Option<Intercept> {
        let uri = format!("{scheme}://{}", destination.authority()).parse().ok()?;
        let is_local =
            (destination.addresses().iter()).any(|address| address.is_loopback() || address.is_unspecified());
        self.upstream.intercept(&uri).filter(|_| !is_local)
    }
}

pub(super) async fn look_up(destination: &Destination) -> io::Result<Vec<SocketAddr>> {
    let known = destination.addresses();
    if known.is_empty() {
        return Ok(lookup_host(destination.authority()).await?.collect());
    }
    Ok(known
        .into_iter()
        .map(|address| (address, destination.port).into())
        .collect())
}

pub(super) async fn connect(mut addresses: Vec<SocketAddr>) -> io::Result<TcpStream> {
    // Where IPv6 is broken, each of its addresses would take the whole time.
    addresses.sort_by_key(SocketAddr::is_ipv6);
    let mut first_failure = None;
    for address in addresses {
        let tried = timeout(CONNECT_TIME, TcpStream::connect(address)).await;
        match tried.unwrap_or_else(|_| Err(io::ErrorKind::TimedOut.into())) {
            Ok(stream) => return stream.set_nodelay(true).map(|()| stream),
            Err(error) => drop(first_failure.get_or_insert(error)),
        }
    }
    Err(first_failure.unwrap_or_else(|| io::Error::other("it has no address")))
}

async fn connect_to_proxy(uri: &Uri) -> io::Result<TcpStream> {
    let proxy = Destination::of_url(&uri.to_string()).filter(|_| uri.scheme_str() == Some("http"));
    let proxy = proxy.ok_or_else(|| io::Error::other("the operator's proxy must be an http:// address"))?;
    let connected = async { connect(look_up(&proxy).await?).await }.await;
    connected.map_err(|error| io::Error::other(format!("the operator's proxy cannot be reached: {error}")))
}

/// The kernel reaches an address of this machine from that same address. Connecting a UDP socket sends nothing.
fn is_ours(address: SocketAddr) -> bool {
    let any: IpAddr = if address.is_ipv4() {
        Ipv4Addr::UNSPECIFIED.into()
    } else {
        Ipv6Addr::UNSPECIFIED.into()
    };
    let source = || {
        let socket = UdpSocket::bind((any, 0))?;
        socket.connect(address)?;
        socket.local_addr()
    };
    is_public(address.ip()) && source().is_ok_and(|source| source.ip() == address.ip())
}
