//! The first program inside a sandbox, which is our own. It sets the limits, opens the sandbox's ports, hands them
//! out to us over its standard input, and becomes the command.
//!
//! So nothing of ours stays inside, and we accept the sandbox's connections with no relay in between.

use std::convert::Infallible;
use std::ffi::OsString;
use std::io::{self, IoSlice, IoSliceMut, Write};
use std::mem::MaybeUninit;
use std::net::{SocketAddr, TcpListener};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::symlink;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags,
};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde::{Deserialize, Serialize};
use tokio::io::Interest;
use tokio::net::UnixStream;

use super::policy::{Limits, bytes};

/// Followed by [`Orders`] as JSON, the program and its arguments.
pub(super) const FLAG: &str = "--enter-sandbox";

#[cfg(target_os = "linux")]
const CLOSE_ON_EXEC: RecvFlags = RecvFlags::CMSG_CLOEXEC;
#[cfg(not(target_os = "linux"))]
const CLOSE_ON_EXEC: RecvFlags = RecvFlags::empty();

#[derive(Deserialize, Serialize)]
pub(super) struct Orders {
    pub limits: Limits,
    /// Links to make in the home, each with its target. They are made inside, where a planted link leads nowhere.
    pub links: Vec<(PathBuf, PathBuf)>,
    pub listen: Vec<SocketAddr>,
}

/// Returns `None` at once unless this process was started to enter a sandbox, and otherwise only if that fails.
pub(crate) fn enter_if_asked() -> Option<ExitCode> {
    let mut arguments = env::args_os().skip(1);
    arguments.next().filter(|first| first == FLAG)?;
    let Err(error) = enter(arguments);
    // With standard error closed, the exit status still tells.
    let _ = writeln!(io::stderr(), "{error}");
    Some(ExitCode::from(127))
}

fn enter(mut arguments: impl Iterator<Item = OsString>) -> io::Result<Infallible> {
    let (Some(orders), Some(program)) = (arguments.next(), arguments.next()) else {
        return Err(io::Error::other(format!("{FLAG} is for workboard's own use")));
    };
    let orders: Orders = serde_json::from_slice(orders.as_encoded_bytes())?;
    for (link, target) in &orders.links {
        // Whatever an earlier command of this card has put there stays.
        let _ = link.parent().map(fs::create_dir_all);
        let _ = symlink(target, link);
    }
    // When memory runs out, the kernel should end a worker and not us. Some containers forbid saying so.
    let _ = fs::write("/proc/self/oom_score_adj", "1000");
    limit(Resource::Core, 0)?;
    limit(Resource::Nproc, orders.limits.processes.get().into())?;
    // A limit on address space would stop Node and WebAssembly, which reserve far more than they use.
    limit(Resource::Data, bytes(orders.limits.memory_mb))?;
    for address in orders.listen {
        let failed = |error| io::Error::other(format!("cannot listen on {address}: {error}"));
        send(&TcpListener::bind(address).map_err(failed)?)?;
    }
    let error = Command::new(&program).args(arguments).exec();
    let program = Path::new(&program).display();
    Err(io::Error::other(format!("cannot run {program}: {error}")))
}

fn limit(resource: Resource, most: u64) -> io::Result<()> {
    let most = Some(getrlimit(resource).maximum.map_or(most, |ours| ours.min(most)));
    Ok(setrlimit(
        resource,
        Rlimit {
            current: most,
            maximum: most,
        },
    )?)
}

fn send(listener: &TcpListener) -> io::Result<()> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let (mut control, sent) = (SendAncillaryBuffer::new(&mut space), [listener.as_fd()]);
    control.push(SendAncillaryMessage::ScmRights(&sent));
    rustix::net::sendmsg(io::stdin(), &[IoSlice::new(&[0])], &mut control, SendFlags::empty())?;
    Ok(())
}

/// The next of the listeners that were ordered. It fails if the sandbox ends first.
pub(super) async fn receive(input: &UnixStream) -> io::Result<tokio::net::TcpListener> {
    let read = || -> io::Result<Option<OwnedFd>> {
        let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        rustix::net::recvmsg(input, &mut [IoSliceMut::new(&mut [0])], &mut control, CLOSE_ON_EXEC)?;
        Ok(control.drain().find_map(|message| match message {
            RecvAncillaryMessage::ScmRights(mut received) => received.next(),
            _ => None,
        }))
    };
    let received = input.async_io(Interest::READABLE, read).await?;
    let listener = TcpListener::from(received.ok_or(io::ErrorKind::UnexpectedEof)?);
    listener.set_nonblocking(true)?;
    listener.try_into()
}
