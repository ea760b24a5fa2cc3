//! Opening the port, the routes behind it, and closing it again.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;

use axum::routing::get;
use axum::{Router, middleware};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::connections::ConnectionLimit;
use super::local::Announcement;
use super::settings::Settings;
use super::shared::{Services, Shared};
use super::{guards, limits, listener, mcp, monitoring, rpc};

pub struct Server {
    listener: TcpListener,
    address: SocketAddr,
    connections: Arc<ConnectionLimit>,
    routes: Router<Arc<Shared>>,
    shared: Arc<Shared>,
    announcement: Option<Announcement>,
}

#[derive(Debug, thiserror::Error)]
pub enum StartError {
    #[error("cannot listen on {address}: {cause}. Set another address as `listen` under [gateway]")]
    Listen { address: SocketAddr, cause: io::Error },
    #[error("cannot write the gateway's address beside the database: {0}")]
    Announce(io::Error),
}

impl Server {
    /// The whole gateway, with the routes of `pages` beside its own.
    /// The caller holds the dispatcher's lock, since this replaces any other's announcement.
    pub async fn bind(settings: &Settings, services: Services, pages: Router<Arc<Shared>>) -> Result<Self, StartError> {
        let mut server = Self::bind_tools(settings, services).await?;
        server.routes = server
            .routes
            .route("/", get(rpc::upgrade))
            .route("/healthz", get(monitoring::health))
            .route("/metrics", get(monitoring::metrics))
            .merge(pages);
        let announcement = Announcement::publish(&server.shared.services, server.address);
        server.announcement = Some(announcement.map_err(StartError::Announce)?);
        if !settings.listen.ip().is_loopback() {
            tracing::warn!("other hosts can reach the gateway, and it does not encrypt: put a TLS proxy before it");
        }
        Ok(server)
    }

    /// The tools alone, on any free loopback port, for the workers of a process that serves nobody else.
    pub async fn for_workers(services: Services) -> Result<Self, StartError> {
        Self::bind_tools(
            &Settings {
                listen: (Ipv4Addr::LOCALHOST, 0).into(),
                ..Settings::default()
            },
            services,
        )
        .await
    }

    async fn bind_tools(settings: &Settings, services: Services) -> Result<Self, StartError> {
        let failed = |cause| StartError::Listen {
            address: settings.listen,
            cause,
        };
        let listener = TcpListener::bind(settings.listen).await.map_err(failed)?;
        let address = reachable(listener.local_addr().map_err(failed)?);
        let shared = Arc::new(Shared::new(settings, services));
        let connections = ConnectionLimit::new(settings.max_connections.get());
        Ok(Self {
            listener,
            address,
            connections,
            routes: mcp::router(&shared.services),
            shared,
            announcement: None,
        })
    }

    /// Where a process on this host reaches the server.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn mcp_url(&self) -> String {
        format!("http://{}{}", self.address, mcp::PATH)
    }

    /// Serves until `cancel`, then gives the requests under way a moment to finish.
    pub async fn run(self, cancel: CancellationToken) {
        let Self {
            listener,
            connections,
            routes,
            shared,
            announcement,
            ..
        } = self;
        let guard = middleware::from_fn_with_state(Arc::clone(&shared.guards), guards::refuse_other_sites);
        let router = routes.layer(guard).with_state(Arc::clone(&shared));
        cancel
            .run_until_cancelled(listener::accept(listener, connections, router, &shared))
            .await;
        drop(announcement);
        shared.stop.cancel();
        shared.tasks.close();
        if tokio::time::timeout(limits::DRAIN, shared.tasks.wait()).await.is_err() {
            tracing::warn!("the gateway stopped with {} connections still open", shared.tasks.len());
        }
    }
}

fn reachable(listening: SocketAddr) -> SocketAddr {
    match listening {
        _ if !listening.ip().is_unspecified() => listening,
        SocketAddr::V4(_) => (Ipv4Addr::LOCALHOST, listening.port()).into(),
        SocketAddr::V6(_) => (Ipv6Addr::LOCALHOST, listening.port()).into(),
    }
}
