//! Takes approved cards onto their base.

mod hosts;
mod lander;
mod messages;
mod queue;
