//! Carries out each command: one call to the board or the dispatcher, and a reply.

mod allowing;
mod changes;
mod channels;
mod moving;
mod reading;
mod route;
mod working;
mod writing;
