//! Which addresses a token may be sent to.

use url::{Host, Url};

/// Endings of names that resolve only inside a private network.
const PRIVATE_DOMAINS: &[&str] = &[".localhost", ".local", ".lan", ".internal", ".home.arpa", ".ts.net"];

/// Refuses an address that cannot be a Gateway's, or that would expose its token.
pub(crate) fn check_url(url: &Url) -> Result<(), &'static str> {
    if !url.username().is_empty() || url.password().is_some() || url.query().is_some() || url.fragment().is_some() {
        return Err("url takes an address alone: give the token apart from it, in a variable");
    }
    match url.scheme() {
        "wss" => Ok(()),
        "ws" if url.host().is_some_and(is_private) => Ok(()),
        "ws" => Err("url would send the token over the internet unencrypted: use wss://, or a tunnel"),
        _ => Err("url must start with ws:// or wss://"),
    }
}

fn is_private(host: Host<&str>) -> bool {
    match host {
        Host::Domain(name) => !name.contains('.') || PRIVATE_DOMAINS.iter().any(|ending| name.ends_with(ending)),
        // 100.64.0.0/10 is where Tailscale puts its machines.
        Host::Ipv4(ip) => ip.is_loopback() || ip.is_private() || matches!(ip.octets(), [100, 64..128, ..]),
        Host::Ipv6(ip) => ip.is_loopback() || ip.is_unique_local(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_token_goes_in_the_clear_only_inside_a_private_network() {
        let check = |url: &str| check_url(&url.parse().unwrap());
        for fine in [
            "ws://127.0.0.1:1",
            "ws://[::1]",
            "ws://studio",
            "ws://100.127.0.1",
            "wss://claw.example.com/a",
        ] {
            assert_eq!(check(fine), Ok(()), "{fine}");
        }
        for exposed in [
            "ws://claw.example.com",
            "ws://203.0.113.7",
            "ws://100.128.0.1",
            "ws://a.local.example.com",
        ] {
            assert!(check(exposed).unwrap_err().contains("unencrypted"), "{exposed}");
        }
        assert!(check("http://127.0.0.1:1").unwrap_err().contains("ws://"));
        assert!(
            check("ws://127.0.0.1:1/#token=secret")
                .unwrap_err()
                .contains("address alone")
        );
    }
}
