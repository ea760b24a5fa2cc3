//! Agents behind an OpenClaw Gateway, and the sessions that cards are linked to.

mod connecting;
mod lifecycle;
mod linked;
mod real_gateway;
mod restarts;
mod rig;
mod runs;
mod sessions;
