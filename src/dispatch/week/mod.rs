//! A seeded week of 500 cards, with usage limits, outages, restarts, crashes, pauses, clock changes and daily caps.

mod provider;
mod team;
