//! Whether a message is meant for the bot, and its text without the bot's name.

use serenity::all::{Message, RoleId};

use super::bot::Bot;
use super::rest::Failure;
use crate::chat::outage::wait_out;
use crate::commands::{self, Verb};

const HIDDEN_REPLY: &str =
    "Discord hid that reply from me, so I did nothing. Send it again, and start it with a mention of me.";
const HIDDEN_BY_ROLE: &str = "That mentions my role and not me, so Discord hid it from me. Pick the one of us that is \
                              marked APP, or use /workboard from the command menu.";

pub(super) struct Addressed {
    pub text: String,
    /// What to say if Discord has left out its words.
    pub if_hidden: Option<&'static str>,
}

impl Bot {
    /// Those of the roles that `message` mentions which stand for the bot.
    pub(super) async fn own_roles_in(&self, message: &Message) -> Result<Vec<RoleId>, Failure> {
        let mut own = Vec::new();
        for (&role, &guild) in message.mention_roles.iter().zip(message.guild_id.iter().cycle()) {
            if wait_out(|| self.channels.is_role_of(self.id, guild, role), Failure::is_outage).await? {
                own.push(role);
            }
        }
        Ok(own)
    }

    pub(super) fn addressed(
        &self,
        message: &Message,
        own_roles: &[RoleId],
        is_about_a_card: bool,
    ) -> Option<Addressed> {
        let mut names = vec![format!("<@{}>", self.id), format!("<@!{}>", self.id)];
        names.extend(own_roles.iter().map(|role| format!("<@&{role}>")));
        let if_hidden = own_roles.first().map(|_| HIDDEN_BY_ROLE);
        let content = message.content.trim_start();
        let is_reply = message
            .referenced_message
            .as_ref()
            .is_some_and(|it| it.author.id == self.id);
        let is_named = |name: &String| content.starts_with(name) || (is_about_a_card && content.contains(name));
        let is_addressed = names.iter().any(is_named)
            || (content.is_empty() && if_hidden.is_some())
            || (is_reply && (is_about_a_card || message.mentions.iter().any(|user| user.id == self.id)))
            || message.guild_id.is_none()
            || commands::addressed(content);
        let text = names
            .iter()
            .fold(content.to_owned(), |text, name| text.replacen(name, "", 1));
        let text = text.trim_start().trim_start_matches([',', ':']);
        is_addressed.then(|| Addressed {
            text: match commands::verb_in(text) {
                Some(Verb::Grant) => with_ids_for_mentions(text),
                _ => text.to_owned(),
            },
            if_hidden: if_hidden.or(is_reply.then_some(HIDDEN_REPLY)),
        })
    }
}

fn with_ids_for_mentions(text: &str) -> String {
    let marks = [
        ("<@&", " discord:role:"),
        ("<@!", " discord:"),
        ("<@", " discord:"),
        (">", " "),
    ];
    marks
        .iter()
        .fold(text.to_owned(), |text, (mark, id)| text.replace(mark, id))
}
