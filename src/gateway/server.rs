//! Opening the ports, the routes behind them, and closing them again.
//!
//! Local workers have a port to themselves, so that no number of other clients can cut off a report.

use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;

use axum::extract::Request;
use axum::http::header::UPGRADE;
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use axum::{Extension, Router, middleware};
use futures_util::future::join_all;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use super::connections::ConnectionLimit;
use super::local::Announcement;
use super::settings::Settings;
use super::shared::{Services, Shared};
use super::{guards, limits, listener, mcp, monitoring, operations, rpc};

pub(crate) const PAGE_PATH: &str = "/workboard";

pub struct Server {
    /// Absent in a process that serves only its workers.
    public: Option<Port>,
    workers: Port,
    shared: Arc<Shared>,
    announcement: Option<Announcement>,
}

struct Port {
    listener: TcpListener,
    address: SocketAddr,
    connections: Arc<ConnectionLimit>,
    routes: Router<Arc<Shared>>,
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
        let routes = mcp::router(&services)
            .route(
                "/",
                get(rpc::upgrade).layer(middleware::from_fn(send_browsers_to_the_page)),
            )
            .route("/healthz", get(monitoring::health))
            .route("/metrics", get(monitoring::metrics))
            .route(monitoring::PLATFORMS_PATH, get(monitoring::platforms))
            .merge(pages);
        let public = Port::bind(settings.listen, settings.max_connections.get(), routes).await?;
        if services.gate.expects_clients() {
            // If this fails, so will the list, and that says why.
            _ = services.store.read(&services.gate.system(), operations::read_ahead);
        }
        let mut server = Self::with(Some(public), settings, services).await?;
        let announcement = Announcement::publish(&server.shared.services, server.address());
        server.announcement = Some(announcement.map_err(StartError::Announce)?);
        if !settings.listen.ip().is_loopback() {
            tracing::warn!("other hosts can reach the gateway, and it does not encrypt: put a TLS proxy before it");
        }
        Ok(server)
    }

    /// The workers' port alone, for a process that serves nobody else.
    pub async fn for_workers(services: Services) -> Result<Self, StartError> {
        Self::with(None, &Settings::default(), services).await
    }

    async fn with(public: Option<Port>, settings: &Settings, services: Services) -> Result<Self, StartError> {
        let tools = mcp::router(&services).layer(middleware::from_fn(guards::refuse_all_but_workers));
        Ok(Self {
            public,
            workers: Port::bind((Ipv4Addr::LOCALHOST, 0).into(), limits::WORKER_CONNECTIONS, tools).await?,
            shared: Arc::new(Shared::new(settings, services)),
            announcement: None,
        })
    }

    /// Where a process on this host reaches the server.
    pub fn address(&self) -> SocketAddr {
        self.public.as_ref().unwrap_or(&self.workers).address
    }

    /// Where local workers reach their tools.
    pub fn mcp_url(&self) -> String {
        format!("http://{}{}", self.workers.address, mcp::PATH)
    }

    /// Serves until `cancel`, then gives the requests under way a moment to finish.
    pub async fn run(self, cancel: CancellationToken) {
        let Self {
            public,
            workers,
            shared,
            announcement,
        } = self;
        let ports = public.into_iter().chain([workers]);
        cancel
            .run_until_cancelled(join_all(ports.map(|port| port.serve(&shared))))
            .await;
        drop(announcement);
        shared.stop.cancel();
        shared.tasks.close();
        if tokio::time::timeout(limits::DRAIN, shared.tasks.wait()).await.is_err() {
            tracing::warn!("the gateway stopped with {} connections still open", shared.tasks.len());
        }
    }
}

impl Port {
    async fn bind(address: SocketAddr, most: usize, routes: Router<Arc<Shared>>) -> Result<Self, StartError> {
        let failed = |cause| StartError::Listen { address, cause };
        let listener = TcpListener::bind(address).await.map_err(failed)?;
        Ok(Self {
            address: reachable(listener.local_addr().map_err(failed)?),
            listener,
            connections: ConnectionLimit::new(most),
            routes,
        })
    }

    async fn serve(self, shared: &Arc<Shared>) {
        let guard = middleware::from_fn_with_state(Arc::clone(&shared.guards), guards::refuse_other_sites);
        // Middleware is made before the state is, so it finds that among the extensions.
        let routes = self.routes.layer(guard).layer(Extension(Arc::clone(shared)));
        let router = routes.with_state(Arc::clone(shared));
        listener::accept(self.listener, self.connections, router, shared).await;
    }
}

async fn send_browsers_to_the_page(request: Request, next: Next) -> Response {
    if request.headers().contains_key(UPGRADE) {
        next.run(request).await
    } else {
        Redirect::temporary(PAGE_PATH).into_response()
    }
}

fn reachable(listening: SocketAddr) -> SocketAddr {
    match listening {
        _ if !listening.ip().is_unspecified() => listening,
        SocketAddr::V4(_) => (Ipv4Addr::LOCALHOST, listening.port()).into(),
        SocketAddr::V6(_) => (Ipv6Addr::LOCALHOST, listening.port()).into(),
    }
}
