//! The web page. The tests that need a browser run only with `cargo test --test all web:: -- --ignored`.

mod agents;
mod browser;
mod connection;
mod guards;
mod linked;
mod pages;
mod relay;
mod review;
mod signing_in;
pub mod site;
mod steady;
mod writes;
