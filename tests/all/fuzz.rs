//! How long the tests that go by chance run, and from which seed. The library's own tests use this file too.
#![allow(dead_code, reason = "each of the two uses a part")]

use proptest::test_runner::{Config, RngSeed};

/// The number in an environment variable, or else `usual`.
pub(crate) fn setting(variable: &str, usual: u64) -> u64 {
    std::env::var(variable).map_or(usual, |number| number.parse().expect(variable))
}

/// `usual`, times `FUZZ_SCALE`.
pub(crate) fn rounds(usual: u64) -> u64 {
    usual * setting("FUZZ_SCALE", 1)
}

pub(crate) fn seed() -> u64 {
    setting("FUZZ_SEED", 1)
}

/// One seed for each round.
pub(crate) fn seeds(usual: u64) -> impl Iterator<Item = u64> {
    let first = seed() << 32;
    first..first + rounds(usual)
}

pub(crate) fn cases(usual: u64) -> Config {
    let cases = rounds(usual).try_into().expect("FUZZ_SCALE is too large");
    Config {
        cases,
        rng_seed: RngSeed::Fixed(seed()),
        failure_persistence: None,
        ..Config::default()
    }
}
