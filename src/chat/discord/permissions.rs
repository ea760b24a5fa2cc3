//! What the bot needs to be allowed in a channel.

use serenity::all::{ApplicationId, Permissions};

/// serenity does not know this bit, and drops it from the permissions that it parses.
const PIN_MESSAGES: u64 = 1 << 51;

const TO_POST: Permissions = Permissions::VIEW_CHANNEL
    .union(Permissions::SEND_MESSAGES)
    .union(Permissions::EMBED_LINKS)
    .union(Permissions::ATTACH_FILES)
    .union(Permissions::READ_MESSAGE_HISTORY);
const FOR_THREADS: Permissions = Permissions::CREATE_PUBLIC_THREADS.union(Permissions::SEND_MESSAGES_IN_THREADS);

pub(super) fn invite_link(application: ApplicationId) -> String {
    let permissions = TO_POST.union(FOR_THREADS).bits() | PIN_MESSAGES;
    format!(
        "https://discord.com/oauth2/authorize?client_id={application}&scope=bot+applications.commands\
         &permissions={permissions}"
    )
}

/// The names of what notices, typed commands and the live board need and `held` lacks.
pub(super) fn missing_to_post(held: Permissions) -> Option<String> {
    names(TO_POST - held)
}

/// The names of what progress threads need and `held` lacks.
pub(super) fn missing_for_threads(held: Permissions) -> Option<String> {
    names(FOR_THREADS - held)
}

fn names(permissions: Permissions) -> Option<String> {
    (!permissions.is_empty()).then(|| permissions.get_permission_names().join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_invite_asks_for_pinning_too() {
        assert!(
            invite_link(7.into()).ends_with("client_id=7&scope=bot+applications.commands&permissions=2252109051448320")
        );
    }
}
