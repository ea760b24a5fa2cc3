//! Every test that runs the real binary or several layers together, in one program so that it links once.

// Helpers outside `#[test]` functions fail a test by panicking too.
#![allow(clippy::unwrap_used)]

pub mod support;

mod actions;
mod announcements;
mod app;
mod board;
mod chat;
mod cli;
mod commands;
mod discord;
mod fuzz;
mod gate;
mod gateway;
mod layers;
mod moving;
mod openclaw;
mod projects;
mod queue;
mod slack;
mod store;
mod survival;
mod telegram;
mod terminal;
mod web;
mod workers;
