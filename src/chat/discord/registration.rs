//! Tells Discord about the verbs, when they differ from what it has.
//!
//! Each command is saved by name. Overwriting the whole set would delete those of any other program that shares
//! the application.

use serde::Deserialize;
use serenity::all::{
    ApplicationId, CommandOptionType, CommandType, CreateCommand, CreateCommandOption, InstallationContext,
    InteractionContext,
};

use super::rest::{Call, Failure, Rest, Route};
use crate::commands::{CAPTURE_COMMAND, COMMAND, COMMAND_SUMMARY, Kind, Param, VERBS, VerbSpec};

/// What we set of a command, option or choice. Discord adds fields of its own and leaves out defaults.
#[derive(Default, Deserialize, PartialEq)]
#[serde(default)]
struct Shape {
    r#type: u8,
    name: String,
    description: String,
    required: bool,
    autocomplete: bool,
    min_value: Option<f64>,
    choices: Option<Vec<Shape>>,
    options: Option<Vec<Shape>>,
    contexts: Option<Vec<u8>>,
    integration_types: Option<Vec<u8>>,
}

impl Shape {
    fn without_empty_lists(self) -> Self {
        let tidy = |list: Option<Vec<Self>>| {
            list.filter(|list| !list.is_empty())
                .map(|list| list.into_iter().map(Self::without_empty_lists).collect())
        };
        Self {
            choices: tidy(self.choices),
            options: tidy(self.options),
            ..self
        }
    }
}

pub(super) async fn register(rest: &Rest, application_id: ApplicationId) -> Result<(), Failure> {
    let route = Route::Commands(application_id);
    let known: Vec<Shape> = rest.fetch(Call::get(route)).await?;
    let known: Vec<_> = known.into_iter().map(Shape::without_empty_lists).collect();
    let verbs = VERBS.iter().map(subcommand).collect();
    let commands = [
        CreateCommand::new(CAPTURE_COMMAND).kind(CommandType::Message),
        CreateCommand::new(COMMAND)
            .kind(CommandType::ChatInput)
            .description(COMMAND_SUMMARY)
            .set_options(verbs),
    ];
    for command in commands {
        // A command installed to a user could be sent from a server that the bot is not in, whose roles mean nothing.
        let command = command
            .integration_types(vec![InstallationContext::Guild])
            .contexts(vec![InteractionContext::Guild, InteractionContext::BotDm]);
        let shape = Shape::deserialize(serde_json::to_value(&command)?)?.without_empty_lists();
        if !known.contains(&shape) {
            rest.send(Call::post(route, &command)?).await?;
            tracing::info!(command = shape.name, "registered with Discord");
        }
    }
    Ok(())
}

fn subcommand(verb: &VerbSpec) -> CreateCommandOption {
    CreateCommandOption::new(CommandOptionType::SubCommand, verb.name, verb.summary)
        .set_sub_options(verb.params.iter().filter(|param| !param.typed_only).map(option))
}

fn option(param: &Param) -> CreateCommandOption {
    let of_type = |kind| CreateCommandOption::new(kind, param.name, param.summary).required(param.required);
    match param.kind {
        Kind::Flag => of_type(CommandOptionType::Boolean),
        Kind::File => of_type(CommandOptionType::Attachment),
        Kind::Who => of_type(CommandOptionType::Mentionable),
        Kind::Count => of_type(CommandOptionType::Integer).min_int_value(1),
        Kind::Choice(words) => words.iter().fold(of_type(CommandOptionType::String), |option, word| {
            option.add_string_choice(*word, *word)
        }),
        kind => of_type(CommandOptionType::String).set_autocomplete(kind.autocompletes()),
    }
}
