//! What was wrong with a command, and how to say it so that the next try works.

use crate::commands::help::{typed_command, usage};
use crate::commands::verbs::{Kind, Param, VERBS, VerbSpec};
use crate::model::shorten;
use crate::present::{Line, Reply, Tone};

/// How much of a wrong word is repeated back.
const ECHO_CHARS: usize = 40;

#[derive(Debug)]
pub enum Misuse {
    UnknownVerb(String),
    UnknownOption(&'static VerbSpec, String),
    /// Words that belong to no option.
    Stray(&'static VerbSpec, String),
    Missing(&'static VerbSpec, &'static Param),
    Repeated(&'static VerbSpec, &'static Param),
    BadValue(&'static Param, String),
    /// Longer than this many bytes.
    TooLong(usize),
    /// A button or a form that this release does not know.
    UnknownButton,
}

impl Misuse {
    /// The verb that an unknown one is a slip away from.
    pub(crate) fn guessed_verb(&self) -> Option<&'static str> {
        let Self::UnknownVerb(typed) = self else { return None };
        nearest(typed, VERBS.iter().map(|spec| spec.name)).filter(|name| name.len().abs_diff(typed.len()) < 2)
    }
}

impl From<Misuse> for Reply {
    fn from(misuse: Misuse) -> Self {
        let (problem, advice) = match misuse {
            Misuse::UnknownVerb(typed) => {
                let guess = nearest(&typed, VERBS.iter().map(|spec| spec.name)).map(str::to_owned);
                let problem = Line::from("There is no command ")
                    .code(echo(&typed))
                    .text(".")
                    .then(did_you_mean(guess));
                (
                    problem,
                    Line::new().code(typed_command("help")).text(" lists them all."),
                )
            }
            Misuse::UnknownOption(spec, typed) => unknown_option(spec, &typed),
            Misuse::Stray(spec, typed) => {
                let problem = Line::new()
                    .code(spec.name)
                    .text(" did not expect ")
                    .code(echo(&typed))
                    .text(".");
                (problem.then(did_you_mean(option_for(spec, &typed))), usage_line(spec))
            }
            Misuse::Missing(spec, param) => {
                let problem = Line::new()
                    .code(spec.name)
                    .text(" needs a value for ")
                    .code(param.name)
                    .text(".");
                (problem, Line::from("For example: ").code(typed_command(spec.example)))
            }
            Misuse::Repeated(spec, param) => (Line::new().code(param.name).text(" was given twice."), usage_line(spec)),
            Misuse::BadValue(param, typed) => bad_value(param, &typed),
            Misuse::UnknownButton => ("That button no longer works.".into(), "Run the command again.".into()),
            Misuse::TooLong(limit) => (
                format!("That message is over {} KiB.", limit / 1024).into(),
                "Attach long text as a file.".into(),
            ),
        };
        let mut reply = Reply::saying(Tone::Refusal, problem);
        reply.line(advice);
        reply
    }
}

fn unknown_option(spec: &VerbSpec, typed: &str) -> (Line, Line) {
    let guess = nearest(typed, spec.params.iter().map(|param| param.name)).map(|name| format!("--{name}"));
    let advice = if guess.is_none() && spec.params.iter().any(|param| param.kind == Kind::Text) {
        Line::from("If it is part of your text, put the whole text in quotes. ").then(usage_line(spec))
    } else {
        usage_line(spec)
    };
    let problem = Line::new()
        .code(spec.name)
        .text(" has no option ")
        .code(format!("--{}", echo(typed)))
        .text(".");
    (problem.then(did_you_mean(guess)), advice)
}

fn bad_value(param: &Param, typed: &str) -> (Line, Line) {
    let (guess, takes) = match param.kind {
        Kind::Choice(choices) => (
            nearest(typed, choices.iter().copied()),
            format!("one of {}", choices.join(", ")),
        ),
        Kind::Flag => (None, "true or false".to_owned()),
        Kind::Count => (None, "a whole number from 1".to_owned()),
        Kind::File => (None, "a path".to_owned()),
        Kind::Card => (None, "a card's id, or the start of it".to_owned()),
        Kind::Text | Kind::Time | Kind::Board | Kind::Agent | Kind::Verb | Kind::Who => (None, "a name".to_owned()),
    };
    let problem = Line::new()
        .code(param.name)
        .text(" cannot be ")
        .code(echo(typed))
        .text(".");
    (
        problem.then(did_you_mean(guess.map(str::to_owned))),
        format!("It takes {takes}.").into(),
    )
}

/// The option that stray words were probably meant for.
fn option_for(spec: &VerbSpec, typed: &str) -> Option<String> {
    let lower = typed.trim_start_matches('-').to_lowercase();
    spec.params.iter().find_map(|param| match param.kind {
        _ if lower.split(' ').next() == Some(param.name) => Some(format!("--{}", echo(&lower))),
        Kind::Choice(choices) if choices.contains(&lower.as_str()) => Some(format!("--{} {lower}", param.name)),
        _ => None,
    })
}

fn usage_line(spec: &VerbSpec) -> Line {
    Line::from("Usage: ").code(usage(spec))
}

fn did_you_mean(guess: Option<String>) -> Line {
    guess.map_or_else(Line::new, |guess| Line::from(" Did you mean ").code(guess).text("?"))
}

fn echo(typed: &str) -> String {
    if typed.is_empty() {
        "\"\"".to_owned()
    } else {
        shorten(typed, ECHO_CHARS).into_owned()
    }
}

/// Only a name that `typed` starts, or is a slip or two away from. A wild guess is worse than none.
fn nearest<'a>(typed: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let typed = echo(typed).to_lowercase();
    let slips = |name: &str| {
        let slips = strsim::osa_distance(&typed, name);
        // In a short word, one wrong letter usually makes another real word.
        let is_other_word = name.len() <= 4 && typed.len() == name.len() && strsim::levenshtein(&typed, name) == 1;
        match slips {
            _ if typed.len() > 1 && name.starts_with(&typed) => Some(1),
            1 if !is_other_word => Some(1),
            2 if name.len() > 6 => Some(2),
            _ => None,
        }
    };
    candidates
        .filter_map(|name| Some((slips(name)?, name)))
        .min_by_key(|&(slips, _)| slips)
        .map(|(_, name)| name)
}

/// Whether `typed` is one slip away from `name`. Short words are too often one letter from another real word.
pub(super) fn is_typo_of(typed: &str, name: &str) -> bool {
    name.len() > 4 && typed.len().abs_diff(name.len()) < 2 && strsim::osa_distance(&typed.to_lowercase(), name) == 1
}
