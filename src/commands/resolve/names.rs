//! Finding the card, board or agent that somebody named, as far as their grant reaches.

use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};

use crate::auth::{ChatSender, Grant, Sender};
use crate::commands::command::Room;
use crate::commands::context::{Attached, Context};
use crate::commands::fields::NOTHING;
use crate::commands::grammar::{Arguments, bare_word, parsed};
use crate::commands::service::Commands;
use crate::model::{Author, BoardId, Card, CardId, ChannelId, Error, PersonId, Result};
use crate::store::Tx;

/// In one command.
const MOST_CARDS: usize = 100;

/// The card whose id starts as typed, whatever a phone did to its letter case.
pub(crate) fn find_card(tx: &Tx, typed: &str) -> Result<Card> {
    tx.card(&find_id(tx, typed)?)
}

fn find_id(tx: &Tx, typed: &str) -> Result<CardId> {
    // A suggestion that was edited before sending arrives as its label: the short id, then the title.
    let short_id = typed.split_once(' ').map(|(id, _)| id).filter(|id| id.len() == 8);
    let prefix = bare_word(short_id.unwrap_or(typed));
    match tx.id_by_prefix(prefix) {
        Err(Error::NotFound(_)) if prefix.contains(char::is_uppercase) => tx.id_by_prefix(&prefix.to_lowercase()),
        found => found,
    }
}

pub(crate) struct Resolver<'a> {
    pub commands: &'a Commands,
    pub sender: &'a Sender,
    /// Widens, and so turns private, when an owner names another board or its card.
    pub grant: Grant,
    pub context: &'a Context,
    /// Every card that has been looked up.
    pub found: Vec<CardId>,
    /// The files to fetch for the command.
    pub files: Vec<Attached>,
    /// Whose message the card is made of.
    pub follower: Option<PersonId>,
}

impl Resolver<'_> {
    pub(crate) fn card(&mut self, typed: &str) -> Result<Card> {
        let id = self.id(typed)?;
        self.commands.store.read(&self.grant, |tx| tx.card(&id))
    }

    pub(crate) fn id(&mut self, typed: &str) -> Result<CardId> {
        let id = self.find(typed)?;
        self.found.push(id.clone());
        Ok(id)
    }

    fn find(&mut self, typed: &str) -> Result<CardId> {
        let find = |grant| self.commands.store.read(grant, |tx| find_id(tx, typed));
        let (missing, wider) = match (find(&self.grant), self.grant.widened()) {
            (Err(missing @ Error::NotFound(_)), Some(wider)) => (missing, wider),
            (found, _) => return found,
        };
        let found = self.commands.store.read(&wider, |tx| find_id(tx, typed));
        if matches!(found, Err(Error::NotFound(_))) {
            return Err(missing);
        }
        self.grant = wider;
        found
    }

    /// The cards that the option `name` names, each once.
    pub(crate) fn cards(&mut self, given: &Arguments, name: &str) -> Result<Vec<CardId>> {
        let (typed, mut ids) = (given.cards(name), Vec::new());
        if typed.len() > MOST_CARDS || (typed.is_empty() && given.get(name).is_some()) {
            return Err(Error::invalid(format!("{name}: takes 1 to {MOST_CARDS} cards")));
        }
        for typed in typed {
            let id = self.id(typed)?;
            ids.extend((!ids.contains(&id)).then_some(id));
        }
        Ok(ids)
    }

    /// The present, in the zone in which times are typed on `board`.
    pub(crate) fn now_on(&self, board: Option<&BoardId>) -> Result<ZonedDateTime> {
        let zone = self.commands.dispatcher.zone_of(board.unwrap_or(&BoardId::default()));
        let own_zone = || TimeZone::get(self.chat_sender()?.time_zone.as_deref()?).ok();
        let now = Timestamp::from_millisecond(self.commands.store.now()).map_err(Error::internal)?;
        Ok(now.to_zoned_datetime(zone.or_else(own_zone).unwrap_or_else(TimeZone::system)))
    }

    /// Refuses an unknown board or agent that is a slip away from a known one, unless the sender insists.
    pub(crate) fn question_names(&mut self, given: &Arguments) -> Result<()> {
        let can_insist = given.spec.params.iter().any(|param| param.name == "yes");
        let question = |kind, named: &str, meant: Option<String>| {
            let Some(meant) = meant.filter(|_| !given.flag("yes")) else {
                return Ok(());
            };
            let insist = if can_insist {
                format!(" If you do mean {named}, add --yes.")
            } else {
                String::new()
            };
            Err(Error::invalid(format!(
                "There is no {kind} named {named}. Did you mean {meant}?{insist}"
            )))
        };
        if let Some(board) = given
            .get("board")
            .map(|name| parsed::<BoardId>("board", name))
            .transpose()?
        {
            self.reach(Some(&board))?;
            let Commands { actions, gate, .. } = self.commands;
            question(
                "board",
                board.as_str(),
                actions.board_meant(&self.grant, &board, gate.people().configured_channels())?,
            )?;
        }
        match given.get("agent").filter(|named| !named.eq_ignore_ascii_case(NOTHING)) {
            Some(named) => question("agent", named, self.commands.actions.agent_meant(&self.grant, named)?),
            None => Ok(()),
        }
    }

    pub(crate) fn author(&self) -> Author {
        let (channel, roles) = match self.sender {
            Sender::Chat(sender) => (sender.channel.clone(), sender.roles.clone()),
            _ => (None, Vec::new()),
        };
        Author {
            actor: self.grant.actor().clone(),
            channel,
            roles,
        }
    }

    /// The board that was named, or else the channel's. `None` outside a bound channel.
    pub(crate) fn board(&mut self, typed: Option<&str>) -> Result<Option<BoardId>> {
        let named = typed.map(|name| parsed("board", name)).transpose()?;
        self.reach(named.as_ref())?;
        Ok(named.or_else(|| self.grant.board().cloned()))
    }

    pub(crate) fn reach(&mut self, board: Option<&BoardId>) -> Result<()> {
        if board.is_some() {
            self.grant = self.grant.for_board(board)?;
        }
        Ok(())
    }

    /// The configured spelling of an agent's name. Any other name stays, since a card may be for an outside agent.
    pub(crate) fn agent(&self, typed: &str) -> Result<String> {
        let configured = self.commands.dispatcher.agent_names(&self.grant, None)?;
        Ok(configured
            .into_iter()
            .find(|name| name.eq_ignore_ascii_case(typed))
            .unwrap_or_else(|| typed.to_owned()))
    }

    pub(crate) fn room(&self) -> Room {
        if matches!(self.sender, Sender::Chat(_)) {
            Room::Message
        } else {
            Room::Unlimited
        }
    }

    pub(crate) fn chat_sender(&self) -> Option<&ChatSender> {
        match self.sender {
            Sender::Chat(sender) => Some(sender),
            _ => None,
        }
    }

    pub(crate) fn person(&self) -> Result<PersonId> {
        (self.chat_sender().map(|sender| sender.user.clone()))
            .ok_or_else(|| Error::refused("Followers are pinged in a chat app, so follow a card from there."))
    }

    /// `named`, or else the channel that the command came from, if chat may choose its board.
    pub(crate) fn bindable_channel(&self, named: Option<&ChannelId>) -> Result<ChannelId> {
        let Some(channel) = named.or(self.chat_sender().and_then(|sender| sender.channel.as_ref())) else {
            return Err(Error::refused(
                "Only a channel or a group can have a board. Use this command there.",
            ));
        };
        let people = self.commands.gate.people();
        if people.readers_of(channel).is_some() || people.configured_channel(channel).is_some() {
            return Err(Error::refused(
                "The config file sets this channel's board. Change it there and restart.",
            ));
        }
        Ok(channel.clone())
    }
}
