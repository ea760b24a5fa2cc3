//! Random messages and damaged button ids, carried out on a real board by people with every kind of access.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};
use workboard::auth::Sender;
use workboard::commands::{Admission, Input, Kind, Param, Pressed, VERBS};
use workboard::model::Status;
use workboard::present::{Reply, Tone};

use super::channel::{LOBBY, OUTSIDER, OWNER, READER, SHOP, Server, UNBOUND, WRITER, from};
use crate::fuzz::{rounds, seed};

/// Only on the payroll board, and nobody here types it.
const SECRET: &str = "Salaries";
const ODD_WORDS: [&str; 24] = [
    "",
    "--",
    "—",
    "=",
    "\"",
    "“",
    "`",
    "#",
    "\n",
    "\u{a0}",
    "\0",
    "%_",
    "*",
    "\" OR \"",
    "İß",
    "請求書",
    "👩‍💻",
    "e\u{301}",
    "-1",
    "0",
    "4294967296",
    "99999999999999999999",
    "<@&42>",
    "wbk_",
];
const TIMES: [&str; 8] = [
    "in 2h",
    "tomorrow 9am",
    "fri",
    "2030-02-30",
    "9999-12-31 23:59",
    "in 9999999999d",
    "<t:-99999999999>",
    "now",
];
/// Steps on one board, after which its cards are mostly spent.
const STEPS: u64 = 500;

struct Crowd {
    server: Server,
    random: Rng,
    cards: Vec<String>,
    buttons: Vec<String>,
    /// The verbs and kinds of button that were carried out.
    reached: BTreeSet<String>,
}

#[tokio::test]
async fn nothing_typed_or_pressed_fails_us_or_passes_the_gate() {
    let (mut random, mut reached) = (Rng::with_seed(seed()), BTreeSet::new());
    for _ in 0..rounds(4) {
        let mut crowd = Crowd::gather(random.fork()).await;
        for _ in 0..STEPS {
            crowd.step().await;
        }
        reached.append(&mut crowd.reached);
    }
    // With no agent, these can only be refused.
    let verbs = VERBS
        .iter()
        .map(|verb| verb.name)
        .filter(|verb| !["start", "log"].contains(verb));
    let buttons = ["list", "show", "all", "follow", "card", "note"].map(|kind| format!("button {kind}"));
    let missed: Vec<_> = verbs
        .map(str::to_owned)
        .chain(buttons)
        .filter(|it| !reached.contains(it))
        .collect();
    // A short run may miss what needs one person in one place.
    assert!(
        missed.len() <= if rounds(1) < 10 { 2 } else { 0 },
        "never carried out: {missed:?}"
    );
}

impl Crowd {
    async fn gather(random: Rng) -> Self {
        let (server, mut cards) = (Server::new(), Vec::new());
        for (status, notes) in Status::NAMES.iter().cycle().zip([1, 4000].repeat(9)) {
            let card = server
                .add(json!({ "title": "Basket", "status": status, "notes": "*".repeat(notes) }))
                .await;
            cards.push(card.to_string());
            for _ in 0..notes / 400 {
                server.ask(&format!("comment {card} Seen again")).await;
            }
        }
        cards.push(
            server
                .add(json!({ "title": SECRET, "boardId": "payroll", "status": "review" }))
                .await
                .to_string(),
        );
        server.say(&from(OWNER, UNBOUND), "bind shop").await;
        Self {
            server,
            random,
            cards,
            buttons: Vec::new(),
            reached: BTreeSet::new(),
        }
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    async fn step(&mut self) {
        let user = self.pick(&[OWNER, OWNER, WRITER, WRITER, READER, OUTSIDER]);
        let channel = self.pick(&[SHOP, SHOP, SHOP, SHOP, LOBBY, UNBOUND]);
        let sender = from(user, channel);
        let before = (user >= READER).then(|| self.server.cards());
        let (name, typed, is_press) = match self.random.bool() && !self.buttons.is_empty() {
            true => self.button(),
            false => self.message(),
        };
        let on = self.pick(&[Pressed::Private, Pressed::Own, Pressed::Others]);
        let input = if is_press {
            Input::Press { id: &typed, on }
        } else {
            Input::Text(&typed)
        };
        let reply = self.carry_out(&sender, input).await;

        let (said, place) = (reply.to_string(), format!("user {user}: {typed:?}"));
        assert!(
            !said.is_empty() && !said.contains("went wrong on our side"),
            "{place}: {said}"
        );
        // An owner may bind the unbound channel to that board.
        let may_know = user == OWNER || channel == UNBOUND;
        assert!(may_know || !said.contains(SECRET), "{place}: {said}");
        assert!(
            before.is_none_or(|before| before == self.server.cards()),
            "{place} changed a card"
        );
        self.reached.extend((reply.tone != Tone::Refusal).then_some(name));
        self.buttons.extend(reply.buttons.into_iter().map(|button| button.id));
    }

    async fn carry_out(&mut self, sender: &Sender, input: Input<'_>) -> Reply {
        self.server.wait(1);
        match self.server.commands.admit(sender, input) {
            Admission::Refused(reply) | Admission::Limited(reply) => reply,
            Admission::Admitted(admitted) => self.server.commands.run(admitted).await,
            Admission::Form(form) => {
                let (id, text) = (self.damaged(&form.id), self.words());
                let fields: Vec<_> = form.fields.iter().map(|field| (field.name, text.as_str())).collect();
                let reply = Box::pin(self.carry_out(
                    sender,
                    Input::Submit {
                        id: &id,
                        fields: &fields,
                    },
                ))
                .await;
                self.reached
                    .extend((reply.tone != Tone::Refusal).then(|| "button note".to_owned()));
                reply
            }
        }
    }

    fn message(&mut self) -> (String, String, bool) {
        let verb = &VERBS[self.random.usize(..VERBS.len())];
        let mut typed = verb.name.to_owned();
        for param in verb.params {
            if param.required || self.random.u8(..6) == 0 {
                let name = if param.positional {
                    String::new()
                } else {
                    format!("--{} ", param.name)
                };
                typed += &format!(" {name}{}", self.value(param));
            }
        }
        if self.random.u8(..5) == 0 {
            let at = typed.floor_char_boundary(self.random.usize(verb.name.len()..=typed.len()));
            typed.insert_str(at, self.pick(&ODD_WORDS));
        }
        (verb.name.to_owned(), typed, false)
    }

    fn value(&mut self, param: &Param) -> String {
        match param.kind {
            _ if self.random.u8(..10) == 0 => self.words(),
            Kind::Text | Kind::File | Kind::Agent => self.words(),
            Kind::Time => self.pick(&TIMES).to_owned(),
            Kind::Flag => String::new(),
            Kind::Count => self.random.u8(..4).to_string(),
            Kind::Choice(words) => self.pick(words).to_owned(),
            Kind::Card => self.pick(&self.cards.clone())[..self.random.usize(3..=36)].to_owned(),
            Kind::Board => self.pick(&["shop", "Shop", "payroll", "new"]).to_owned(),
            Kind::Who => self.pick(&["discord:role:9", "slack:U9", "@bo"]).to_owned(),
            Kind::Verb => VERBS[self.random.usize(..VERBS.len())].name.to_owned(),
        }
    }

    fn words(&mut self) -> String {
        let words: Vec<_> = (0..self.random.u8(1..4))
            .map(|_| {
                if self.random.bool() {
                    "bask"
                } else {
                    self.pick(&ODD_WORDS)
                }
            })
            .collect();
        words
            .join(self.pick(&[" ", "", ","]))
            .repeat(self.pick(&[1, 1, 1, 1, 12, 400]))
    }

    fn button(&mut self) -> (String, String, bool) {
        let id = self
            .random
            .choice(&self.buttons[self.buttons.len().saturating_sub(12)..])
            .unwrap()
            .clone();
        (
            format!("button {}", id.split('"').nth(1).unwrap()),
            self.damaged(&id),
            true,
        )
    }

    /// Half of the time it is left whole. Otherwise one of its values is changed, and it is still JSON.
    fn damaged(&mut self, id: &str) -> String {
        let mut id: Value = serde_json::from_str(id).unwrap();
        if self.random.bool() {
            let mut part = &mut id;
            while part.as_array().is_some_and(|it| !it.is_empty()) || part.as_object().is_some_and(|it| !it.is_empty())
            {
                let parts: Vec<_> = match part {
                    Value::Array(items) => items.iter_mut().collect(),
                    fields => fields.as_object_mut().unwrap().values_mut().collect(),
                };
                part = self.random.choice(parts).unwrap();
            }
            let edges = ["0", "1", "ff", "ffffffff", "7fffffffffffffff", "8000000000000000"];
            *part = match &*part {
                Value::Number(_) => json!(self.pick(&[0, 1, 7, u32::MAX.into(), i64::MAX as u64, u64::MAX])),
                // A cursor.
                Value::String(text) if text.contains('.') => {
                    let mut numbers: Vec<_> = text[text.ceil_char_boundary(1)..].split('.').collect();
                    let at = self.random.usize(..numbers.len());
                    numbers[at] = self.pick(&edges);
                    json!(format!(
                        "{}{}",
                        self.pick(&["n", "p", &text[..text.ceil_char_boundary(1)]]),
                        numbers.join(".")
                    ))
                }
                _ if self.random.bool() => json!(self.pick(&self.cards.clone())),
                _ => json!(self.words()),
            };
        }
        id.to_string()
    }
}
