//! Which connections are allowed. It looks nothing up.

use std::net::IpAddr;

use super::addresses::is_public;
use super::hosts::{Destination, HostRule};

pub(super) struct Rules {
    pub listed: Vec<HostRule>,
    pub services: Vec<Destination>,
}

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Ruling {
    Allow,
    Ask,
    Refuse,
}

impl Rules {
    /// Comes before any lookup, since a lookup tells the name to whoever runs its zone.
    pub(super) fn on_name(&self, destination: &Destination) -> Ruling {
        let (addresses, wanted) = (destination.addresses(), HostRule::only(destination.clone()));
        if addresses.iter().any(|address| !is_public(*address)) {
            let is_listed = addresses
                .iter()
                .any(|address| self.allows(destination, *address, false));
            if is_listed { Ruling::Allow } else { Ruling::Refuse }
        } else if self.services.contains(destination) || self.listed.iter().any(|rule| rule.covers(&wanted)) {
            Ruling::Allow
        } else {
            Ruling::Ask
        }
    }

    /// Whether an allowed name may lead to `address`. `is_ours` says that this machine has that address.
    pub(super) fn allows(&self, destination: &Destination, address: IpAddr, is_ours: bool) -> bool {
        (is_public(address) && !is_ours)
            || self.services.contains(destination)
            || self.listed.iter().any(|rule| rule.names(address, destination.port))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(text: &str) -> Destination {
        Destination::parse(text, Some(443)).unwrap()
    }

    fn listing(entries: &[&str]) -> Rules {
        Rules {
            listed: entries.iter().map(|entry| entry.parse().unwrap()).collect(),
            services: vec![at("model.lan:8000")],
        }
    }

    #[test]
    fn a_listed_name_passes_another_is_asked_and_a_private_address_is_refused() {
        let rules = listing(&["a.org", "*.b.org", "c.org:8443", "10.0.0.5:5432", "localhost:3000"]);
        for (names, ruling) in [
            (
                "a.org a.org:22 x.b.org c.org:8443 10.0.0.5:5432 [::1]:3000 model.lan:8000",
                Ruling::Allow,
            ),
            (
                "x.a.org b.org xb.org c.org a.org.example 1.2.3.4 model.lan:22",
                Ruling::Ask,
            ),
            (
                "10.0.0.5 10.0.0.6:5432 localhost:3001 169.254.1.1 0.0.0.0:3000",
                Ruling::Refuse,
            ),
        ] {
            for name in names.split(' ') {
                assert_eq!(rules.on_name(&at(name)), ruling, "{name}");
            }
        }
        assert_eq!(listing(&["*"]).on_name(&at("10.0.0.5")), Ruling::Refuse);
    }

    #[test]
    fn a_name_leads_to_a_private_address_only_if_that_address_is_listed() {
        let rules = listing(&["*", "db.lan", "10.0.0.5:5432"]);
        let allows = |name, address: &str| rules.allows(&at(name), address.parse().unwrap(), false);
        assert!(
            allows("a.org", "1.2.3.4") && allows("db.lan:5432", "10.0.0.5") && allows("model.lan:8000", "10.0.0.9")
        );
        assert!(!allows("db.lan:22", "10.0.0.5") && !allows("db.lan:5432", "10.0.0.6"));
        assert!(!allows("a.org", "127.0.0.1") && !allows("a.org", "fe80::1"));
    }

    #[test]
    fn this_machines_public_address_counts_as_private() {
        let (name, address) = (at("a.org:22"), "1.2.3.4".parse().unwrap());
        assert!(!listing(&["*"]).allows(&name, address, true));
        assert!(listing(&["1.2.3.4:22"]).allows(&name, address, true));
    }
}
