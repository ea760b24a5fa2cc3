//! What the sandbox adds to a start, and what its proxy takes from a download. It needs bubblewrap and curl.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener};
use std::path::Path;

use serde_json::json;

use crate::agent::RUN_SCRIPT;
use crate::report::Sheet;
use crate::support::agent::no_workers;
use crate::support::gateway::Gateway;
use crate::support::git::checkout;
use crate::support::install::Install;

const STARTS: usize = 31;
const DOWNLOADS: usize = 7;
const DOWNLOAD_MB: usize = 256;
/// Each with curl's options for it. A tunnel is how HTTPS goes.
const ROUTES: [(&str, &str); 2] = [
    ("the proxy's tunnel", "--noproxy x --proxytunnel"),
    ("the proxy, plain HTTP", "--noproxy x"),
];

pub async fn measure(sheet: &mut Sheet) {
    let (install, shared, server) = (Install::new(), tempfile::tempdir().unwrap(), serve_download());
    checkout(&install.root().join("shop"), &[]);
    let agent = format!(
        "command = {}\nworkspace = 'shop'",
        json!([std::env::current_exe().unwrap(), "--agent"])
    );
    // Making a spare in the background would take a core from what is timed.
    install.configure("[dispatch]\ndaily_starts = 100000\n[boards.default]\nspare = false");
    install.configure(&format!("[agents.open]\n{agent}\nisolation = 'none'"));
    install.configure(&format!(
        "[agents.boxed]\n{agent}\nnetwork = ['{server}']\nwritable = [{}]",
        json!(shared.path())
    ));
    let gateway = Gateway::on(install).await;
    let mut rpc = gateway.rpc("admin").await;
    let mut start = async |agent: &str, notes: String, case: Option<&str>, sheet: &mut Sheet| {
        let card = rpc
            .create(json!({ "title": "Work", "agentId": agent, "notes": notes }))
            .await;
        let (command, began) = (format!("/workboard start {card}"), std::time::Instant::now());
        let reply = rpc.say(&command).await;
        let time = began.elapsed();
        assert!(reply.contains("has started"), "{reply}");
        case.into_iter().for_each(|case| sheet.record_time(case, time));
        no_workers(&gateway.install).await;
        time.as_secs_f64() * 1000.0
    };

    for _ in 0..STARTS {
        let open = start(
            "open",
            String::new(),
            Some("start in a worktree, without the sandbox"),
            sheet,
        )
        .await;
        let boxed = start(
            "boxed",
            String::new(),
            Some("start in a worktree, in the sandbox"),
            sheet,
        )
        .await;
        sheet.record("what the sandbox adds to a start", boxed - open);
    }

    let (script, speed) = (shared.path().join("script"), shared.path().join("speed"));
    for (fate, file) in [
        ("to a file", shared.path().join("download")),
        ("discarded", "/dev/null".into()),
    ] {
        let mut download = async |agent, options: &str, sheet: &mut Sheet| {
            let (to, report) = (file.display(), speed.display());
            let curl = format!("curl -sf {options} -o {to} -w '%{{speed_download}}' {server} > {report}");
            fs::write(&script, curl).unwrap();
            start(agent, format!("{RUN_SCRIPT}{}", script.display()), None, sheet).await;
            // Overwriting it would be timed with the next download.
            let _ = fs::remove_file(shared.path().join("download"));
            take_speed(&speed)
        };
        for _ in 0..DOWNLOADS {
            let direct = download("open", "", sheet).await;
            sheet.record(&format!("download {fate}, direct, MB/s"), direct);
            for (route, options) in ROUTES {
                let proxied = download("boxed", options, sheet).await;
                sheet.record(&format!("download {fate}, through {route}, MB/s"), proxied);
                sheet.record(
                    &format!("download {fate}, through {route}, % of direct"),
                    proxied / direct * 100.0,
                );
            }
        }
    }
}

fn take_speed(file: &Path) -> f64 {
    let bytes_per_second: f64 = fs::read_to_string(file).unwrap().parse().unwrap();
    fs::remove_file(file).unwrap();
    assert!(bytes_per_second > 0.0);
    bytes_per_second / 1e6
}

/// Serves from memory over loopback, which is the hardest case: no network hides what the proxy costs.
fn serve_download() -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, megabyte) = (listener.local_addr().unwrap(), vec![b'x'; 1 << 20]);
    std::thread::spawn(move || {
        for mut stream in listener.incoming().map(Result::unwrap) {
            BufReader::new(&stream)
                .lines()
                .find(|line| line.as_ref().unwrap().is_empty());
            write!(
                stream,
                "HTTP/1.1 200 OK\r\ncontent-length: {}\r\n\r\n",
                DOWNLOAD_MB << 20
            )
            .unwrap();
            (0..DOWNLOAD_MB).for_each(|_| stream.write_all(&megabyte).unwrap());
        }
    });
    address
}
