//! Reads each kind of interaction into a command's input.

use std::borrow::Cow;

use serenity::all::{
    ActionRowComponent, AutocompleteChoice, CommandDataOption, CommandDataOptionValue, CommandInteraction,
    CreateAutocompleteResponse, CreateInteractionResponse, InteractionId, Message, MessageFlags,
    MessageInteractionMetadata, ModalInteraction, UserId,
};

use super::bot::Bot;
use super::exchange::{Exchange, Origin};
use super::lenient::Interaction;
use super::render::{MAX_CHOICE, MAX_CHOICES};
use super::responder::Responder;
use super::rest::Failure;
use crate::auth::Sender;
use crate::chat::layout::clip;
use crate::commands::{CAPTURE_COMMAND, COMMAND, Context, Input, Pressed};

/// serenity's interaction types share these fields but no trait.
macro_rules! exchange {
    ($bot:expr, $it:expr, $context:expr) => {{
        let origin = Origin {
            user: &$it.user,
            member: $it.member.as_ref().map(|member| std::borrow::Borrow::borrow(member)),
            guild: $it.guild_id,
            channel_id: $it.channel_id,
            channel: $it.channel.as_ref(),
            bot_permissions: $it.app_permissions,
        };
        Exchange::new(
            $bot,
            origin,
            Responder::new(&$bot.channels.rest, $it.application_id, $it.id, &$it.token),
            $context,
        )
    }};
}

impl Bot {
    /// Leaves alone the commands of any other program that shares the application.
    pub(super) async fn answer_interaction(
        &self,
        id: InteractionId,
        interaction: Interaction,
        context: Context,
    ) -> Result<(), Failure> {
        if !self.is_first_delivery(id) {
            return Ok(());
        }
        match &interaction {
            Interaction::Command(it) if it.data.name == COMMAND => slash(exchange!(self, it, context), it).await,
            Interaction::Command(it) if it.data.name == CAPTURE_COMMAND => {
                exchange!(self, it, context).answer(Input::Capture, None).await
            }
            Interaction::Autocomplete(it) if it.data.name == COMMAND => {
                autocomplete(exchange!(self, it, context), it).await
            }
            Interaction::Component(it) => {
                let input = Input::Press {
                    id: &it.data.custom_id,
                    on: it.guild_id.map_or(Pressed::Private, |_| whose(&it.message, it.user.id)),
                };
                exchange!(self, it, context).answer(input, Some(&it.message)).await
            }
            Interaction::Modal(it) => submit(exchange!(self, it, context), it).await,
            _ => Ok(()),
        }
    }
}

async fn slash(exchange: Exchange<'_>, command: &CommandInteraction) -> Result<(), Failure> {
    let (verb, options) = subcommand(command);
    // A file is in the context already.
    let options: Vec<_> = options
        .iter()
        .filter(|option| option.value.as_attachment_id().is_none())
        .collect();
    let values: Vec<_> = options.iter().map(|option| as_text(&option.value, command)).collect();
    let options: Vec<_> = options
        .iter()
        .zip(&values)
        .map(|(option, value)| (&*option.name, &**value))
        .collect();
    exchange
        .answer(
            Input::Options {
                verb,
                options: &options,
            },
            None,
        )
        .await
}

async fn autocomplete(exchange: Exchange<'_>, command: &CommandInteraction) -> Result<(), Failure> {
    let suggestions = match (exchange.sender().await, command.data.autocomplete()) {
        (Some(sender), Some(typed)) => {
            exchange
                .bot
                .chat
                .commands
                .suggest(&Sender::Chat(sender), subcommand(command).0, typed.name, typed.value)
        }
        _ => Vec::new(),
    };
    let choices = suggestions.into_iter().take(MAX_CHOICES);
    let choices = choices.map(|choice| AutocompleteChoice::new(clip(&choice.label, MAX_CHOICE), choice.value));
    let choices = CreateAutocompleteResponse::new().set_choices(choices.collect());
    exchange
        .responder
        .at_once(&CreateInteractionResponse::Autocomplete(choices))
        .await
}

async fn submit(exchange: Exchange<'_>, modal: &ModalInteraction) -> Result<(), Failure> {
    let fields = modal
        .data
        .components
        .iter()
        .flat_map(|row| &row.components)
        .filter_map(|field| match field {
            ActionRowComponent::InputText(input) => Some((&*input.custom_id, input.value.as_deref()?)),
            _ => None,
        });
    let input = Input::Submit {
        id: &modal.data.custom_id,
        fields: &fields.collect::<Vec<_>>(),
    };
    exchange.answer(input, modal.message.as_deref()).await
}

fn subcommand(command: &CommandInteraction) -> (&str, &[CommandDataOption]) {
    match command.data.options.first() {
        Some(CommandDataOption {
            name,
            value: CommandDataOptionValue::SubCommand(options),
            ..
        }) => (name, options),
        _ => ("", &[]),
    }
}

fn as_text<'a>(value: &'a CommandDataOptionValue, command: &CommandInteraction) -> Cow<'a, str> {
    match value {
        CommandDataOptionValue::Mentionable(id) => {
            let is_person = command.data.resolved.users.contains_key(&UserId::new(id.get()));
            format!("discord:{}{id}", if is_person { "" } else { "role:" }).into()
        }
        CommandDataOptionValue::Boolean(flag) => flag.to_string().into(),
        CommandDataOptionValue::Integer(count) => count.to_string().into(),
        other => other.as_str().unwrap_or_default().into(),
    }
}

fn whose(message: &Message, presser: UserId) -> Pressed {
    let asker = match message.interaction_metadata.as_deref() {
        Some(MessageInteractionMetadata::Command(command)) => Some(command.user.id),
        _ => message.referenced_message.as_ref().map(|typed| typed.author.id),
    };
    if message
        .flags
        .is_some_and(|flags| flags.contains(MessageFlags::EPHEMERAL))
    {
        Pressed::Private
    } else if asker == Some(presser) {
        Pressed::Own
    } else {
        Pressed::Others
    }
}
