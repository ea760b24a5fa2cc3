//! Where a command wants to connect, and the entries of a `network` list. Each host has one spelling.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::str::FromStr;

use serde_with::DeserializeFromStr;
use url::{Host, Url};

use super::addresses::is_public;

/// A sandbox cannot listen on a lower port.
pub(super) const LOWEST_LOCAL_PORT: u16 = 1024;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Destination {
    pub(super) host: Host,
    pub(super) port: u16,
}

impl Destination {
    /// From `host:port`, or from `host` if there is a usual port.
    pub(crate) fn parse(text: &str, usual_port: Option<u16>) -> Option<Self> {
        let (host, port) = split_port(text)?;
        Some(Self {
            host: parse_host(host)?,
            port: port.or(usual_port)?,
        })
    }

    pub(crate) fn of_url(url: &str) -> Option<Self> {
        let url = Url::parse(url.trim()).ok()?;
        Some(Self {
            host: parse_host(url.host_str()?)?,
            port: url.port_or_known_default()?,
        })
    }

    /// The addresses that it has without a lookup. Most names have none.
    pub(super) fn addresses(&self) -> Vec<IpAddr> {
        addresses_of(&self.host)
    }

    pub(super) fn authority(&self) -> String {
        format!("{}:{}", self.host, self.port)
    }
}

/// As people are asked about it. The web's two ports count as one place.
impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.port {
            80 | 443 => self.host.fmt(f),
            _ => f.write_str(&self.authority()),
        }
    }
}

/// One entry of a `network` list.
#[derive(Clone, Debug, PartialEq, Eq, DeserializeFromStr)]
pub struct HostRule {
    hosts: Hosts,
    /// `None` is any.
    port: Option<u16>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Hosts {
    Public,
    /// The names that end in this, which begins with a dot.
    Ending(String),
    One(Host),
}

impl HostRule {
    pub(crate) fn only(destination: Destination) -> Self {
        Self {
            hosts: Hosts::One(destination.host),
            port: Some(destination.port),
        }
    }

    /// Whether this allows all that `other` does.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        let covers_hosts = match (&self.hosts, &other.hosts) {
            (Hosts::Public, Hosts::One(host)) => addresses_of(host).into_iter().all(is_public),
            (Hosts::Public, _) => true,
            (Hosts::Ending(end), Hosts::Ending(name) | Hosts::One(Host::Domain(name))) => name.ends_with(end),
            (ours, theirs) => ours == theirs,
        };
        covers_hosts && self.port.is_none_or(|port| other.port == Some(port))
    }

    /// Whether this names the address itself. No wildcard does, and no name but `localhost`.
    pub(super) fn names(&self, address: IpAddr, port: u16) -> bool {
        matches!(&self.hosts, Hosts::One(host) if addresses_of(host).contains(&address.to_canonical()))
            && self.port.is_none_or(|ours| ours == port)
    }

    /// The one place that this names, if it names only one.
    pub(super) fn destination(&self) -> Option<Destination> {
        let Hosts::One(host) = &self.hosts else { return None };
        Some(Destination {
            host: host.clone(),
            port: self.port?,
        })
    }
}

impl FromStr for HostRule {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let wrong = || {
            format!(
                "{text:?} is not a host. Write \"docs.example.com\", \"*.example.org\", \"127.0.0.1:5432\" or \"*\", \
                 with no scheme or path"
            )
        };
        let (host, port) = split_port(text).ok_or_else(wrong)?;
        let hosts = match host.strip_prefix("*.").map(parse_host) {
            _ if host == "*" => Hosts::Public,
            Some(Some(Host::Domain(name))) => Hosts::Ending(format!(".{name}")),
            Some(_) => return Err(wrong()),
            None => Hosts::One(parse_host(host).ok_or_else(wrong)?),
        };
        let is_local = matches!(&hosts, Hosts::One(host) if addresses_of(host).iter().any(IpAddr::is_loopback));
        if is_local && port.is_none_or(|port| port < LOWEST_LOCAL_PORT) {
            return Err(format!(
                "{text:?} is this machine, so it needs a port, of {LOWEST_LOCAL_PORT} or more"
            ));
        }
        Ok(Self { hosts, port })
    }
}

fn split_port(text: &str) -> Option<(&str, Option<u16>)> {
    match text.rsplit_once(':').filter(|_| !text.ends_with(']')) {
        Some((host, digits)) if digits.bytes().all(|byte| byte.is_ascii_digit()) => {
            Some((host, Some(digits.parse().ok().filter(|port| *port != 0)?)))
        }
        Some(_) => None,
        None => Some((text, None)),
    }
}

/// People are shown this text and the resolver is given it, so a name may hold only what DNS allows.
fn parse_host(text: &str) -> Option<Host> {
    let is_label = |label: &str| {
        (1..=63).contains(&label.len())
            && label
                .bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    };
    match Host::parse(text.strip_suffix('.').unwrap_or(text)).ok()? {
        Host::Domain(name) => (name.len() <= 253 && name.split('.').all(is_label)).then_some(Host::Domain(name)),
        Host::Ipv6(address) => Some(address.to_ipv4_mapped().map_or(Host::Ipv6(address), Host::Ipv4)),
        address @ Host::Ipv4(_) => Some(address),
    }
}

fn addresses_of(host: &Host) -> Vec<IpAddr> {
    match host {
        Host::Ipv4(address) => vec![(*address).into()],
        Host::Ipv6(address) => vec![(*address).into()],
        Host::Domain(name) if name == "localhost" => vec![Ipv4Addr::LOCALHOST.into(), Ipv6Addr::LOCALHOST.into()],
        Host::Domain(_) => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_host_comes_to_one() {
        for (spelled, plain) in [
            ("Docs.Example.COM.:443", "docs.example.com"),
            ("bücher.example:8080", "xn--bcher-kva.example:8080"),
            ("0x7f.1:81", "127.0.0.1:81"),
            ("2130706433", "127.0.0.1"),
            ("[::ffff:10.0.0.1]:81", "10.0.0.1:81"),
        ] {
            assert_eq!(Destination::parse(spelled, Some(80)).unwrap().to_string(), plain);
        }
    }

    #[test]
    fn a_wrong_entry_is_told_what_to_write() {
        for entry in [
            "https://example.com",
            "example.com/a",
            "",
            "a*.org",
            "*.1.2.3.4",
            "a.org:0",
            "a.org:",
            "::1",
        ] {
            assert!(
                entry.parse::<HostRule>().unwrap_err().contains("is not a host"),
                "{entry}"
            );
        }
        for entry in ["localhost", "127.0.0.1:80", "[::1]"] {
            assert!(
                entry.parse::<HostRule>().unwrap_err().contains("needs a port"),
                "{entry}"
            );
        }
    }
}
