//! One script of every chat verb, and the chat surfaces that it is played on.

use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdin, ChildStdout, Stdio};
use std::time::{Duration, Instant};

use workboard::commands::VERBS;

use crate::agent::UNTIL_STOPPED;
use crate::bench::{Bench, Known};
use crate::report::{Sheet, rounds};
use crate::seed::{COMMON_AGENT, COMMON_LABEL, COMMON_WORD, RARE_WORD};
use crate::support::discord::Discord;

pub type Options<'a> = &'a [(&'a str, &'a str)];

/// Long enough for a worker that was told to end to have gone. It is never part of a timing.
const WORKER_EXIT: Duration = Duration::from_millis(200);

pub trait Chat {
    /// The text of the answer, and how long it took.
    async fn send(&mut self, verb: &str, options: Options<'_>) -> (String, Duration);
}

/// The command as someone would type it.
pub fn typed(verb: &str, options: Options) -> String {
    let words = options.iter().map(|(name, value)| match *name {
        "card" | "title" | "text" | "note" => (*value).to_owned(),
        _ => format!("--{name} {value}"),
    });
    std::iter::once(format!("/workboard {verb}"))
        .chain(words)
        .collect::<Vec<_>>()
        .join(" ")
}

pub struct Script<'a, C> {
    pub chat: C,
    pub sheet: &'a mut Sheet,
}

impl<C: Chat> Script<'_, C> {
    /// The case's first word is its verb. An answer without `expected` is a refusal, and timing it would flatter us.
    pub async fn say(&mut self, case: &str, options: Options<'_>, expected: &str) -> String {
        let (answer, time) = self.chat.send(case.split([' ', ',']).next().unwrap(), options).await;
        assert!(answer.to_lowercase().contains(expected), "{case}: {answer}");
        self.sheet.record_time(case, time);
        answer
    }

    async fn repeat(&mut self, case: &str, options: Options<'_>, expected: &str) {
        for _ in rounds(1) {
            self.say(case, options, expected).await;
        }
    }

    /// Returns the new card's short id.
    pub async fn create(&mut self, case: &str, options: Options<'_>) -> String {
        let answer = self.say(case, options, "created").await;
        let mut words = answer.split(|letter: char| !letter.is_ascii_hexdigit());
        words.find(|word| word.len() == 8).unwrap().to_owned()
    }

    pub async fn reads(&mut self, known: &Known) {
        self.repeat("list", &[], "review").await;
        for round in rounds(1) {
            self.say("show", &[("card", &known.finished(round)[..13])], "review")
                .await;
        }
        self.repeat("dispatch, idle", &[], "todo").await;
        self.repeat(
            "list by label and agent",
            &[("label", COMMON_LABEL), ("agent", COMMON_AGENT)],
            COMMON_AGENT,
        )
        .await;
        self.repeat("list, rare search", &[("search", RARE_WORD)], RARE_WORD)
            .await;
        self.repeat("list, common search", &[("search", COMMON_WORD)], COMMON_WORD)
            .await;
        self.repeat(
            "show, 10,000 comments",
            &[("card", known.talkative.as_str())],
            "comments",
        )
        .await;
        self.repeat(
            "show, end of a chain of 1,000",
            &[("card", known.chain[1].as_str())],
            "chain",
        )
        .await;
        self.repeat("status", &[], "builder").await;
        self.repeat("status since a week", &[("since", "7d")], "finished").await;
        self.repeat("list of done, newest first", &[("status", "done")], "ago")
            .await;
        self.repeat("archive by age, the question", &[("older", "0s")], "in done")
            .await;
        self.repeat("diagnostics", &[], "to look at").await;
        self.repeat("help", &[], "create").await;
    }

    pub async fn deep_page(&mut self, known: &Known) {
        self.repeat("list, deep page", &[("from", &known.deep_cursor)], "done")
            .await;
    }

    pub async fn writes(&mut self, known: &Known) {
        let mut made = Vec::new();
        for round in rounds(1) {
            made.push(
                self.create(
                    "create",
                    &[("title", &format!("Card number {round} with an ordinary title"))],
                )
                .await,
            );
        }
        // Eight characters can name two cards on a large board, so each is named as a person would after being told.
        for card in made.iter().take(200) {
            let card = ("card", card.as_str());
            if !self.chat.send("show", &[card]).await.0.contains("Ambiguous") {
                self.say("edit", &[card, ("priority", "high")], "high").await;
                self.say(
                    "comment",
                    &[card, ("text", "Seen on the staging server too")],
                    "comment",
                )
                .await;
                self.say("move", &[card, ("status", "backlog")], "backlog").await;
                self.say("list, just after a write", &[], "review").await;
                self.say("archive", &[card], "archived").await;
                self.say("pause", &[], "paused").await;
                self.say("resume", &[], "again").await;
            }
        }
        self.repeat(
            "comment, 10,000 comments",
            &[("card", known.talkative.as_str()), ("text", "More")],
            "comment",
        )
        .await;
    }

    /// The board is paused, so that these cost what the queue does and no worker starts.
    pub async fn queue(&mut self) {
        self.chat.send("pause", &[]).await;
        let mut queued = Vec::new();
        for _ in 0..20 {
            let mut cards = Vec::new();
            for _ in 0..5 {
                cards.push(
                    self.create("create, queued", &[("title", "Queued work"), ("run", "true")])
                        .await,
                );
            }
            cards.push(
                self.create("create, a plan", &[("title", "A goal"), ("plan", "true")])
                    .await,
            );
            cards.push(
                self.create("create, repeating", &[("title", "A chore"), ("every", "mon 9am")])
                    .await,
            );
            // Eight characters can name two cards on a large board.
            for card in std::mem::take(&mut cards) {
                cards.extend(
                    (!self.chat.send("show", &[("card", &card)]).await.0.contains("Ambiguous")).then_some(card),
                );
            }
            self.say("stop, a queued card", &[("card", &cards[0])], "queue").await;
            let five = cards[..5].join(" ");
            self.say("move, five cards", &[("card", &five), ("status", "backlog")], "5 cards")
                .await;
            self.say("start, five cards queued", &[("card", &five)], "queued 5")
                .await;
            queued.push(cards.join(" "));
        }
        self.repeat("list of mine", &[("mine", "true")], "10 of").await;
        self.repeat("list of the queue", &[("queued", "true")], "paused").await;
        self.repeat("list of repeats", &[("repeating", "true")], "every").await;
        for cards in &queued {
            self.say("archive, several cards", &[("card", cards)], "archived").await;
        }
        self.chat.send("resume", &[]).await;
    }

    /// These include making the worker's folder and starting its process.
    pub async fn workers(&mut self) {
        for _ in 0..7 {
            let card = self
                .create("create with notes", &[("title", "Work"), ("notes", UNTIL_STOPPED)])
                .await;
            let card = [("card", card.as_str())];
            self.say("start", &card, "builder").await;
            self.say("stop", &card, "stop").await;
            tokio::time::sleep(WORKER_EXIT).await;
            self.say("retry", &card, "builder").await;
            self.say("stop", &card, "stop").await;
            tokio::time::sleep(WORKER_EXIT).await;
            self.say("log", &card, "").await;
            self.chat.send("move", &[card[0], ("status", "review")]).await;
            self.say("approve", &card, "done").await;
            self.chat.send("archive", &card).await;
        }
    }
}

pub struct InDiscord<'a>(pub &'a Discord, pub &'static str);

impl Chat for InDiscord<'_> {
    async fn send(&mut self, verb: &str, options: Options<'_>) -> (String, Duration) {
        let (person, began) = (self.0.user("ada").in_channel(self.1), Instant::now());
        let answer = person.slash(verb, options).await;
        let time = began.elapsed();
        self.0
            .with(|world| world.messages.retain(|_, message| message.invoker.is_none()));
        (answer.text(), time)
    }
}

pub async fn measure_discord(Bench { team, known }: Bench, sheet: &mut Sheet) {
    let _server = team.serve().await;
    let mut script = Script {
        chat: InDiscord(&team.discord, "general"),
        sheet,
    };
    script.reads(&known).await;
    let ada = team.discord.user("ada");
    for (case, typed) in [("autocomplete, one letter", "e"), ("autocomplete, a word", COMMON_WORD)] {
        for _ in rounds(1) {
            assert!(
                !script
                    .sheet
                    .time(case, ada.autocomplete("show", "card", typed))
                    .await
                    .is_empty()
            );
        }
    }
    for _ in rounds(1) {
        let first = ada.slash("list", &[]).await;
        script
            .sheet
            .time("the Next button", ada.press(first.message(), "Next"))
            .await;
    }
    script.writes(&known).await;
    script.workers().await;
    script.queue().await;
    script.chat.1 = "elsewhere";
    for round in 0..100 {
        script.say("bind", &[], "default").await;
        script.say("follow", &[("card", known.finished(round))], "follow").await;
        script
            .say("unfollow", &[("card", known.finished(round))], "follow")
            .await;
        script.say("board", &[], "live board").await;
        script.say("grant", &[], "grants").await;
        script.say("unbind", &[], "default").await;
    }
    for verb in VERBS {
        assert!(
            script.sheet.cases().any(|case| case.starts_with(verb.name)),
            "{} was not timed",
            verb.name
        );
    }
}

struct InTerminal(ChildStdin, BufReader<ChildStdout>);

impl Chat for InTerminal {
    /// Nothing marks the end of an answer, so an unknown word follows each command, and its refusal is the mark.
    async fn send(&mut self, verb: &str, options: Options<'_>) -> (String, Duration) {
        const MARK: &str = "endofanswer";
        let (mut answer, lines, began) = (
            String::new(),
            format!("{}\n{MARK}\n", typed(verb, options)),
            Instant::now(),
        );
        self.0.write_all(lines.as_bytes()).unwrap();
        while !answer.contains(MARK) {
            assert_ne!(self.1.read_line(&mut answer).unwrap(), 0);
        }
        (answer, began.elapsed())
    }
}

pub async fn measure_terminal(Bench { team, known }: Bench, sheet: &mut Sheet) {
    let mut process = team
        .install
        .command(&["chat"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let chat = InTerminal(
        process.stdin.take().unwrap(),
        BufReader::new(process.stdout.take().unwrap()),
    );
    let mut script = Script { chat, sheet };
    script.reads(&known).await;
    script.deep_page(&known).await;
    script.writes(&known).await;
    script.workers().await;
    script.queue().await;
    let InTerminal(input, _output) = script.chat;
    drop(input);
    assert!(process.wait().unwrap().success());
}
