//! A bad connection between a browser and the server.

use std::io;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use crate::support::agent::eventually;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// The server gets the request, and the connection ends in place of its answer.
    Cut,
    /// The server gets the request, and its answer never comes.
    Swallow,
    /// The request waits until the fault is mended.
    Delay,
    /// A proxy answers that the server is down.
    BadGateway,
}

/// A fault, and how the requests that it strikes begin.
type Rule = Option<(Fault, &'static str)>;

const BAD_GATEWAY: &[u8] =
    b"HTTP/1.1 502 Bad Gateway\r\ncontent-type: text/html\r\ncontent-length: 20\r\n\r\n<h1>Bad Gateway</h1>";

pub struct Relay {
    pub origin: String,
    rule: watch::Sender<Rule>,
    /// The head of each request, and whether a fault struck it.
    requests: Arc<Mutex<Vec<(String, bool)>>>,
    _task: AbortOnDropHandle<()>,
}

impl Relay {
    pub async fn to(origin: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (server, rule) = (
            origin.trim_start_matches("http://").to_owned(),
            watch::Sender::new(None),
        );
        let (origin, requests) = (format!("http://{}", listener.local_addr().unwrap()), Arc::default());
        let (rules, log) = (rule.subscribe(), Arc::clone(&requests));
        let accept = async move {
            while let Ok((browser, _)) = listener.accept().await {
                tokio::spawn(pass_on(browser, server.clone(), rules.clone(), Arc::clone(&log)));
            }
        };
        Self {
            origin,
            rule,
            requests,
            _task: AbortOnDropHandle::new(tokio::spawn(accept)),
        }
    }

    /// From now on, strikes each request that begins with `start`.
    pub fn cause(&self, fault: Fault, start: &'static str) {
        self.requests.lock().clear();
        self.rule.send_replace(Some((fault, start)));
    }

    pub fn mend(&self) {
        self.rule.send_replace(None);
    }

    pub async fn has_struck(&self) {
        let look = || self.requests.lock().iter().any(|(_, struck)| *struck).then_some(());
        eventually("the fault strikes", look).await;
    }

    pub fn heard(&self) -> String {
        self.requests.lock().iter().map(|(head, _)| head.as_str()).collect()
    }
}

async fn pass_on(
    mut browser: TcpStream,
    server: String,
    mut rules: watch::Receiver<Rule>,
    log: Arc<Mutex<Vec<(String, bool)>>>,
) -> io::Result<()> {
    let mut server = TcpStream::connect(server).await?;
    let (mut up, mut down, mut fault) = (vec![0; 1 << 16], vec![0; 1 << 16], None);
    loop {
        tokio::select! {
            read = browser.read(&mut up) => {
                let bytes = &up[..read?];
                if bytes.is_empty() {
                    return Ok(());
                }
                // A browser sends a request's head in one piece, and only after the answer before it.
                if bytes.starts_with(b"GET /") || bytes.starts_with(b"POST /") {
                    let head = String::from_utf8_lossy(bytes).into_owned();
                    fault = rules.borrow().filter(|(_, start)| head.starts_with(start)).map(|(fault, _)| fault);
                    log.lock().push((head, fault.is_some()));
                }
                match fault {
                    Some(Fault::BadGateway) => return browser.write_all(BAD_GATEWAY).await,
                    Some(Fault::Delay) => drop(rules.wait_for(Option::is_none).await),
                    _ => {}
                }
                server.write_all(bytes).await?;
            }
            read = server.read(&mut down) => match (read?, fault) {
                (0, _) | (_, Some(Fault::Cut)) => return Ok(()),
                (_, Some(Fault::Swallow)) => {}
                (length, _) => browser.write_all(&down[..length]).await?,
            }
        }
    }
}
