//! Why a command could not be started. Each message names the fix.

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;

const OR_GO_WITHOUT: &str = "or set isolation = \"none\" for this agent to let it reach all that this process can.";

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error(
        "bwrap was not found. Workers are isolated with bubblewrap, which needs Linux. Install it, {OR_GO_WITHOUT}"
    )]
    NoBubblewrap,
    #[error(
        "{} holds the database or the config, and a worker needs it too. \
         Move them to a folder of their own, {OR_GO_WITHOUT}",
        .0.display()
    )]
    ShowsOurs(PathBuf),
    #[error("The sandbox cannot show all of {}. List the paths inside it that the agent needs.", .0.display())]
    ShowsTooMuch(PathBuf),
    #[error("The sandbox cannot open {0}, since its port is below 1024. Move that service to a higher port.")]
    LowPort(SocketAddr),
    /// With what bubblewrap said.
    #[error("The sandbox did not start ({0}). {fix}", fix = fix(.0))]
    NotEntered(String),
    #[error("The sandbox's files could not be made: {0}. Check the free space and permissions beside the database.")]
    Files(io::Error),
    #[error("{} could not be started: {cause}.", program.display())]
    Spawn { program: PathBuf, cause: io::Error },
}

fn fix(said: &str) -> String {
    let says = |signs: &[&str]| signs.iter().any(|sign| said.contains(sign));
    let fix = if says(&["RTM_NEWADDR", "setting up uid map: Permission denied"]) {
        "AppArmor keeps bubblewrap from using user namespaces, as it does on Ubuntu 24.04. \
         Copy deploy/apparmor/bwrap to /etc/apparmor.d/ and run `sudo apparmor_parser -r /etc/apparmor.d/bwrap`"
    } else if says(&["Unknown option"]) {
        "This bubblewrap is too old. Install 0.12 or later"
    } else if says(&["namespace", "mount proc"]) {
        "Bubblewrap needs user namespaces, which many containers and some kernels turn off. Enable them"
    } else {
        "Correct what it names"
    };
    format!("{fix}, {OR_GO_WITHOUT}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_of_bubblewraps_complaints_gets_its_own_fix() {
        for (said, fix) in [
            (
                "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted",
                "AppArmor",
            ),
            ("bwrap: setting up uid map: Permission denied", "AppArmor"),
            ("bwrap: Unknown option --cap-drop", "too old"),
            (
                "bwrap: Creating new namespace failed: Operation not permitted",
                "Enable them",
            ),
        ] {
            let message = Error::NotEntered(said.into()).to_string();
            assert!(message.contains(said) && message.contains(fix), "{message}");
        }
    }
}
