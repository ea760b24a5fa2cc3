//! A verb with values that fit its options, however they were entered.

use super::misuse::Misuse;
use super::tokens::{bare_word, is_blank, same_name, switch, trim, unquoted};
use crate::commands::verbs::{Kind, Param, VERBS, VerbSpec};
use crate::model::Error;
use std::str::FromStr;

/// Choices are in their table spelling, flags read `true` or `false`, and counts are numbers from 1.
#[derive(Clone, Debug)]
pub(crate) struct Arguments {
    pub spec: &'static VerbSpec,
    values: Vec<(&'static str, String)>,
}

pub(crate) fn find_verb(typed: &str) -> Result<&'static VerbSpec, Misuse> {
    // OpenClaw takes `read` for `show`, and its users will type it here.
    let name = if same_name(typed, "read") { "show" } else { typed };
    VERBS
        .iter()
        .find(|spec| same_name(name, spec.name))
        .ok_or_else(|| Misuse::UnknownVerb(typed.to_owned()))
}

impl Arguments {
    pub(super) fn new(spec: &'static VerbSpec) -> Self {
        Self {
            spec,
            values: Vec::new(),
        }
    }

    /// The arguments of a native command.
    pub(crate) fn from_options(verb: &str, options: &[(&str, &str)]) -> Result<Self, Misuse> {
        let mut arguments = Self::new(find_verb(verb)?);
        for &(name, value) in options {
            let unknown = || Misuse::UnknownOption(arguments.spec, name.to_owned());
            let param = arguments.param(name).ok_or_else(unknown)?;
            arguments.set(param, unquoted(trim(value)))?;
        }
        arguments.complete()
    }

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.values
            .iter()
            .find(|(known, _)| *known == name)
            .map(|(_, value)| value.as_str())
    }

    /// The value of an option that the table marks as required.
    pub(crate) fn required(&self, name: &str) -> &str {
        self.get(name).unwrap_or_default()
    }

    /// Each card in the value of an option that takes many.
    pub(crate) fn cards(&self, name: &str) -> Vec<&str> {
        // A suggestion that was edited before sending arrives as its label, in which only the first word is an id.
        let ids = self.required(name).split(" · ").next().unwrap_or_default();
        let words = ids.split(|letter| letter == ',' || is_blank(letter)).map(bare_word);
        words
            .filter(|word| !word.is_empty() && !same_name(word, "and"))
            .collect()
    }

    pub(crate) fn flag(&self, name: &str) -> bool {
        self.get(name) == Some("true")
    }

    pub(super) fn param(&self, typed: &str) -> Option<&'static Param> {
        self.spec.params.iter().find(|param| same_name(typed, param.name))
    }

    pub(super) fn set(&mut self, param: &'static Param, typed: &str) -> Result<(), Misuse> {
        if param.many && self.get(param.name).is_some() {
            self.append(param, &format!(" {typed}"));
            return Ok(());
        }
        if self.get(param.name).is_some() {
            return Err(Misuse::Repeated(self.spec, param));
        }
        let typed = if param.kind == Kind::Verb {
            find_verb(bare_word(typed))?.name
        } else {
            typed
        };
        let value = checked(param, typed).ok_or_else(|| Misuse::BadValue(param, typed.to_owned()))?;
        self.values.push((param.name, value));
        Ok(())
    }

    /// Gives a text option this value, in place of any that it had.
    pub(crate) fn replace(&mut self, name: &'static str, text: String) {
        self.values.retain(|(known, _)| *known != name);
        self.values.push((name, text));
    }

    /// Continues a text with more lines.
    pub(super) fn append(&mut self, param: &'static Param, lines: &str) {
        match self.values.iter_mut().find(|(name, _)| *name == param.name) {
            Some((_, text)) => text.push_str(lines),
            None => self
                .values
                .push((param.name, lines.trim_start_matches('\n').to_owned())),
        }
    }

    pub(super) fn complete(self) -> Result<Self, Misuse> {
        let missing =
            |param: &&Param| param.required && self.get(param.name).is_none_or(|value| trim(value).is_empty());
        match self.spec.params.iter().find(missing) {
            Some(param) => Err(Misuse::Missing(self.spec, param)),
            None => Ok(self),
        }
    }
}

fn checked(param: &Param, typed: &str) -> Option<String> {
    let word = bare_word(typed);
    match param.kind {
        Kind::Text | Kind::Time => Some(typed.replace(['\u{a0}', '\u{202f}'], " ")),
        Kind::File => Some(typed.to_owned()),
        Kind::Flag => switch(word).map(|on| on.to_string()),
        Kind::Count => word
            .parse::<u32>()
            .ok()
            .filter(|&count| count > 0)
            .map(|count| count.to_string()),
        Kind::Choice(choices) => choices
            .iter()
            .find(|choice| same_name(word, choice))
            .map(|&choice| choice.to_owned()),
        Kind::Card | Kind::Board | Kind::Agent | Kind::Verb | Kind::Who => (!word.is_empty()).then(|| word.to_owned()),
    }
}

/// The value of the option `name`, with an error that names it.
pub(crate) fn parsed<T: FromStr<Err = Error>>(name: &str, typed: &str) -> Result<T, Error> {
    typed.parse().map_err(|error: Error| error.in_field(name))
}
