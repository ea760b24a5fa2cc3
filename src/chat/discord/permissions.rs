//! What a member is allowed in a channel, and what the bot needs to be.

use serenity::all::{
    ApplicationId, GuildChannel, Member, PartialGuild, PermissionOverwrite, PermissionOverwriteType, Permissions,
    RoleId, UserId,
};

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

/// As Discord's settings spell them: `EMBED_LINKS` is "Embed Links".
fn names(permissions: Permissions) -> Option<String> {
    let word = |word: &str| match word {
        "IN" => "in".to_owned(),
        _ => word[..1].to_owned() + &word[1..].to_lowercase(),
    };
    let name = |(name, _): (&str, _)| Vec::from_iter(name.split('_').map(word)).join(" ");
    (!permissions.is_empty()).then(|| Vec::from_iter(permissions.iter_names().map(name)).join(", "))
}

/// By [Discord's rules](https://discord.com/developers/docs/topics/permissions#permission-overwrites).
pub(super) fn held_by(member: &Member, guild: &PartialGuild, channel: &GuildChannel) -> Permissions {
    // The role that everyone has shares its id with the guild.
    let everyone = RoleId::new(guild.id.get());
    let roles = member.roles.iter().chain([&everyone]);
    let in_guild: Permissions = roles
        .filter_map(|role| Some(guild.roles.get(role)?.permissions))
        .collect();
    if member.user.id == guild.owner_id || in_guild.contains(Permissions::ADMINISTRATOR) {
        return Permissions::all();
    }
    overwritten(
        in_guild,
        &channel.permission_overwrites,
        everyone,
        &member.roles,
        member.user.id,
    )
}

/// A channel's rule for a person beats those for their roles, which beat that for everyone. Among roles, allowing wins.
fn overwritten(
    held: Permissions,
    overwrites: &[PermissionOverwrite],
    everyone: RoleId,
    roles: &[RoleId],
    user: UserId,
) -> Permissions {
    use PermissionOverwriteType::{Member, Role};
    let roles = roles.iter().filter(|role| **role != everyone).copied().map(Role);
    let ranks = [vec![Role(everyone)], roles.collect(), vec![Member(user)]];
    ranks.iter().fold(held, |held, rank| {
        let rules = || overwrites.iter().filter(|rule| rank.contains(&rule.kind));
        held.difference(rules().map(|rule| rule.deny).collect()) | rules().map(|rule| rule.allow).collect()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn permissions_are_named_as_in_discords_settings() {
        assert_eq!(
            missing_for_threads(Permissions::empty()).unwrap(),
            "Create Public Threads, Send Messages in Threads"
        );
    }

    #[test]
    fn the_most_particular_overwrite_decides() {
        use PermissionOverwriteType::{Member, Role};
        let view = Permissions::VIEW_CHANNEL;
        let (everyone, staff, guest, other) = (Role(1.into()), Role(2.into()), Role(3.into()), Role(4.into()));
        let (them, stranger) = (Member(5.into()), Member(6.into()));
        for (rules, may_view) in [
            (vec![], true),
            (vec![(everyone, false)], false),
            (vec![(staff, true), (everyone, false)], true),
            (vec![(everyone, false), (other, true), (stranger, true)], false),
            (vec![(guest, false), (everyone, true)], false),
            (vec![(staff, true), (guest, false)], true),
            (vec![(them, false), (staff, true)], false),
            (vec![(them, true), (guest, false)], true),
        ] {
            let overwrite = |&(kind, is_allowed): &(_, bool)| {
                let allow = if is_allowed { view } else { Permissions::empty() };
                PermissionOverwrite {
                    kind,
                    allow,
                    deny: view - allow,
                }
            };
            let overwrites = Vec::from_iter(rules.iter().map(overwrite));
            let held = overwritten(view, &overwrites, 1.into(), &[2.into(), 3.into()], 5.into());
            assert_eq!(held.contains(view), may_view, "{rules:?}");
        }
    }

    #[test]
    fn the_invite_asks_for_pinning_too() {
        assert!(
            invite_link(7.into()).ends_with("client_id=7&scope=bot+applications.commands&permissions=2252109051448320")
        );
    }
}
