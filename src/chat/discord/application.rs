//! The Discord application that the token belongs to: who owns it and what it may do.

use serde::Deserialize;
use serenity::all::{ApplicationFlags, ApplicationId, MembershipState, TeamMemberRole, UserId};

use super::error::Error;
use super::rest::{Call, Failure, Rest, Route};
use super::settings::Settings;

/// We parse this ourselves, because serenity requires a field of team members that Discord no longer sends.
#[derive(Debug, Deserialize)]
pub(super) struct Application {
    pub id: ApplicationId,
    pub name: String,
    owner: Option<Person>,
    team: Option<Team>,
    #[serde(default)]
    flags: ApplicationFlags,
    interactions_endpoint_url: Option<String>,
}

#[derive(Debug, Deserialize)]
pub(super) struct Person {
    pub id: UserId,
}

#[derive(Debug, Deserialize)]
struct Team {
    owner_user_id: UserId,
    members: Vec<TeamMember>,
}

#[derive(Debug, Deserialize)]
struct TeamMember {
    user: Person,
    membership_state: MembershipState,
    role: TeamMemberRole,
}

impl Application {
    pub(super) async fn fetch(rest: &Rest) -> Result<Self, Failure> {
        rest.fetch(Call::get(Route::Application)).await
    }

    /// The owner or, for a team's application, the team's owner and its admins. A team's `owner` is a placeholder.
    pub(super) fn owners(&self) -> Vec<UserId> {
        let Some(team) = &self.team else {
            return self.owner.iter().map(|owner| owner.id).collect();
        };
        let admins = team.members.iter().filter(|member| {
            member.membership_state == MembershipState::Accepted && matches!(member.role, TeamMemberRole::Admin)
        });
        admins.map(|admin| admin.user.id).chain([team.owner_user_id]).collect()
    }

    /// Asked before connecting, because Discord resets the token of a bot that logs in too often.
    pub(super) fn check_intents(&self, settings: &Settings) -> Result<(), Error> {
        let content = ApplicationFlags::GATEWAY_MESSAGE_CONTENT | ApplicationFlags::GATEWAY_MESSAGE_CONTENT_LIMITED;
        if settings.message_content && !self.flags.intersects(content) {
            Err(Error::MissingIntent)
        } else {
            Ok(())
        }
    }

    /// Advice, if slash commands and buttons are being sent somewhere else.
    pub(super) fn diversion(&self) -> Option<&'static str> {
        self.interactions_endpoint_url
            .as_ref()
            .filter(|url| !url.is_empty())
            .map(|_| {
                "The application has an Interactions Endpoint URL, so slash commands and buttons will not reach this \
             bot. Clear it on the General Information page at https://discord.com/developers/applications"
            })
    }
}
