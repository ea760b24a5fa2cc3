//! The `[gateway]` part of the config.

use std::net::{Ipv4Addr, SocketAddr};
use std::num::NonZeroUsize;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use url::Host;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    #[serde(deserialize_with = "address")]
    pub listen: SocketAddr,
    /// Names by which the server is reached besides `localhost` and its own address, such as a proxy's.
    #[serde(deserialize_with = "hosts")]
    pub hosts: Vec<Host>,
    pub max_connections: NonZeroUsize,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            listen: (Ipv4Addr::LOCALHOST, 18790).into(),
            hosts: Vec::new(),
            // Half of the usual limit on a process's open files.
            max_connections: const { NonZeroUsize::new(512).expect("512 is not zero") },
        }
    }
}

fn address<'de, D: Deserializer<'de>>(deserializer: D) -> Result<SocketAddr, D::Error> {
    let address = String::deserialize(deserializer)?
        .trim()
        .replace("localhost:", "127.0.0.1:")
        .parse();
    address.map_err(|_| D::Error::custom("takes an IP address and a port, as in \"127.0.0.1:18790\""))
}

fn hosts<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Host>, D::Error> {
    let names = Vec::<String>::deserialize(deserializer)?;
    let hosts = names
        .iter()
        .map(|name| Host::parse(name.trim()))
        .collect::<Result<_, _>>();
    hosts.map_err(|_| D::Error::custom("takes names with no scheme or port, as in \"board.example.com\""))
}
