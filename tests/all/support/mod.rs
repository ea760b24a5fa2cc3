//! What tests and benchmarks share: a scratch installation, and fakes for the far end of each wire.

pub mod install;
pub mod process;
