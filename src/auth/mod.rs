//! Who may do what. A sender goes in; a [`Grant`] or a refusal comes out.
//!
//! Only this module can make a `Grant`, and the store does nothing without one.

mod gate;
mod grant;
mod limits;
mod people;
mod sender;
mod settings;
mod tokens;

pub use gate::{Gate, Policy};
pub use grant::{AgentRules, Grant};
pub(crate) use grant::{Reach, Role};
pub use limits::Budget;
pub use people::Stored;
pub use sender::{ChatSender, Client, Sender};
pub use settings::Scope;
pub(crate) use settings::{ChannelSettings, LimitSettings, Settings};
