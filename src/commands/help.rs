//! Help, written from the verb table.

use super::verbs::{COMMAND, Kind, Param, VERBS, VerbSpec};
use crate::model::Access;
use crate::present::{Line, Reply, Tone};

const GROUPS: [(Access, &str); 3] = [
    (Access::Read, "Anyone here"),
    (Access::Write, "Writers"),
    (Access::Owner, "Owners"),
];

/// `rest` as somebody would type it.
pub(super) fn typed_command(rest: &str) -> String {
    format!("/{COMMAND} {rest}")
}

/// The verb with what it cannot do without.
pub(super) fn usage(spec: &VerbSpec) -> String {
    let mut usage = typed_command(&synopsis(spec));
    if spec.params.iter().any(|param| !param.required && !param.positional) {
        usage.push_str(" [options]");
    }
    usage
}

fn synopsis(spec: &VerbSpec) -> String {
    let essential = spec
        .params
        .iter()
        .filter(|param| param.required || param.positional)
        .map(Param::spelling);
    std::iter::once(spec.name.to_owned())
        .chain(essential)
        .collect::<Vec<_>>()
        .join(" ")
}

impl Param {
    /// How the option is typed: `<card>`, `[note]`, `--run`, `--at <time>`.
    pub fn spelling(&self) -> String {
        let name = self.name;
        match self.kind {
            _ if self.positional && self.required => format!("<{name}>"),
            _ if self.positional => format!("[{name}]"),
            Kind::Flag => format!("--{name}"),
            Kind::Text => format!("--{name} <text>"),
            Kind::Time => format!("--{name} <time>"),
            Kind::Count => format!("--{name} <number>"),
            Kind::File => format!("--{name} <path>"),
            Kind::Card => format!("--{name} <card>"),
            Kind::Choice(_) | Kind::Board | Kind::Agent | Kind::Verb | Kind::Who => format!("--{name} <{name}>"),
        }
    }

    /// The summary, with the choices if there are any.
    pub fn explanation(&self) -> String {
        match self.kind {
            Kind::Choice(choices) => format!("{}: {}", self.summary, choices.join(", ")),
            _ => self.summary.to_owned(),
        }
    }
}

pub(super) fn overview() -> Reply {
    let mut reply = Reply::titled(Tone::Neutral, "Workboard commands");
    for (access, heading) in GROUPS {
        reply.heading(heading);
        for spec in VERBS.iter().filter(|spec| spec.access == access) {
            reply.line(Line::new().code(synopsis(spec)).text(" · ").text(spec.summary));
        }
    }
    reply.footer = Some(format!("{} shows a command's options.", typed_command("help <verb>")));
    reply
}

pub(super) fn explain(spec: &VerbSpec) -> Reply {
    let mut reply = Reply::titled(Tone::Neutral, spec.summary);
    reply.line(Line::new().code(usage(spec)));
    if !spec.params.is_empty() {
        reply.gap();
    }
    for param in spec.params {
        reply.line(Line::new().code(param.spelling()).text(" · ").text(param.explanation()));
    }
    reply.heading("Example");
    reply.line(Line::new().code(typed_command(spec.example)));
    reply
}
