//! Takes what a person did, on any platform, to its answer.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use tokio::sync::watch;
use tokio::time::timeout;

use super::budget::Urgency;
use super::lookups::Lookups;
use super::memory::{Kind, Memory};
use super::platform::fingerprint;
use super::recent::Recent;
use crate::auth::{Budget, ChatSender, Gate, Sender};
use crate::commands::{Admission, Admitted, Commands, Context, Delivery, Input, UsedUp};
use crate::model::{Access, MessageId, PersonId};
use crate::present::{About, Block, Form, Reply, Span, Tone};
use crate::store::Store;

/// Telegram's limit on a button's data, the smallest of any platform.
const BUTTON_BYTES: usize = 64;
/// Starts an id that stands for a longer one.
const SHORTENED: char = '#';
/// How long a reply waits for the messages that are being sent. One of them may be waiting out a rate limit.
const WAIT_FOR_SENDS: Duration = Duration::from_millis(500);
const SAY_LIMITED_EVERY: Duration = Duration::from_secs(60);

pub(crate) struct Chat {
    pub(super) store: Store,
    pub(super) gate: Arc<Gate>,
    pub(super) commands: Commands,
    pub(super) memory: Memory,
    pub(crate) lookups: Lookups,
    told_of_limit: Recent<PersonId, Instant>,
    /// Saves remembering a name again at each command.
    names: Recent<PersonId, String>,
    /// It has a receiver for each message that is being sent.
    sends: watch::Sender<()>,
}

pub(super) struct Asked<'a> {
    pub sender: ChatSender,
    pub input: Input<'a>,
    /// Its card is filled in from `on`.
    pub context: Context,
    /// The message of ours that was pressed or answered, or the thread that this was said in.
    pub on: Option<MessageId>,
}

/// How far an input gets without waiting for anything.
pub(super) enum Begun<T> {
    /// The sender has been told already that they ask too often.
    Ignored,
    Refused(Reply),
    Form(Form),
    Admitted(T),
}

pub(super) struct Pending<'a> {
    chat: &'a Chat,
    pub admitted: Admitted,
    on: Option<MessageId>,
}

pub(super) struct Answer {
    pub reply: Reply,
    pub delivery: Delivery,
    /// The channel may not see it. Other answers are private only to keep the channel tidy.
    pub is_confidential: bool,
    pub urgency: Urgency,
    used_up: UsedUp,
}

/// What one of our messages is about.
#[derive(Serialize, Deserialize)]
struct Subject {
    about: About,
    is_notice: bool,
}

impl Chat {
    pub(crate) fn new(store: Store, gate: Arc<Gate>, commands: Commands) -> Self {
        Self {
            memory: Memory::new(store.clone(), gate.system()),
            store,
            gate,
            commands,
            lookups: Lookups::default(),
            told_of_limit: Recent::default(),
            names: Recent::default(),
            sends: watch::Sender::new(()),
        }
    }

    pub(super) fn begin(&self, asked: Asked<'_>) -> Begun<Pending<'_>> {
        let Asked {
            sender,
            input,
            mut context,
            on,
        } = asked;
        if let Some(subject) = on.as_ref().and_then(|on| self.subject(on)) {
            (context.about, context.is_on_notice) = (Some(subject.about), subject.is_notice);
        }
        let whole_id;
        let input = match input {
            Input::Press { id, on } => {
                whole_id = self.whole_id(id);
                Input::Press { id: &whole_id, on }
            }
            Input::Submit { id, fields } => {
                whole_id = self.whole_id(id);
                Input::Submit { id: &whole_id, fields }
            }
            other => other,
        };
        let (person, name) = (sender.user.clone(), sender.name.clone());
        match self.commands.admit_in(&context, &Sender::Chat(sender), input) {
            Admission::Limited(_) if matches!(input, Input::Text(_)) && !self.is_news_of_limit(person.clone()) => {
                Begun::Ignored
            }
            Admission::Limited(refusal) | Admission::Refused(refusal) => Begun::Refused(self.fitted(refusal)),
            Admission::Form(form) => {
                self.learn_name(person, name);
                Begun::Form(Form {
                    id: self.short_id(form.id),
                    ..form
                })
            }
            Admission::Admitted(admitted) => {
                self.learn_name(person, name);
                Begun::Admitted(Pending {
                    chat: self,
                    admitted,
                    on,
                })
            }
        }
    }

    /// Both steps, for a platform that has nothing to do between them.
    pub(super) async fn answer(&self, asked: Asked<'_>) -> Begun<Answer> {
        match self.begin(asked).admitted() {
            Ok(pending) => Begun::Admitted(pending.finish().await),
            Err(other) => other,
        }
    }

    /// Counts something that is no command against the sender's limit. Returns whether to answer it.
    pub(super) fn may_answer(&self, sender: &ChatSender) -> bool {
        self.gate.spend(&Sender::Chat(sender.clone()), Budget::Commands).is_ok()
    }

    pub(super) fn may_write(&self, sender: &ChatSender) -> bool {
        self.gate.admit(&Sender::Chat(sender.clone()), Access::Write).is_ok()
    }

    /// Whether a button on the pressed message is still of use after `answer`, which may offer it anew.
    pub(super) fn keeps(&self, answer: &Answer, button_id: &str) -> bool {
        let is_offered_anew = answer.reply.buttons.iter().any(|new| new.id == button_id);
        !is_offered_anew && !answer.used_up.includes(&self.whole_id(button_id))
    }

    /// `reply` as any platform can show it: with ids that fit a button, and people's names where they are known.
    pub(super) fn fitted(&self, mut reply: Reply) -> Reply {
        for button in &mut reply.buttons {
            button.id = self.short_id(std::mem::take(&mut button.id));
        }
        for (person, name) in unnamed(&mut reply) {
            *name = self.name_of(person);
        }
        reply
    }

    /// Call it once a message is shown, so that a reply to it can reach its card.
    pub(super) fn note_subject(&self, message: &MessageId, about: Option<&About>, is_notice: bool) {
        if let Some(about) = about.cloned() {
            self.memory
                .remember(Kind::Fact, format!("subject {message}"), &Subject { about, is_notice });
        }
    }

    /// Hold this from before a message is sent until what it is about has been noted.
    pub(super) fn sending(&self) -> watch::Receiver<()> {
        self.sends.subscribe()
    }

    /// A reply can reach us before the platform has told us the id of the message that it answers.
    pub(super) async fn wait_for_sends(&self) {
        _ = timeout(WAIT_FOR_SENDS, self.sends.closed()).await;
    }

    /// For a message of ours whose id we were never told. Its buttons may still say which card it is about.
    pub(super) fn recognise<'a>(&self, message: &MessageId, button_ids: impl Iterator<Item = &'a str>) {
        if !self.is_about_a_card(message) {
            let about = self.commands.subject_of(button_ids.map(|id| self.whole_id(id)));
            self.note_subject(message, about.as_ref(), false);
        }
    }

    pub(super) fn forget_subject(&self, message: &MessageId) {
        if self.is_about_a_card(message) {
            self.memory
                .remember(Kind::Fact, format!("subject {message}"), &None::<Subject>);
        }
    }

    pub(super) fn is_about_a_card(&self, message: &MessageId) -> bool {
        self.subject(message).is_some()
    }

    /// Whether a press has written its outcome on the message, which the outbox must then leave alone.
    pub(super) fn is_settled(&self, message: &MessageId) -> bool {
        self.memory.recall(&format!("settled {message}")).unwrap_or(false)
    }

    pub(super) fn set_settled(&self, message: &MessageId, is_settled: bool) {
        self.memory
            .remember(Kind::Fact, format!("settled {message}"), &is_settled);
    }

    pub(super) fn name_of(&self, person: &PersonId) -> Option<String> {
        self.names
            .get(person)
            .or_else(|| self.memory.recall(&format!("name {person}")))
    }

    pub(super) fn learn_name(&self, person: PersonId, name: String) {
        if self.names.get(&person).as_ref() != Some(&name) {
            self.memory.remember(Kind::Fact, format!("name {person}"), &name);
            self.names.insert(person, name);
        }
    }

    fn subject(&self, message: &MessageId) -> Option<Subject> {
        self.memory.recall(&format!("subject {message}"))
    }

    fn short_id(&self, id: String) -> String {
        if id.len() <= BUTTON_BYTES {
            return id;
        }
        let short = format!("{SHORTENED}{}", fingerprint(&id));
        // Only what holds somebody's message can be this long. A card's button must work for longer than those.
        let kind = if id.len() > 2 * BUTTON_BYTES {
            Kind::Words
        } else {
            Kind::Fact
        };
        self.memory.remember(kind, format!("button {short}"), &id);
        short
    }

    /// An id that has been forgotten stays as it is, and is then refused as unknown.
    fn whole_id<'a>(&self, id: &'a str) -> Cow<'a, str> {
        let whole = id
            .starts_with(SHORTENED)
            .then(|| self.memory.recall(&format!("button {id}")));
        whole.flatten().map_or(Cow::Borrowed(id), Cow::Owned)
    }

    fn is_news_of_limit(&self, person: PersonId) -> bool {
        let is_news = (self.told_of_limit.get(&person)).is_none_or(|told| told.elapsed() > SAY_LIMITED_EVERY);
        if is_news {
            self.told_of_limit.insert(person, Instant::now());
        }
        is_news
    }
}

/// The people that `reply` would show by their id, each with the place for their name.
pub(super) fn unnamed(reply: &mut Reply) -> Vec<(&PersonId, &mut Option<String>)> {
    let lines = reply.blocks.iter_mut().filter_map(|block| match block {
        Block::Line(line) => Some(&mut line.0),
        _ => None,
    });
    let people = lines.flatten().filter_map(|span| match span {
        Span::Person(person, name @ None) => Some((&*person, name)),
        _ => None,
    });
    people.collect()
}

impl<T> Begun<T> {
    /// The error is any other outcome, unchanged.
    #[expect(
        clippy::result_large_err,
        reason = "it is moved once, and is no larger than a success"
    )]
    pub(super) fn admitted<U>(self) -> Result<T, Begun<U>> {
        match self {
            Self::Admitted(admitted) => Ok(admitted),
            Self::Ignored => Err(Begun::Ignored),
            Self::Refused(refusal) => Err(Begun::Refused(refusal)),
            Self::Form(form) => Err(Begun::Form(form)),
        }
    }
}

impl Pending<'_> {
    pub(super) async fn finish(self) -> Answer {
        let Self { chat, admitted, on } = self;
        let (delivery, is_confidential, used_up) =
            (admitted.delivery(), admitted.is_confidential(), admitted.used_up());
        let urgency = if admitted.only_reads() {
            Urgency::Reading
        } else {
            Urgency::Answer
        };
        // Set first, because the outbox hears of the change before this does.
        let settling = on.filter(|on| delivery == Delivery::Settle && !chat.is_settled(on));
        settling.iter().for_each(|on| chat.set_settled(on, true));
        let reply = chat.fitted(chat.commands.run(admitted).await);
        if reply.tone == Tone::Refusal {
            settling.iter().for_each(|on| chat.set_settled(on, false));
        }
        Answer {
            reply,
            delivery,
            is_confidential,
            urgency,
            used_up,
        }
    }
}
