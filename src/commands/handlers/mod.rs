//! Carries out each command: one call to the board or the dispatcher, and a reply.

mod aftermath;
mod allowing;
mod changes;
mod channels;
mod grants;
mod moving;
mod reading;
mod route;
mod talking;
mod working;
mod writing;
