//! The gateway of the real binary, through real sockets.

mod docs;
mod frames;
mod guards;
mod local;
mod rpc;
mod tools;
mod wire;
mod workers;
