//! What each button and form asks for.

use super::names::Resolver;
use crate::actions::Action;
use crate::commands::buttons::{ButtonAction, CardRef};
use crate::commands::command::Command;
use crate::commands::forms;
use crate::commands::grammar::untitled;
use crate::commands::input::Pressed;
use crate::model::{Card, Error, Result, Seen};
use crate::present::Form;

pub(crate) enum Resolved {
    Command(Command),
    Form(Form),
}

impl Resolver<'_> {
    pub(crate) fn press(&mut self, action: &ButtonAction, on: Pressed) -> Result<Resolved> {
        let room = self.room();
        Ok(Resolved::Command(match action {
            ButtonAction::List(cursor, filters) => {
                self.reach(filters.board.as_ref())?;
                Command::List {
                    filters: filters.clone(),
                    cursor: Some(cursor.parse()?),
                }
            }
            ButtonAction::Show(card, part) => Command::Show {
                card: self.id(card.as_str())?,
                part: *part,
                room,
            },
            ButtonAction::All(card) => Command::ShowAll {
                card: self.id(card.as_str())?,
                room,
            },
            ButtonAction::Changes(card, attempt) => Command::Changes {
                card: self.id(card.as_str())?,
                attempt: Some(*attempt),
                view: None,
                room,
            },
            ButtonAction::Diff(card, attempt, view) => Command::Changes {
                card: self.id(card.as_str())?,
                attempt: Some(*attempt),
                view: Some(*view),
                room,
            },
            ButtonAction::Follow(card) => Command::Follow {
                card: self.id(card.as_str())?,
                person: self.person()?,
                following: true,
            },
            ButtonAction::Card(action, target, seen) => {
                let card = self.card_as_seen(*action, target, seen)?;
                let seen = Some(seen.clone());
                match action {
                    Action::Start => Command::Start {
                        cards: vec![card.id],
                        agent: None,
                        seen,
                    },
                    Action::Stop => Command::Stop { card: card.id, seen },
                    Action::Approve => Command::Approve { card: card.id, seen },
                    Action::Retry => Command::Retry {
                        card: card.id,
                        note: None,
                        files: Vec::new(),
                        seen,
                    },
                    Action::Answer | Action::RequestChanges => {
                        return Ok(Resolved::Form(forms::note(*action, &card, on == Pressed::Private)));
                    }
                }
            }
            ButtonAction::Decide(request, allow) => Command::Decide {
                request: request.clone(),
                allow: *allow,
            },
            ButtonAction::Allow(request, lasting) => Command::Allow {
                request: request.clone(),
                lasting: *lasting,
            },
            ButtonAction::Allowances(before) => Command::Allowances {
                before: Some(*before),
                room,
            },
            &ButtonAction::Archive(status, before) => Command::ArchiveOld {
                status,
                before,
                is_confirmed: true,
            },
            ButtonAction::RetryAll(at) => Command::RetryAll(*at),
            ButtonAction::Withdraw(id) => Command::Withdraw(*id),
            ButtonAction::Take(offer, way) => self.take_up(offer, *way)?,
            ButtonAction::Back(target, seen) => Command::Retry {
                card: self.card_as_seen(Action::RequestChanges, target, seen)?.id,
                note: None,
                files: Vec::new(),
                seen: Some(seen.clone()),
            },
            ButtonAction::Note(..) | ButtonAction::Capture(_) => {
                return Err(Error::invalid("That is a form, not a button."));
            }
        }))
    }

    pub(crate) fn submit(&mut self, action: &ButtonAction, fields: &[(&str, &str)]) -> Result<Command> {
        match action {
            ButtonAction::Note(action, target, seen, _) => {
                let (note, files) = self.note(Some(forms::value(fields, forms::NOTE)))?;
                if note.is_none() && self.files.is_empty() {
                    return Err(Error::invalid("text: must not be blank"));
                }
                let card = self.card_as_seen(*action, target, seen)?;
                Ok(Command::Retry {
                    seen: Some(seen.clone()),
                    card: card.id,
                    note,
                    files,
                })
            }
            ButtonAction::Capture(quoted) => {
                let mut given = untitled("").map_err(|_| Error::internal("a bare create was refused"))?;
                for name in ["title", "notes"] {
                    given.replace(name, forms::value(fields, name).to_owned());
                }
                self.create_with(&given, Some(quoted))
            }
            _ => Err(Error::invalid("That is a button, not a form.")),
        }
    }

    /// The action checks this again. Checking now as well keeps the refusal private, and opens no form in vain.
    fn card_as_seen(&mut self, action: Action, target: &CardRef, seen: &Seen) -> Result<Card> {
        let card = self.card(target.as_str())?;
        action.check(&card, seen)?;
        Ok(card)
    }
}
