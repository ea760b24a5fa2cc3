//! What the fake chat platforms share, and how a test talks through any of them.
//!
//! A fake is a world that implements [`Platform`], behind the routes of [`Served`]. People, roles and channels exist as
//! soon as they are named. A request that breaks one of the platform's rules fails the test when the fake is dropped.

mod member;
mod platform;
mod room;
pub mod rules;
mod server;
mod traffic;

pub use member::{Answer, Asking, Member};
pub use platform::{Act, Asked, Facts, File, Kind, Platform, Right, Shown, Speaker, Writing, id_of, typed};
pub use room::{Room, every_platform, join_with_owner};
pub use server::{Chat, Fake, Served, Shared};
pub use traffic::{DOWNLOAD, Fault, Traffic, deliver, parts_of};
