//! What a message to the bot is: a command, words for a card, or something to make a card of.

use super::arguments::{Arguments, find_verb};
use super::bare_word;
use super::list::items;
use super::message::{addressed, first_word, parse};
use super::misuse::Misuse;
use super::tokens::{option_name, trim};
use crate::commands::verbs::{Verb, VerbSpec};
use crate::model::CardId;

/// More than Slack's 40,000 characters of ordinary text, the most that any platform puts in one message.
const MAX_BYTES: usize = 64 * 1024;
/// Stands for the title of a `create` that takes it from elsewhere.
const NO_TITLE: &str = "create _";
/// Anything shorter could be a word that happens to start the id.
const SHORTEST_ID: usize = 4;

pub(crate) enum Meaning<'a> {
    Command(Arguments),
    /// Words for the card that the message is addressed to.
    Words(&'a CardId, &'a str),
    /// A list after a `create` with these options and no title.
    List {
        options: &'a str,
        list: &'a str,
    },
    /// It is no command, for this reason, but could be a card.
    Task(&'a str, Misuse),
}

/// `has_more` says that it came with a file, or with somebody's message.
pub(crate) fn meaning<'a>(text: &'a str, card: Option<&'a CardId>, has_more: bool) -> Result<Meaning<'a>, Misuse> {
    if text.len() > MAX_BYTES {
        return Err(Misuse::TooLong(MAX_BYTES));
    }
    let text = trim(text);
    let (rest, word) = first_word(text);
    let spec = find_verb(word).ok().filter(|_| !is_blank(text));
    let is_bare = |rest: &str| {
        trim(rest).is_empty() || (trim(rest).starts_with(['-', '—', '–']) && option_name(trim(rest)).is_ok())
    };
    let second = bare_word(rest.split_whitespace().next().unwrap_or_default());
    if let Some(card) = card {
        let names_it = second.len() >= SHORTEST_ID && card.as_str().starts_with(&second.to_lowercase());
        let is_slip = || second.is_empty() && Misuse::UnknownVerb(word.to_owned()).guessed_verb().is_some();
        return match spec {
            Some(spec) if takes_a_card(spec) && is_bare(rest) => {
                command(&format!("{} \"{card}\"{rest}", spec.name), has_more)
            }
            Some(spec) if addressed(text) || (takes_a_card(spec) && names_it) => command(text, has_more),
            None if addressed(text) && !is_blank(text) && is_slip() => command(text, has_more),
            None if is_blank(text) && !has_more => parse(&format!("show \"{card}\"")).map(Meaning::Command),
            _ => Ok(Meaning::Words(card, without_prefix(text))),
        };
    }
    let (options, below) = rest.split_once('\n').unwrap_or((rest, ""));
    match spec.map(|spec| spec.verb) {
        Some(Verb::Create) if is_bare(options) && !items(below).is_empty() => {
            untitled(options).map(|_| Meaning::List { options, list: below })
        }
        Some(Verb::Create) if is_bare(options) && trim(below).is_empty() && has_more => {
            parse(text).or_else(|_| untitled(options)).map(Meaning::Command)
        }
        None if is_blank(text) && has_more => Ok(Meaning::Task("", Misuse::UnknownVerb(String::new()))),
        // One word is more likely a slip than a task.
        None if !is_blank(text) && (has_more || !trim(rest).is_empty() || !word.is_ascii()) => Ok(Meaning::Task(
            without_prefix(text),
            Misuse::UnknownVerb(word.to_owned()),
        )),
        _ => command(text, has_more).or_else(|misuse| {
            // "move the button to the left" names no card.
            let is_prose = second.contains(|it: char| it.is_alphabetic() && !it.is_ascii_hexdigit())
                && second.chars().all(char::is_alphabetic)
                && rest.split_whitespace().count() > 1;
            match is_prose && spec.is_some_and(takes_a_card) && !addressed(text) {
                true => Ok(Meaning::Task(text, misuse)),
                false => Err(misuse),
            }
        }),
    }
}

/// A comment needs no words if it has a file.
fn command<'a>(text: &str, has_more: bool) -> Result<Meaning<'a>, Misuse> {
    match parse(text) {
        Err(Misuse::Missing(spec, param)) if has_more && spec.verb == Verb::Comment && param.name == "text" => {
            let mut arguments = parse(&format!("{text} _"))?;
            arguments.replace("text", String::new());
            Ok(Meaning::Command(arguments))
        }
        parsed => parsed.map(Meaning::Command),
    }
}

/// A `create` with `options` and a blank title.
pub(crate) fn untitled(options: &str) -> Result<Arguments, Misuse> {
    let mut arguments = parse(&format!("{NO_TITLE} {options}"))?;
    arguments.replace("title", String::new());
    Ok(arguments)
}

fn takes_a_card(spec: &VerbSpec) -> bool {
    spec.params.first().is_some_and(|param| param.name == "card")
}

fn without_prefix(text: &str) -> &str {
    if addressed(text) {
        trim(text.trim_start_matches(|it: char| !it.is_whitespace()))
    } else {
        text
    }
}

fn is_blank(text: &str) -> bool {
    without_prefix(text).is_empty()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str, card: Option<&str>, has_more: bool) -> String {
        let card = card.map(|id| id.parse().unwrap());
        match meaning(text, card.as_ref(), has_more) {
            Ok(Meaning::Command(it)) => {
                format!("{} {}", it.spec.name, it.get("card").or(it.get("title")).unwrap_or("-"))
            }
            Ok(Meaning::Words(_, words)) => format!("words: {words}"),
            Ok(Meaning::List { list, .. }) => format!("list of {}", items(list).len()),
            Ok(Meaning::Task(text, _)) => format!("task: {text}"),
            Err(_) => "misuse".to_owned(),
        }
    }

    #[test]
    fn to_a_card_only_a_bare_verb_its_id_or_the_prefix_makes_a_command() {
        for (text, meant) in [
            ("Stop.", "stop 7f4a"),
            ("/workboard approve", "approve 7f4a"),
            ("show —diff", "show 7f4a"),
            ("/workboard stop 9b", "stop 9b"),
            ("/workboard list", "list -"),
            ("", "show 7f4a"),
            ("stop 7F4A", "stop 7F4A"),
            ("retry 7f4a with Postgres", "retry 7f4a"),
            ("/workboard retyr", "misuse"),
            ("/workboard EU", "words: EU"),
            ("stop 7", "words: stop 7"),
            ("stop using MySQL", "words: stop using MySQL"),
            ("stop - use Postgres", "words: stop - use Postgres"),
            ("create a migration for it", "words: create a migration for it"),
            ("help", "words: help"),
            ("/workboard no, use Postgres", "words: no, use Postgres"),
        ] {
            assert_eq!(read(text, Some("7f4a"), false), meant, "{text}");
        }
        assert_eq!(read("", Some("7f4a"), true), "words: ");
    }

    #[test]
    fn an_oversized_message_is_refused_unread() {
        for start in ["create ", "can you "] {
            let text = format!("{start}{}", "x".repeat(MAX_BYTES));
            assert!(matches!(meaning(&text, None, false), Err(Misuse::TooLong(_))));
        }
    }

    #[test]
    fn otherwise_what_is_no_command_may_be_a_card() {
        for (text, has_more, meant) in [
            ("", false, "list -"),
            ("", true, "task: "),
            ("lsit", false, "misuse"),
            ("/workboard can you fix it?", false, "task: can you fix it?"),
            ("修复登录测试", false, "task: 修复登录测试"),
            (
                "move the button to the left",
                false,
                "task: move the button to the left",
            ),
            ("move face nowhere", false, "misuse"),
            ("/workboard move the button", false, "misuse"),
            ("comment 7f4a", true, "comment 7f4a"),
            ("comment 7f4a", false, "misuse"),
            ("create", false, "misuse"),
            ("create --run", true, "create "),
            ("create --priority high\n- One\n- Two", false, "list of 2"),
            ("create Both\n- One\n- Two", false, "create Both"),
        ] {
            assert_eq!(read(text, None, has_more), meant, "{text}");
        }
    }
}
