//! The web page. The tests that need Chromium run only with `cargo test --test all web:: -- --ignored`.

mod agents;
mod browser;
mod guards;
mod linked;
mod pages;
pub mod site;
mod writes;
