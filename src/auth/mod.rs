//! Who may do what. A sender goes in; a [`Grant`] or a refusal comes out.
//!
//! Only this module can make a `Grant`, and the store does nothing without one.

mod gate;
mod grant;
mod limits;
mod sender;
mod settings;
mod tokens;

pub use gate::{Gate, Policy};
pub use grant::{AgentRules, Grant, Reach, Role};
pub use limits::Budget;
pub use sender::{ChatSender, Client, Sender};
pub use settings::{ChannelSettings, GrantSettings, LimitSettings, Scope, Settings, TokenSettings};
