//! A sandbox's connections. A name under `.invalid` resolves nowhere, so only the test's own proxy can serve it.

use std::sync::Arc;

use parking_lot::Mutex;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufStream};
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use super::*;

/// Answers `SERVED` to any request, as a web server or as a proxy, and keeps each request's head.
struct Server {
    address: String,
    heads: Arc<Mutex<Vec<String>>>,
    _task: AbortOnDropHandle<()>,
}

impl Server {
    async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (address, heads) = (
            listener.local_addr().unwrap().to_string(),
            Arc::<Mutex<Vec<String>>>::default(),
        );
        let kept = Arc::clone(&heads);
        let task = tokio::spawn(async move {
            loop {
                let mut stream = BufStream::new(listener.accept().await.unwrap().0);
                loop {
                    let mut head = String::new();
                    while stream.read_line(&mut head).await.unwrap() > 2 {}
                    let is_tunnel = head.starts_with("CONNECT");
                    kept.lock().push(head);
                    let rest = if is_tunnel {
                        "\r\n"
                    } else {
                        "content-length: 7\r\n\r\nSERVED\n"
                    };
                    stream
                        .write_all(format!("HTTP/1.1 200 OK\r\n{rest}").as_bytes())
                        .await
                        .unwrap();
                    stream.flush().await.unwrap();
                    if !is_tunnel {
                        break;
                    }
                }
            }
        });
        Self {
            address,
            heads,
            _task: AbortOnDropHandle::new(task),
        }
    }
}

/// Fetches from a local address directly, through the proxy, and through a tunnel of the proxy.
fn in_every_way(address: &str) -> String {
    format!("for way in --noproxy\\ x -s --proxytunnel\\ --noproxy\\ x; do curl -sf $way {address}; done")
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs bubblewrap and curl"]
async fn a_local_port_is_reached_only_if_it_is_listed_or_a_base_url() {
    let (listed, model, decoy) = (Server::start().await, Server::start().await, Server::start().await);
    let mut wb = isolated(&format!(
        "network = ['*', '{}']\nenv = ['LOCAL_BASE_URL']",
        listed.address
    ));
    let by_name = model.address.replace("127.0.0.1", "localhost");
    wb.set_env("LOCAL_BASE_URL", &format!("http://{by_name}/v1"));
    for address in [&listed.address, &by_name] {
        assert_eq!(output_of(&wb, &in_every_way(address)), "SERVED\nSERVED\nSERVED");
    }

    let card = run(&wb, &running(&wb, &in_every_way(&decoy.address)));
    assert_eq!((printed(&card), decoy.heads.lock().len()), (String::new(), 0));
    let log = &card["metadata"]["workerLogs"];
    assert_eq!(log.as_array().unwrap().len(), 1, "{log}");
    assert_holds(
        log,
        &format!("private address that is not in `network`: Connect to {}", decoy.address),
    );
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs bubblewrap and curl"]
async fn listed_hosts_go_through_the_operators_proxy_and_no_others_do() {
    let (proxy, mut wb) = (Server::start().await, isolated("network = ['*.docs.invalid']"));
    for name in ["HTTP_PROXY", "HTTPS_PROXY"] {
        wb.set_env(name, &format!("http://ada:hunter2@{}", proxy.address));
    }
    // The second URL reuses the first one's connection to our proxy.
    let fetch = "curl -sf -H 'Host: other.invalid' http://a.docs.invalid/x?y http://other.invalid/; \
                 curl -sf --proxytunnel http://b.docs.invalid:81/; env | grep -c hunter2";
    let card = run(&wb, &running(&wb, fetch));
    assert_eq!(printed(&card), "SERVED\nSERVED\n0");
    assert_holds(
        &card["metadata"]["workerLogs"],
        "nobody to ask: Connect to other.invalid",
    );

    let heads = proxy.heads.lock();
    let lines: Vec<_> = heads.iter().map(|head| head.split(" HTTP").next().unwrap()).collect();
    assert_eq!(
        lines,
        ["GET http://a.docs.invalid/x?y", "CONNECT b.docs.invalid:81", "GET /"]
    );
    assert!(heads[..2].iter().all(|head| head.contains("Basic YWRhOmh1bnRlcjI=")));
    assert!(!heads.concat().contains("other.invalid") && !heads[2].contains("Basic"));
}
