//! What each verb asks for.

use std::str::FromStr;

use super::names::Resolver;
use crate::actions::fit;
use crate::actions::{NewFile, ParentChange};
use crate::auth::Sender;
use crate::commands::buttons::{ChangesPage, ChangesView};
use crate::commands::command::Command;
use crate::commands::context::Quoted;
use crate::commands::fields::{NOTHING, apply_repeat, apply_template, card_fields, fit_notes, past};
use crate::commands::filters::{ListFilters, Only};
use crate::commands::grammar::{Arguments, bare_word, find_verb, parsed};
use crate::commands::verbs::Verb;
use crate::dispatch::PassOptions;
use crate::model::input::Patch;
use crate::model::{CardId, Error, Note, Result, Status, Words};

impl Resolver<'_> {
    pub(crate) fn verb(&mut self, given: &Arguments) -> Result<Command> {
        let room = self.room();
        // Binding is how a board is named for the first time.
        if !matches!(given.spec.verb, Verb::Bind | Verb::Create) {
            self.question_names(given)?;
        }
        Ok(match given.spec.verb {
            Verb::List => Command::List {
                filters: self.filters(given)?,
                cursor: optional(given, "from")?,
            },
            Verb::Show if given.flag("diff") => Command::Changes {
                card: self.named_card(given)?,
                attempt: None,
                view: Some(ChangesView(false, ChangesPage::List(0))),
                room,
            },
            Verb::Show if given.flag("all") => Command::ShowAll {
                card: self.named_card(given)?,
                room,
            },
            Verb::Show => Command::Show {
                card: self.named_card(given)?,
                part: 0,
                room,
            },
            Verb::Status if given.flag("allowed") => Command::Allowances { before: None, room },
            Verb::Status => match given.get("since") {
                Some(typed) => Command::CatchUp(past("since", typed, &self.now_on(self.grant.board())?)?),
                None => Command::Status,
            },
            Verb::Diagnostics => Command::List {
                filters: ListFilters {
                    board: optional(given, "board")?,
                    only: Some(Only::WithFindings),
                    ..ListFilters::default()
                },
                cursor: optional(given, "from")?,
            },
            verb @ (Verb::Follow | Verb::Unfollow) => Command::Follow {
                card: self.named_card(given)?,
                person: self.person()?,
                following: verb == Verb::Follow,
            },
            Verb::Help => Command::Help(given.get("verb").and_then(|name| find_verb(name).ok())),
            Verb::Create => self.create_with(given, self.context.quoted.as_ref())?,
            Verb::Edit => self.edit(given)?,
            Verb::Move => Command::Move {
                cards: self.cards(given, "card")?,
                status: parsed("status", given.required("status"))?,
            },
            Verb::Comment => self.comment(given)?,
            Verb::Archive => self.archive(given)?,
            Verb::Dispatch => Command::Dispatch(PassOptions {
                board: self.board(given.get("board"))?,
                max_starts: given.get("max-starts").and_then(|count| count.parse().ok()),
                dry_run: given.flag("dry-run"),
            }),
            Verb::Start => Command::Start {
                cards: self.cards(given, "card")?,
                agent: self.named_agent(given)?,
                seen: None,
            },
            Verb::Approve => {
                let card = self.named_card(given)?;
                let shown = self.context.about.as_ref().filter(|about| about.card == card);
                Command::Approve {
                    card,
                    seen: shown.and_then(|about| about.seen.clone()),
                }
            }
            Verb::Stop => Command::Stop {
                card: self.named_card(given)?,
                seen: None,
            },
            Verb::Retry => {
                let (note, files) = self.note(given.get("note"))?;
                Command::Retry {
                    card: self.named_card(given)?,
                    note,
                    files,
                    seen: None,
                }
            }
            Verb::Log => Command::Log {
                card: self.named_card(given)?,
                room,
            },
            Verb::Pause => Command::Pause(self.board(given.get("board"))?.unwrap_or_default()),
            Verb::Resume => Command::Resume(self.board(given.get("board"))?.unwrap_or_default()),
            Verb::Board => Command::LiveBoard,
            Verb::Bind => {
                // A bare `bind` must not swap a channel's board for another that its members were never meant to see.
                let board = optional(given, "board")?
                    .or_else(|| self.grant.board().cloned())
                    .unwrap_or_default();
                Command::Bind {
                    channel: self.bindable_channel(None)?,
                    board,
                    is_shared: self.chat_sender().is_some_and(|sender| sender.is_channel_shared),
                }
            }
            Verb::Unbind => Command::Unbind(self.bindable_channel(self.grant.origin())?),
            Verb::Grant => self.access_to_give(given)?,
        })
    }

    fn named_card(&mut self, given: &Arguments) -> Result<CardId> {
        self.id(given.required("card"))
    }

    /// A note for the next attempt, and all of it as a file if it is too long.
    pub(super) fn note(&self, typed: Option<&str>) -> Result<(Option<Note>, Vec<NewFile>)> {
        let fitted = typed
            .filter(|typed| !typed.trim().is_empty())
            .map(|typed| fit(typed, "note.txt"))
            .transpose()?;
        Ok(fitted.map_or((None, Vec::new()), |(note, whole)| (Some(note), Vec::from_iter(whole))))
    }

    /// A comment, and under it the message that it answers or forwards, unless that is our own about the card.
    pub(crate) fn with_quoted(&mut self, own: &str) -> String {
        let is_ours = |quoted: &&Quoted| self.context.about.is_some() && quoted.is_ours;
        let Some(quoted) = self.context.quoted.as_ref().filter(|quoted| !is_ours(quoted)) else {
            return own.to_owned();
        };
        self.files.extend(quoted.files.clone());
        format!("{own}\n\n{}", quoted.text)
    }

    fn named_agent(&self, given: &Arguments) -> Result<Option<String>> {
        given.get("agent").map(|typed| self.agent(typed)).transpose()
    }

    fn comment(&mut self, given: &Arguments) -> Result<Command> {
        let (card, text) = (self.named_card(given)?, given.required("text"));
        let (text, files) = match (given.get("file"), self.sender) {
            (None, _) | (_, Sender::Local { .. }) => (self.with_quoted(text), self.files(given)?),
            // Where no path can be read, it is talk of another program's option.
            (Some(path), _) => (format!("{text} --file {path}"), Vec::new()),
        };
        Ok(Command::Comment { card, text, files })
    }

    /// The file that `--file` names, and notes that are too long for a card.
    fn files(&self, given: &Arguments) -> Result<Vec<NewFile>> {
        let mut files = Vec::from_iter(given.get("notes").and_then(|notes| fit_notes(notes).ok()?.1));
        match (given.get("file"), self.sender) {
            (None, _) => {}
            (Some(path), Sender::Local { .. }) => files.push(NewFile::Local(match path.strip_prefix("~/") {
                Some(rest) => std::env::home_dir().unwrap_or_default().join(rest),
                None => path.into(),
            })),
            (Some(_), _) => {
                return Err(Error::invalid(
                    "file: a path works only in the terminal. Attach the file to your message.",
                ));
            }
        }
        Ok(files)
    }

    fn archive(&mut self, given: &Arguments) -> Result<Command> {
        let (cards, status) = (self.cards(given, "card")?, optional(given, "status")?);
        let has_filter = status.is_some() || given.get("older").is_some();
        if cards.is_empty() != has_filter || (has_filter && given.flag("undo")) {
            return Err(Error::invalid(
                "Name the cards, as in archive 7f4a 91c2, or give status or older alone, as in archive --older 7d.",
            ));
        }
        if !has_filter {
            return Ok(Command::Archive {
                cards,
                archived: !given.flag("undo"),
            });
        }
        Ok(Command::ArchiveOld {
            status: status.unwrap_or(Status::Done),
            before: past(
                "older",
                given.get("older").unwrap_or("now"),
                &self.now_on(self.grant.board())?,
            )?,
            is_confirmed: given.flag("yes"),
        })
    }

    fn filters(&mut self, given: &Arguments) -> Result<ListFilters> {
        let board = optional(given, "board")?;
        self.reach(board.as_ref())?;
        let (mut status, mut words) = (optional(given, "status")?, Vec::from_iter(given.get("search")));
        let flag = given.get("word").map(|word| bare_word(word).to_lowercase());
        let flag = flag.filter(|word| ["mine", "queued", "repeating"].contains(&word.as_str()));
        let is_set = |name: &str| given.flag(name) || flag.as_deref() == Some(name);
        match given
            .get("word")
            .filter(|_| flag.is_none())
            .map(|word| (word, bare_word(word).to_lowercase().parse()))
        {
            Some((_, Ok(named))) if status.is_none() => status = Some(named),
            other => words.extend(other.map(|(word, _)| word)),
        }
        let only = [("repeating", Only::Repeating), ("queued", Only::Queued)]
            .into_iter()
            .find(|(name, _)| is_set(name));
        if let Some((name, _)) = only.filter(|_| given.get("label").is_some()) {
            return Err(Error::invalid(format!("Give {name} or label, but not both.")));
        }
        Ok(ListFilters {
            board,
            status,
            person: is_set("mine").then(|| self.grant.actor().id.clone()),
            only: only.map(|(_, only)| only),
            priority: optional(given, "priority")?,
            agent: self.named_agent(given)?,
            label: given.get("label").map(|label| label.trim().to_owned()),
            search: (!words.is_empty()).then(|| words.join(" ")),
            include_archived: given.flag("include-archived"),
        })
    }

    pub(super) fn create(&mut self, given: &Arguments) -> Result<Command> {
        let board = self.board(given.get("board"))?;
        let now = self.now_on(board.as_ref())?;
        let mut fields = card_fields(given, self.named_agent(given)?, &now)?;
        apply_template(&mut fields, optional(given, "template")?)?;
        fields.is_plan = given.flag("plan");
        let run = given.flag("run") || fields.is_plan || given.get("every").is_some();
        fields.status = match optional::<Status>(given, "status")? {
            Some(status) if run && !status.is_startable() => {
                return Err(Error::invalid(format!(
                    "A card cannot start from {status}: leave out run or status."
                )));
            }
            None if matches!(fields.scheduled_at, Patch::Set(_)) => Some(Status::Scheduled),
            _ if run => Some(Status::Ready),
            asked => asked,
        };
        fields.board_id = board;
        fields.parents = Some(
            Words::new(self.cards(given, "after")?.iter().map(CardId::as_str))
                .map_err(|error| error.in_field("after"))?,
        );
        if let Some(typed) = given.get("every") {
            apply_repeat(&mut fields, typed, self.author(), &now)?;
        }
        Ok(Command::Create {
            fields: Box::new(fields),
            files: self.files(given)?,
            run,
        })
    }

    fn edit(&mut self, given: &Arguments) -> Result<Command> {
        let card = self.card(given.required("card"))?;
        let changeable = given
            .spec
            .params
            .iter()
            .filter(|param| !param.required && param.name != "yes");
        if changeable.clone().all(|param| given.get(param.name).is_none()) {
            let names: Vec<_> = changeable.map(|param| param.name).collect();
            return Err(Error::invalid(format!("Say what to change: {}.", names.join(", "))));
        }
        let fields = card_fields(given, self.named_agent(given)?, &self.now_on(Some(&card.board))?)?;
        let clear = given.required("after").eq_ignore_ascii_case(NOTHING);
        let parents = ParentChange {
            clear,
            remove: self.cards(given, "not-after")?,
            add: if clear { Vec::new() } else { self.cards(given, "after")? },
        };
        Ok(Command::Edit {
            card: card.id,
            fields: Box::new(fields),
            files: self.files(given)?,
            parents,
        })
    }
}

fn optional<T: FromStr<Err = Error>>(given: &Arguments, name: &str) -> Result<Option<T>> {
    given
        .get(name)
        .filter(|typed| !typed.trim().is_empty())
        .map(|typed| parsed(name, typed))
        .transpose()
}
