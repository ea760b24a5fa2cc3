//! A registry on loopback with one package for npm and one for Cargo, both named `answer`.
//!
//! It goes by a name that resolves nowhere, so it is reached as the operator's proxy.

use std::fs;
use std::process::Command;

use axum::Router;
use axum::routing::get;
use ring::digest::{SHA256, digest};
use serde_json::json;
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

pub const HOST: &str = "registry.invalid";

pub struct Registry {
    pub proxy_url: String,
    _server: AbortOnDropHandle<()>,
}

impl Registry {
    pub async fn start() -> Self {
        let manifest = r#"{"name":"answer","version":"1.0.0"}"#;
        let package = archive(
            "package",
            &[("package.json", manifest), ("index.js", "module.exports = 42;")],
        );
        let manifest = "[package]\nname = 'answer'\nversion = '1.0.0'\n[lib]\npath = 'lib.rs'";
        let krate = archive(
            "answer-1.0.0",
            &[("Cargo.toml", manifest), ("lib.rs", "pub const ANSWER: u8 = 42;")],
        );
        let version =
            json!({ "name": "answer", "version": "1.0.0", "dist": { "tarball": format!("http://{HOST}/answer.tgz") } });
        let versions =
            json!({ "name": "answer", "dist-tags": { "latest": "1.0.0" }, "versions": { "1.0.0": version } });
        let sum = hex::encode(digest(&SHA256, &krate));
        let entry =
            json!({ "name": "answer", "vers": "1.0.0", "deps": [], "cksum": sum, "features": {}, "yanked": false });
        let config = json!({ "dl": format!("http://{HOST}/{{crate}}.crate") });
        let routes = Router::new()
            .route("/answer", get(versions.to_string()))
            .route("/answer.tgz", get(package))
            .route("/config.json", get(config.to_string()))
            .route("/an/sw/answer", get(entry.to_string()))
            .route("/answer.crate", get(krate));
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        Self {
            proxy_url: format!("http://{}", listener.local_addr().unwrap()),
            _server: AbortOnDropHandle::new(tokio::spawn(async { axum::serve(listener, routes).await.unwrap() })),
        }
    }
}

fn archive(top: &str, files: &[(&str, &str)]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join(top)).unwrap();
    for (name, contents) in files {
        fs::write(folder.path().join(top).join(name), contents).unwrap();
    }
    let made = Command::new("tar")
        .args(["czf", "-", top])
        .current_dir(&folder)
        .output()
        .unwrap();
    assert!(made.status.success(), "{made:?}");
    made.stdout
}
