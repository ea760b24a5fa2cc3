//! Making a card of a message: its title, its notes, its files and its link, wherever each comes from.

use super::names::Resolver;
use crate::commands::command::Command;
use crate::commands::context::Quoted;
use crate::commands::fields::text_patch;
use crate::commands::grammar::{Arguments, untitled};
use crate::commands::offer::{Offer, Way, beyond, title_for};
use crate::model::{Error, Result};

impl Resolver<'_> {
    /// `create`, with whatever came with it. A title that is missing or too long is made of the words there are.
    pub(crate) fn create_with(&mut self, given: &Arguments, quoted: Option<&Quoted>) -> Result<Command> {
        self.question_names(given)?;
        let (own, theirs) = (given.required("title"), quoted.map_or("", |quoted| &quoted.text));
        self.files.extend(quoted.iter().flat_map(|quoted| quoted.files.clone()));
        self.follower = quoted.and_then(|quoted| quoted.author.clone());
        let title = match own.trim() {
            "" => title_for(theirs, self.files.iter()),
            own if own.contains(char::is_alphanumeric) => title_for(own, self.files.iter()),
            own => own.to_owned(),
        };
        let parts = [
            beyond(&title, own),
            given.get("notes").unwrap_or_default(),
            beyond(&title, theirs),
        ];
        let notes: Vec<_> = parts.into_iter().filter(|part| !part.trim().is_empty()).collect();
        let mut given = given.clone();
        if !notes.is_empty() {
            given.replace("notes", notes.join("\n\n"));
        }
        given.replace("title", title);
        let mut command = self.create(&given)?;
        if let (Command::Create { fields, .. }, Some(quoted)) = (&mut command, quoted) {
            fields.source_url = text_patch("link", quoted.link.as_deref())?;
        }
        Ok(command)
    }

    pub(crate) fn take_up(&mut self, offer: &Offer, way: Way) -> Result<Command> {
        self.grant = self.grant.clone().once(offer.key.clone());
        self.files.clone_from(&offer.files);
        let run = if way == Way::Start { " --run" } else { "" };
        let given =
            untitled(&format!("{}{run}", offer.options)).map_err(|_| Error::invalid("That button no longer works."))?;
        let mut create = |words: &str, quoted| {
            let mut given = given.clone();
            given.replace("title", words.to_owned());
            self.create_with(&given, quoted)
        };
        if way != Way::Each {
            return create(&offer.text, offer.quoted.as_ref());
        }
        // If the list was the other message's, each card has its own item of it and not the whole.
        let mut quoted = offer.quoted.clone();
        if let Some(quoted) = quoted.as_mut().filter(|_| offer.text.is_empty()) {
            quoted.text.clear();
        }
        let files = quoted.as_mut().map(|quoted| std::mem::take(&mut quoted.files));
        let each: Result<_> = offer
            .items()?
            .iter()
            .map(|item| create(item, quoted.as_ref()))
            .collect();
        self.files.extend(files.into_iter().flatten());
        each.map(Command::CreateEach)
    }
}
