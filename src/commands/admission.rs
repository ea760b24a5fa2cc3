//! The step before any work: read the input, pass the gate, and settle who may see the answer.

use super::buttons::ButtonAction;
use super::command::Command;
use super::context::Context;
use super::credit::Credit;
use super::files::Files;
use super::input::{Delivery, Input};
use super::parsed::Parsed;
use super::resolve::{Resolved, Resolver};
use super::service::Commands;
use super::trace::Trace;
use super::verbs::Verb;
use crate::actions::NewFile;
use crate::auth::{Budget, Grant, Sender};
use crate::model::{Access, CardId, Error, MINUTE, Millis, PersonId, PlatformId, Result, SECOND};
use crate::present::{self, Block, Form, Line, Reply};

/// After this long, whoever asked for work to start, stop or be approved may no longer want it.
pub(crate) const LATE: Millis = 10 * MINUTE;
/// A command that took longer than this to reach us was held up by an outage or a restart.
const HELD_UP: Millis = 5 * SECOND;
const OWNERS_NAMED: usize = 3;

#[expect(
    clippy::large_enum_variant,
    reason = "the large variant is the usual one, and it is moved once"
)]
pub enum Admission {
    /// For the sender alone where that is possible. It holds nothing that the channel may not see.
    Refused(Reply),
    /// A refusal of a sender who has asked too often. Where all would see it, it is worth giving only once.
    Limited(Reply),
    /// To be opened at once; its answer comes back as [`Input::Submit`].
    Form(Form),
    Admitted(Admitted),
}

/// A command that has passed the gate, for [`Commands::run`].
pub struct Admitted {
    pub(super) command: Command,
    pub(super) grant: Grant,
    pub(super) credit: Option<Credit>,
    /// The one card that it names, if it names just one.
    pub(super) card: Option<CardId>,
    pub(super) files: Files,
    /// Whose message the new card is made of.
    pub(super) follower: Option<PersonId>,
    /// What was written in a form, which a refusal hands back.
    pub(super) written: Vec<String>,
    pub(super) trace: Trace,
    needs: Access,
    delivery: Delivery,
    verb: Option<Verb>,
    pressed: Option<ButtonAction>,
}

impl Admitted {
    pub fn delivery(&self) -> Delivery {
        self.delivery
    }

    /// Whether the channel may not see the answer. Other answers are private only to keep the channel tidy.
    pub fn is_confidential(&self) -> bool {
        self.grant.is_private()
    }

    /// `None` for a button or a form.
    pub fn verb(&self) -> Option<Verb> {
        self.verb
    }

    /// The person whom it would give access.
    pub fn grantee(&self) -> Option<&PersonId> {
        match &self.command {
            Command::Grant {
                who, access: Some(_), ..
            } => who.person(),
            _ => None,
        }
    }

    /// Whether any reader could have asked for it.
    pub fn only_reads(&self) -> bool {
        self.needs == Access::Read
    }

    /// Whether only the process that supervises the workers can do it, or knows the whole answer.
    pub fn concerns_workers(&self) -> bool {
        // No other process may read a path for the sender.
        if let Command::Create { files, .. } = &self.command
            && files.iter().any(|file| matches!(file, NewFile::Local(_)))
        {
            return false;
        }
        matches!(
            self.command,
            Command::Dispatch(_)
                | Command::Start { .. }
                | Command::Stop { .. }
                | Command::Retry { .. }
                | Command::Create { run: true, .. }
                | Command::Resume(_)
                | Command::Log { .. }
                | Command::Status
        )
    }

    pub fn used_up(&self) -> UsedUp {
        UsedUp(self.pressed.clone())
    }
}

/// The buttons on a pressed message that are of no use once the press has succeeded.
pub struct UsedUp(Option<ButtonAction>);

impl UsedUp {
    pub fn includes(&self, button_id: &str) -> bool {
        self.0
            .as_ref()
            .zip(ButtonAction::parse(button_id))
            .is_some_and(|(pressed, other)| pressed.uses_up(&other))
    }
}

impl Commands {
    /// Never waits, whatever the store is doing.
    pub fn admit(&self, sender: &Sender, input: Input<'_>) -> Admission {
        self.admit_in(&Context::default(), sender, input)
    }

    /// As [`Self::admit`], for an input that came with more than its words.
    pub fn admit_in(&self, context: &Context, sender: &Sender, input: Input<'_>) -> Admission {
        // A script gets an error, since it has no buttons to press.
        let may_create = || !matches!(sender, Sender::Client(_)) && self.gate.admit(sender, Access::Write).is_ok();
        let parsed = match Parsed::read(input, context, may_create) {
            Ok(parsed) => parsed,
            Err(misuse) => {
                // A slip of the thumb costs no command, but must not be free either.
                let limited = self.gate.spend(sender, Budget::Autocomplete).err();
                Trace::start(sender, "unknown").finish(limited.as_ref().map_or("invalid", Error::kind));
                return limited.map_or_else(|| Admission::Refused(misuse.into()), |it| Admission::Limited(it.into()));
            }
        };
        let (name, needs) = parsed.declaration();
        let trace = Trace::start(sender, name);
        let refuse = |trace: Trace, error: Error| {
            trace.finish(error.kind());
            match error {
                Error::Limited { .. } => Admission::Limited(refusal(error, parsed.written())),
                Error::Denied { .. } => {
                    let mut reply = refusal(error, parsed.written());
                    reply.blocks.splice(1..1, self.whom_to_ask(sender).map(Block::Line));
                    Admission::Refused(reply)
                }
                Error::Unbound if self.awaits_pairing(sender) => {
                    let mut reply = refusal(error, parsed.written());
                    reply.line(
                        Line::from("There is no owner here yet. To become one, run ")
                            .code("workboard pair")
                            .text(" on the host."),
                    );
                    Admission::Refused(reply)
                }
                _ => Admission::Refused(refusal(error, parsed.written())),
            }
        };
        let grant = match self.let_in(context, sender, needs, parsed.starts_stops_or_approves()) {
            Ok(grant) => grant,
            Err(error) => return refuse(trace, error),
        };

        let mut resolver = Resolver {
            commands: self,
            sender,
            grant,
            context,
            found: Vec::new(),
            files: context.files.clone(),
            follower: None,
        };
        let resolved = parsed.resolve(&mut resolver, self.lateness(context).is_some());
        let Resolver {
            grant,
            mut found,
            files,
            follower,
            ..
        } = resolver;
        let delivery = parsed.delivery(sender, &grant);
        let command = match resolved {
            Ok(Resolved::Command(command)) => command,
            Ok(Resolved::Form(form)) => {
                trace.finish("form");
                return Admission::Form(form);
            }
            Err(error) if grant.is_private() && delivery == Delivery::Private => Command::Refuse(error),
            Err(error) => return refuse(trace, error),
        };
        let written = parsed.written();
        let (verb, pressed) = match parsed {
            Parsed::Verb { arguments, .. } => (Some(arguments.spec.verb), None),
            Parsed::Press(action, _) | Parsed::Submit(action, _) => (None, Some(action)),
            Parsed::Capture | Parsed::Words(..) | Parsed::Offer { .. } => (None, None),
        };
        let mut credit = pressed.as_ref().and_then(|action| Credit::of(action, grant.actor()));
        if let Some((credit, about)) = credit.as_mut().zip(context.about.as_ref())
            && context.is_on_notice
            && delivery == Delivery::Settle
        {
            credit.notice_of = self.store.read(&grant, |tx| tx.card(&about.card)).ok();
        }
        Admission::Admitted(Admitted {
            command,
            grant,
            credit,
            files: Files {
                attached: files,
                downloads: context.downloads.clone(),
            },
            follower,
            card: found.pop().filter(|_| found.is_empty()),
            written,
            trace,
            needs,
            delivery,
            verb,
            pressed,
        })
    }

    fn let_in(&self, context: &Context, sender: &Sender, needs: Access, must_be_fresh: bool) -> Result<Grant> {
        let was_held_up = self.age(context).is_some_and(|age| age > HELD_UP);
        self.gate
            .spend(sender, if was_held_up { Budget::Backlog } else { Budget::Commands })?;
        let mut grant = self.gate.admit(sender, needs)?;
        if let Some(key) = context.key.clone().filter(|_| needs > Access::Read) {
            grant = grant.once(key);
            self.store.read(&grant, |tx| tx.check_not_repeated())?;
        }
        if let Some(age) = self.lateness(context).filter(|_| must_be_fresh) {
            return Err(Error::refused(format!(
                "That reached me {} late, so I did not do it. Send it again if you still want it.",
                present::duration(age)
            )));
        }
        Ok(grant)
    }

    fn lateness(&self, context: &Context) -> Option<Millis> {
        self.age(context).filter(|age| *age > LATE)
    }

    fn age(&self, context: &Context) -> Option<Millis> {
        context.sent_at.map(|sent| self.store.now().saturating_sub(sent))
    }

    /// Discord names its own owner, and has no pairing.
    fn awaits_pairing(&self, sender: &Sender) -> bool {
        let Sender::Chat(asker) = sender else { return false };
        let owners = self.gate.people().holders(asker.user.platform(), None, Access::Owner);
        asker.user.platform() != PlatformId::Discord && owners.is_ok_and(|owners| owners.is_empty())
    }

    /// Only those who may read the board are told who owns it.
    fn whom_to_ask(&self, sender: &Sender) -> Option<Line> {
        let Sender::Chat(asker) = sender else { return None };
        self.gate.admit(sender, Access::Read).ok()?;
        let owners = self
            .gate
            .people()
            .holders(asker.user.platform(), None, Access::Owner)
            .ok()?;
        let mut named = owners
            .iter()
            .filter(|owner| owner.person().is_some())
            .take(OWNERS_NAMED);
        let first = Line::from("Ask ").who(named.next()?);
        Some(named.fold(first, |line, owner| line.text(" or ").who(owner)).text("."))
    }
}

/// A form is gone once it is sent, so its refusal holds what was `written` in it.
pub(super) fn refusal(error: Error, written: Vec<String>) -> Reply {
    let mut reply = Reply::from(error);
    if !written.is_empty() {
        reply.heading("What you wrote");
    }
    written.into_iter().for_each(|text| reply.quote(text));
    reply
}
