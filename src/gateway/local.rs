//! How the owner's other processes find a running `serve`: a file beside the database, with its address and a token.
//!
//! Only the owner can read the file, and the owner can open the database anyway. The server keeps it locked, so one
//! that a crash left behind misleads nobody.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;
use tempfile::NamedTempFile;

use super::monitoring::PLATFORMS_PATH;
use super::rpc::chat;
use super::shared::Services;
use crate::auth::{Client, Scope};
use crate::commands::{COMMAND, addressed};
use crate::health::Platforms;
use crate::model::{Access, new_secret};
use crate::protocol::{ClientError, Connect, Opening};
use crate::store::Store;

const SUFFIX: &str = ".gateway";
const ANSWER_LIMIT: Duration = Duration::from_secs(10);

/// It holds a secret, so it has no `Debug`.
#[derive(Serialize, Deserialize)]
pub(crate) struct LocalServer {
    pub address: SocketAddr,
    /// Has `operator.admin`, until that process ends.
    pub token: String,
}

impl LocalServer {
    /// The `serve` that is running on `store` now.
    pub(crate) fn find(store: &Store) -> Option<Self> {
        let file = File::open(store.beside(SUFFIX)).ok()?;
        let is_live = matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock));
        is_live.then(|| serde_json::from_reader(io::BufReader::new(file)).ok())?
    }

    pub(crate) fn url(&self) -> String {
        format!("ws://{}", self.address)
    }

    /// How that process's chat platforms are doing.
    pub(crate) async fn platforms(&self) -> reqwest::Result<Platforms> {
        let client = reqwest::Client::builder().no_proxy().timeout(ANSWER_LIMIT).build()?;
        let request = client.get(format!("http://{}{PLATFORMS_PATH}", self.address));
        request
            .bearer_auth(&self.token)
            .send()
            .await?
            .error_for_status()?
            .json()
            .await
    }

    /// That process's answer to a chat command, given with no more than `access`.
    pub(crate) async fn say(&self, message: &str, access: Access) -> Result<String, ClientError> {
        let connect = Connect::operator(Some(&self.token), &[access.as_str()]);
        let (client, _, mut events) = Opening::open(&self.url()).await?.connect(&connect).await?;
        let message = if addressed(message) {
            message.to_owned()
        } else {
            format!("/{COMMAND} {message}")
        };
        client.call(chat::METHOD, &json!({ "message": message })).await?;
        while let Some(event) = events.recv().await {
            if event.event == chat::EVENT {
                return Ok(event.payload["message"]["content"][0]["text"]
                    .as_str()
                    .unwrap_or_default()
                    .to_owned());
            }
        }
        Err(ClientError::Lost("it closed before the answer".into()))
    }
}

/// The file, for as long as the server runs.
pub(super) struct Announcement {
    path: PathBuf,
    _locked: File,
}

impl Announcement {
    pub(super) fn publish(services: &Services, address: SocketAddr) -> io::Result<Self> {
        let token = new_secret::<32>().map_err(io::Error::other)?;
        let owner = Client {
            name: "local".into(),
            scopes: vec![Scope::Admin],
        };
        services
            .gate
            .add_token(owner, &token.as_str().into())
            .map_err(io::Error::other)?;

        let path = services.store.beside(SUFFIX);
        // Write a temporary file, so that it is private, complete and locked before it gets its real name.
        let mut file = NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
        file.write_all(&serde_json::to_vec(&LocalServer { address, token })?)?;
        file.as_file().lock()?;
        Ok(Self {
            _locked: file.persist(&path)?,
            path,
        })
    }
}

impl Drop for Announcement {
    fn drop(&mut self) {
        // If it stays, it is unlocked and so ignored.
        let _ = fs::remove_file(&self.path);
    }
}
