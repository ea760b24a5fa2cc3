//! The ports that we hold on a sandbox's loopback: the proxy's, and one for each local service that it may reach.
//!
//! A local service keeps its address inside, so its URL works as given and its client needs no proxy.

use std::collections::BTreeMap;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use hyper_util::client::proxy::matcher::Matcher;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinSet;

use super::connect::{Connector, HostRequests, connect, look_up};
use super::hosts::{Destination, HostRule, LOWEST_LOCAL_PORT};
use super::proxy;
use super::rules::Rules;
use crate::sandbox::error::Error;

/// The proxy takes this port, or the next that is free. Few projects want it for their own tests.
const PROXY_PORT: u16 = 18791;
/// On each port. More wait, so that no sandbox can use up our files or another worker's share of the tools.
const MOST_CONNECTIONS: usize = 128;
/// Accepting fails when the process is out of files, and trying again at once would only spin.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(100);

pub(crate) struct Network {
    connector: Arc<Connector>,
    proxy: SocketAddr,
    /// By their address inside.
    local: BTreeMap<SocketAddr, Destination>,
}

impl Network {
    pub(crate) fn new(
        listed: Vec<HostRule>,
        services: Vec<Destination>,
        requests: Arc<dyn HostRequests>,
    ) -> Result<Self, Error> {
        let inside = |destination: Destination| {
            let address = destination.addresses().into_iter().find(IpAddr::is_loopback)?;
            Some((SocketAddr::new(address, destination.port), destination))
        };
        let places = listed.iter().filter_map(HostRule::destination).chain(services.clone());
        let local: BTreeMap<_, _> = places.filter_map(inside).collect();
        if let Some(address) = local.keys().find(|address| address.port() < LOWEST_LOCAL_PORT) {
            return Err(Error::LowPort(*address));
        }
        let mut proxy = SocketAddr::from((Ipv4Addr::LOCALHOST, PROXY_PORT));
        while local.contains_key(&proxy) {
            proxy.set_port(proxy.port() + 1);
        }
        let connector = Connector {
            rules: Rules { listed, services },
            requests,
            upstream: Matcher::from_env(),
        };
        Ok(Self {
            connector: Arc::new(connector),
            proxy,
            local,
        })
    }

    /// Where to listen inside.
    pub(crate) fn addresses(&self) -> Vec<SocketAddr> {
        self.local.keys().copied().chain([self.proxy]).collect()
    }

    /// Programs differ in which letter case they read.
    pub(crate) fn variables(&self) -> Vec<(String, String)> {
        let proxy = format!("http://{}", self.proxy);
        let mut variables = vec![("NODE_USE_ENV_PROXY".to_owned(), "1".to_owned())];
        for (name, value) in [
            ("HTTP_PROXY", &*proxy),
            ("HTTPS_PROXY", &proxy),
            ("NO_PROXY", "localhost,127.0.0.1,::1"),
        ] {
            variables.extend([(name.into(), value.into()), (name.to_lowercase(), value.into())]);
        }
        variables
    }

    /// Serves the listeners of [`Self::addresses`], in that order, until the result is dropped.
    pub(crate) fn serve(self, listeners: Vec<TcpListener>) -> JoinSet<()> {
        let mut local = self.local.into_values();
        let mut tasks = JoinSet::new();
        for listener in listeners {
            tasks.spawn(accept(listener, local.next(), Arc::clone(&self.connector)));
        }
        tasks
    }
}

/// Without a `service`, this is the proxy's port.
async fn accept(listener: TcpListener, service: Option<Destination>, connector: Arc<Connector>) {
    let mut connections = JoinSet::new();
    loop {
        // This returns at once if any has ended.
        if connections.len() >= MOST_CONNECTIONS {
            connections.join_next().await;
        }
        match listener.accept().await {
            Ok((stream, _)) => drop(connections.spawn(serve(stream, service.clone(), Arc::clone(&connector)))),
            Err(_) => tokio::time::sleep(PAUSE_AFTER_FAILURE).await,
        }
    }
}

async fn serve(stream: TcpStream, service: Option<Destination>, connector: Arc<Connector>) {
    // Without it the connection is only slower.
    let _ = stream.set_nodelay(true);
    let Some(service) = service else {
        return proxy::serve(stream, &connector).await;
    };
    match async { connect(look_up(&service).await?).await }.await {
        Ok(far) => proxy::relay(stream, far).await,
        Err(error) => tracing::debug!("a sandbox could not reach {service}: {error}"),
    }
}
