//! Import, export, backup and doctor.
//!
//! `tests/fixtures/openclaw` holds made-up boards as OpenClaw 2026.9.6 and 2026.5.28 stored them, and what
//! OpenClaw's own methods returned for each.

mod backup;
mod bad_input;
mod dependencies;
mod doctor;
mod fuzz;
mod helpers;
mod openclaw;
mod release;
mod release_at_work;
mod repeating;
mod round_trip;
mod too_large;
mod while_serving;
