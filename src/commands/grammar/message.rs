//! A whole typed command: `[/workboard] verb [values] [--option value]...`, and any lines below it.

use nom::Parser;
use nom::bytes::complete::tag_no_case;
use nom::character::complete::char;
use nom::combinator::opt;

use super::arguments::{Arguments, find_verb};
use super::misuse::{Misuse, is_typo_of};
use super::tokens::{
    Marker, OptionName, Parsed, bare_word, is_blank, option_name, quotation, same_name, skip_spaces, switch_word, trim,
    word, word_end,
};
use crate::commands::verbs::{COMMAND, Kind, Param, Verb};

/// Whether `text` starts with `/workboard`.
pub(crate) fn addressed(text: &str) -> bool {
    prefix(trim(text)).is_ok()
}

/// The verb that a typed command starts with.
pub(crate) fn verb_in(text: &str) -> Option<Verb> {
    find_verb(first_word(trim(text)).1).ok().map(|spec| spec.verb)
}

/// What follows the verb, and the verb.
pub(super) fn first_word(text: &str) -> (&str, &str) {
    let text = trim(opt(prefix).parse(text).map_or(text, |(rest, _)| rest));
    let (rest, verb) = word(text).unwrap_or(("", "list"));
    (rest, bare_word(verb).trim_start_matches(['/', '-', '—']))
}

fn prefix(input: &str) -> Parsed<'_, ()> {
    (char('/'), tag_no_case(COMMAND), word_end).map(|_| ()).parse(input)
}

pub(crate) fn parse(text: &str) -> Result<Arguments, Misuse> {
    let text = text.replace("\r\n", "\n");
    let (rest, verb) = first_word(trim(&text));
    let spec = find_verb(verb)?;
    Reader {
        rest: trim(rest),
        arguments: Arguments::new(spec),
        colons: false,
    }
    .read()
}

struct Reader<'a> {
    rest: &'a str,
    arguments: Arguments,
    /// An option was written as `name:value`, so the next such one ends a text.
    colons: bool,
}

impl<'a> Reader<'a> {
    fn read(mut self) -> Result<Arguments, Misuse> {
        loop {
            self.rest = skip_spaces(self.rest);
            if self.rest.is_empty() {
                return self.arguments.complete();
            }
            // A pasted `list status:ready` is far likelier than a search for those words.
            let expects_text = self.arguments.spec.verb != Verb::List
                && self.next_unnamed().is_some_and(|param| param.kind == Kind::Text);
            if self.rest.starts_with('\n') {
                self.line_break();
            } else if let Some((rest, option)) = self.option_at(self.rest, !expects_text) {
                if same_name(option.name, "help") {
                    return Arguments::from_options("help", &[("verb", self.arguments.spec.name)]);
                }
                self.rest = skip_spaces(rest);
                self.named(option)?;
            } else {
                self.unnamed()?;
            }
        }
    }

    /// The lines below the first are kept as they are, since pasted logs and code are full of dashes.
    fn line_break(&mut self) {
        let below = trim(self.rest);
        let more_options = self
            .option_at(below, false)
            .is_some_and(|(_, o)| self.arguments.param(o.name).is_some());
        match self.body().filter(|_| !more_options) {
            Some(param) => self.arguments.append(param, std::mem::take(&mut self.rest)),
            None => self.rest = below,
        }
    }

    /// The option that takes the lines below the first.
    fn body(&self) -> Option<&'static Param> {
        let title_given = self.arguments.get("title").is_some();
        match self.arguments.spec.verb {
            Verb::Create if title_given => self.arguments.param("notes"),
            Verb::Edit if self.arguments.get("notes").is_some() => self.arguments.param("notes"),
            Verb::Comment => self.arguments.param("text"),
            Verb::Retry => self.arguments.param("note"),
            _ => None,
        }
    }

    fn named(&mut self, option: OptionName<'a>) -> Result<(), Misuse> {
        let spec = self.arguments.spec;
        let unknown = || Misuse::UnknownOption(spec, option.name.to_owned());
        let param = self.arguments.param(option.name).ok_or_else(unknown)?;
        self.colons |= option.marker == Marker::Colon;
        if param.kind == Kind::Flag && !option.has_value {
            let (rest, state) = switch_word(self.rest)
                .ok()
                .filter(|(rest, _)| self.ends_value(rest))
                .unwrap_or((self.rest, "true"));
            self.rest = rest;
            return self.arguments.set(param, state);
        }
        if !self.ends_value(self.rest) {
            let value = self.value(param);
            self.arguments.set(param, value)
        } else if param.name == "notes" && self.rest.starts_with('\n') {
            self.arguments.append(param, std::mem::take(&mut self.rest));
            Ok(())
        } else {
            Err(Misuse::Missing(spec, param))
        }
    }

    fn unnamed(&mut self) -> Result<(), Misuse> {
        let Some(param) = self.next_unnamed() else {
            return Err(Misuse::Stray(self.arguments.spec, self.text().to_owned()));
        };
        let value = self.value(param);
        // As in `move 7f4a to review`.
        if !param.positional && same_name(value, "to") {
            return Ok(());
        }
        self.arguments.set(param, value)
    }

    /// A required option may go without its name too, as in `move 7f4a review`.
    fn next_unnamed(&self) -> Option<&'static Param> {
        let open = |param: &&Param| (param.positional || param.required) && self.arguments.get(param.name).is_none();
        self.arguments.spec.params.iter().find(open)
    }

    fn value(&mut self, param: &Param) -> &'a str {
        let is_text = matches!(param.kind, Kind::Text | Kind::Time);
        let wraps_all = |(rest, _): &(&str, &str)| {
            if is_text {
                self.ends_value(rest)
            } else {
                word_end(rest).is_ok()
            }
        };
        let (rest, value) = match quotation(self.rest).ok().filter(wraps_all) {
            Some(quoted) => quoted,
            None if is_text => return self.text(),
            None if param.many => return self.cards(),
            None => word(self.rest).unwrap_or(("", self.rest)),
        };
        self.rest = rest;
        value
    }

    /// One word, and those after it that look like ids. No column's name does.
    fn cards(&mut self) -> &'a str {
        let start = self.rest;
        let is_id = |found: &str| {
            let id = bare_word(found);
            same_name(id, "and")
                || (!id.starts_with('-') && id.chars().all(|c| c.is_ascii_hexdigit() || "-,".contains(c)))
        };
        self.rest = word(start).map_or("", |(rest, _)| rest);
        while let Some((rest, _)) = word(skip_spaces(self.rest)).ok().filter(|(_, found)| is_id(found)) {
            self.rest = rest;
        }
        &start[..start.len() - self.rest.len()]
    }

    /// Words as they were typed, up to the next option or the end of the line.
    fn text(&mut self) -> &'a str {
        let start = self.rest;
        let mut in_code = false;
        while let Ok((rest, found)) = word(self.rest) {
            in_code ^= found.matches('`').count() % 2 == 1;
            self.rest = skip_spaces(rest);
            let code_goes_on = in_code && self.rest.lines().next().is_some_and(|line| line.contains('`'));
            if !code_goes_on && self.ends_value(self.rest) {
                break;
            }
        }
        start[..start.len() - self.rest.len()].trim_end_matches(is_blank)
    }

    fn ends_value(&self, input: &str) -> bool {
        let next = skip_spaces(input);
        next.is_empty()
            || next.starts_with('\n')
            || (self.option_at(next, self.colons)).is_some_and(|(rest, option)| {
                !self.wants_prose() || (same_name(option.name, "file") && is_last_value(rest))
            })
    }

    /// All that is left is a comment or a note, which may well talk about another program's options.
    fn wants_prose(&self) -> bool {
        matches!(self.arguments.spec.verb, Verb::Comment | Verb::Retry) && self.arguments.get("card").is_some()
    }

    /// The option that `input` starts with. A wrong name counts as one where it was plainly meant to be.
    fn option_at<'b>(&self, input: &'b str, colons: bool) -> Option<(&'b str, OptionName<'b>)> {
        let (rest, option) = option_name(input).ok()?;
        let params = self.arguments.spec.params;
        let known = self.arguments.param(option.name).is_some();
        let meant = match option.marker {
            _ if self.wants_prose() => known && option.marker != Marker::Colon,
            Marker::Hyphens => true,
            Marker::Dash => known || params.iter().any(|param| is_typo_of(option.name, param.name)),
            Marker::Colon => known && colons,
        };
        meant.then_some((rest, option))
    }
}

/// Whether one word or quotation is all that is left.
fn is_last_value(input: &str) -> bool {
    let input = skip_spaces(input);
    quotation(input)
        .or_else(|_| word(input))
        .is_ok_and(|(rest, _)| trim(rest).is_empty())
}
