//! Takes approved cards onto their base.

mod hosts;
mod lander;
mod messages;

pub(super) use lander::Lander;
