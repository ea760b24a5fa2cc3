//! Signing in and out in a browser, directly and behind a proxy.

use std::process::Command;

use workboard::model::Status;

use super::relay::Relay;
use super::site::{Site, path, shows, tile};
use crate::support::agent::eventually;
use crate::support::browser::{Browser, ENTER};
use crate::support::gateway::secret;
use crate::support::process::Process;

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a browser"]
async fn a_card_s_address_outlasts_signing_in_and_another_port_is_sent_nothing() {
    let site = Site::new().await;
    let card = site.titled("Payroll").await;
    let browser = Browser::desktop().await;
    browser.go(&site.address(&path(&card, ""))).await;
    browser
        .type_in("[name=token]", &format!("{}{ENTER}", secret("write")))
        .await;
    browser.sees("#title", "Payroll").await;

    // It is another port of this host, and passes on all that it gets.
    let (other, key) = (
        Relay::to(&site.origin).await,
        browser.eval("localStorage['workboard-key']").await,
    );
    browser
        .go(&format!("{}/workboard{}", other.origin, path(&card, "")))
        .await;
    browser.is("signed-out").await;
    let heard = other.heard().to_lowercase();
    assert!(heard.contains("get /workboard") && !heard.contains("cookie") && !heard.contains(key.as_str().unwrap()));

    browser.go(&site.link().replace(&site.origin, &other.origin)).await;
    browser.sees("#title", "Payroll").await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a browser"]
async fn seven_windows_follow_the_board_and_are_all_signed_out_at_once() {
    let site = Site::new().await;
    let browser = site.browser().await;
    let mut windows = Vec::new();
    for _ in 0..6 {
        windows.push(browser.open_window(&site.origin).await);
        browser.is("live").await;
    }
    site.titled("Payroll").await;
    for window in &windows {
        browser.switch_to(window).await;
        shows(&browser, Status::Todo, &["Payroll"]).await;
    }
    browser.click("#account-button").await;
    browser.click("#sign-out").await;
    for window in &windows {
        browser.switch_to(window).await;
        browser
            .until("$('#sign-in')?.open && !document.body.textContent.includes('Payroll')")
            .await;
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a browser, nginx and openssl"]
async fn the_page_works_behind_the_nginx_of_the_docs() {
    let site = Site::new().await;
    let (card, folder) = (site.titled("Remote").await, site.install.root());
    let certificate =
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=board -keyout key.pem -out cert.pem";
    let made = Command::new("openssl")
        .args(certificate.split(' '))
        .current_dir(folder)
        .output()
        .unwrap();
    assert!(made.status.success(), "{made:?}");

    let address = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let documented = include_str!("../../../docs/web.md").split("```nginx").nth(1).unwrap();
    let server = documented
        .split("```")
        .next()
        .unwrap()
        .replace("listen 8443", &format!("listen {address}"))
        .replace("/etc/ssl/board/", "")
        .replace("http://127.0.0.1:18790", &site.origin);
    let temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|kind| format!("{kind}_temp_path .;"))
        .concat();
    let config = format!(
        "daemon off; master_process off; user root; pid nginx.pid; events {{}} http {{ access_log off; {temporary} {server} }}"
    );
    std::fs::create_dir(folder.join("nginx")).unwrap();
    std::fs::write(folder.join("nginx.conf"), config).unwrap();
    let mut nginx = Command::new("nginx");
    nginx.env_clear().env("PATH", std::env::var("PATH").unwrap());
    nginx
        .args(["-e", "stderr", "-p"])
        .arg(folder.join("nginx"))
        .arg("-c")
        .arg(folder.join("nginx.conf"));
    let mut nginx = Process::spawn(nginx);
    eventually("nginx listens", || std::net::TcpStream::connect(address).ok()).await;

    let browser = site.browser_through(&format!("https://{address}")).await;
    browser.go(&format!("https://{address}/")).await;
    browser.click(&tile(&card)).await;
    let large = folder.join("large.bin");
    std::fs::write(&large, vec![7; 3 << 20]).unwrap();
    browser.type_in("[type=file]", large.to_str().unwrap()).await;
    browser.click("#send-comment").await;
    browser.sees("#attachments", "large.bin").await;
    site.titled("News").await;
    shows(&browser, Status::Todo, &["Remote", "News"]).await;
    nginx.kill().await;
    browser.is("lost").await;
}
