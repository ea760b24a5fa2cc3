//! A sandbox's way out. Its network has only a loopback, on which we hold a proxy's port and the listed local ports.

mod addresses;
mod connect;
mod hosts;
mod ports;
mod proxy;
mod rules;

pub(crate) use connect::{HostRequests, NobodyToAsk};
pub(crate) use hosts::{Destination, HostRule};
pub(super) use ports::Network;
