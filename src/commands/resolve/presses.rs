//! What each button and form asks for.

use super::names::{Resolver, parsed};
use crate::commands::buttons::{ButtonAction, CardAction, CardRef, FiltersRef, Shown};
use crate::commands::command::{Command, ListFilters};
use crate::commands::forms;
use crate::commands::input::Pressed;
use crate::model::{Card, Error, Result};
use crate::present::Form;

pub enum Resolved {
    Command(Command),
    Form(Form),
}

impl Resolver<'_> {
    pub fn press(&mut self, action: &ButtonAction, on: Pressed) -> Result<Resolved> {
        let room = self.room();
        Ok(Resolved::Command(match action {
            ButtonAction::List(cursor, filters) => Command::List {
                filters: self.paged_filters(filters)?,
                cursor: Some(cursor.parse()?),
                room,
            },
            ButtonAction::Show(card, part) => Command::Show {
                card: self.card(card.as_str())?.id,
                part: *part,
                room,
            },
            ButtonAction::All(card) => Command::ShowAll {
                card: self.card(card.as_str())?.id,
                room,
            },
            ButtonAction::Follow(card) => Command::Follow {
                card: self.card(card.as_str())?.id,
                person: self.person()?,
                following: true,
            },
            ButtonAction::Card(action, target, shown) => {
                let card = self.card_as_shown(*action, target, *shown)?;
                let run = card.run().map(str::to_owned);
                match action {
                    CardAction::Start => Command::Start {
                        card: card.id,
                        agent: None,
                    },
                    CardAction::Stop => Command::Stop { card: card.id, run },
                    CardAction::Approve => Command::Approve {
                        card: card.id,
                        shown: *shown,
                    },
                    CardAction::Retry => Command::Retry {
                        card: card.id,
                        note: None,
                        run,
                    },
                    CardAction::Answer | CardAction::RequestChanges => {
                        return Ok(Resolved::Form(forms::note(*action, &card, on == Pressed::Private)));
                    }
                }
            }
            ButtonAction::Decide(request, allow) => Command::Decide {
                request: request.clone(),
                allow: *allow,
            },
            ButtonAction::Note(..) | ButtonAction::Capture => {
                return Err(Error::invalid("That is a form, not a button."));
            }
        }))
    }

    pub fn submit(&mut self, action: &ButtonAction, fields: &[(&str, &str)]) -> Result<Command> {
        match action {
            ButtonAction::Note(action, target, shown, _) => {
                let note = parsed(forms::NOTE, forms::value(fields, forms::NOTE))?;
                let card = self.card_as_shown(*action, target, *shown)?;
                Ok(Command::Retry {
                    run: card.run().map(str::to_owned),
                    card: card.id,
                    note: Some(note),
                })
            }
            ButtonAction::Capture => Ok(Command::Create {
                fields: Box::new(forms::captured(fields)?),
                run: false,
            }),
            _ => Err(Error::invalid("That is a button, not a form.")),
        }
    }

    fn card_as_shown(&mut self, action: CardAction, target: &CardRef, shown: Shown) -> Result<Card> {
        let card = self.card(target.as_str())?;
        shown.check(action, &card)?;
        Ok(card)
    }

    fn paged_filters(&mut self, filters: &FiltersRef) -> Result<ListFilters> {
        let filters = match filters {
            FiltersRef::Inline(filters) => filters.clone(),
            FiltersRef::Saved(key) => {
                let saved = self.commands.store.read(&self.grant, |tx| tx.saved_filters(key))?;
                saved.ok_or_else(|| Error::refused("That list is too old to page. Run /workboard list again."))?
            }
        };
        self.reach(filters.board.as_ref())?;
        Ok(filters)
    }
}
