//! How a conversation ends.

use agent_client_protocol::{Error, is_incoming_transport_closed};

use super::failure;
use crate::dispatch::runtimes::runtime::Outcome;

/// Why a conversation is over.
pub(super) enum End {
    With(Outcome),
    /// The agent went away. Its exit tells why.
    Gone,
}

impl From<Error> for End {
    fn from(error: Error) -> Self {
        if is_incoming_transport_closed(&error) {
            Self::Gone
        } else {
            Self::With(failure::from_error(&error))
        }
    }
}

pub(super) fn unusable(cause: String) -> End {
    End::With(Outcome::Unusable(cause))
}
