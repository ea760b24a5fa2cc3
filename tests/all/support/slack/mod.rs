//! A Slack on loopback: the Web API and Socket Mode, for one app that was installed from our own manifest.
//!
//! It follows Slack's documentation. An id is a letter and the name in capitals: `UADA`, `CGENERAL`, `SOPS`, and `DADA`
//! for the DM with `ada`.

mod api;
mod blocks;
mod people;
mod socket;
mod world;

pub use world::{APP_TOKEN, BOT_TOKEN, World};

pub type Slack = super::chat::Fake<World>;
