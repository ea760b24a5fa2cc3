//! Conversations through `workboard chat`.

use std::fs::File;
use std::io::{BufReader, Read, Write};
use std::process::Child;
use std::sync::mpsc;

use rustix::fs::{Mode, OFlags, open};
use rustix::process::{Pid, Signal, kill_process};
use rustix::pty::{OpenptFlags, grantpt, openpt, ptsname, unlockpt};
use rustix::termios::{LocalModes, tcgetattr};

use crate::support::install::Install;
use crate::support::process::PATIENCE;

#[test]
fn it_runs_with_no_config() {
    let mut install = Install::new();
    install.unset_env("WORKBOARD_CONFIG");
    install.chat(&["/workboard create First card"]);
    assert!(install.chat(&["list"]).contains("First card"));
    assert!(!install.database().exists());
}

#[test]
fn it_takes_what_people_type() {
    let long = "請求書の合計が合わない".repeat(10);
    let cases = [
        ("create “Renew the TLS cert”", "Renew the TLS cert", "normal"),
        (
            "create Don't cache the user’s avatar",
            "Don't cache the user’s avatar",
            "normal",
        ),
        (
            "create Support 27\" screens --priority=low",
            "Support 27\" screens",
            "low",
        ),
        ("create Clean C:\\temp", "Clean C:\\temp", "normal"),
        (
            "create Checkout — retry 2–3 times —priority high",
            "Checkout — retry 2–3 times",
            "high",
        ),
        ("Create\u{a0}إصلاح الدفع --Priority URGENT", "إصلاح الدفع", "urgent"),
        ("create 🚀👩‍💻", "🚀👩‍💻", "normal"),
        (&format!("create {long}"), &long, "normal"),
    ];
    let install = Install::new();
    install.chat(&cases.map(|(typed, ..)| typed));
    let (cards, listed) = (install.cards(), install.chat(&["List --Status=TODO"]));
    assert_eq!(cards.len(), cases.len());
    for (card, (_, title, priority)) in cards.iter().zip(cases) {
        assert_eq!((&card["title"], &card["priority"]), (&title.into(), &priority.into()));
        assert!(listed.contains(title));
        let id = card["id"].as_str().unwrap()[..8].to_uppercase();
        assert!(install.chat(&[&format!("show `#{id}`")]).starts_with(title));
    }
}

#[test]
fn a_mistake_creates_nothing_and_the_conversation_goes_on() {
    let install = Install::new();
    let oversized = format!("create {}\n", "é".repeat(100_000));
    let input = [
        &b"\xef\xbb\xbflsit\r\ncreate X --priorty high\n\ncreate caf\xe9\n"[..],
        oversized.as_bytes(),
        b"list",
    ]
    .concat();
    let said = install.run_with_input(&["chat"], input).success();
    for answer in [
        "Did you mean list?",
        "Did you mean --priority?",
        "not UTF-8",
        "over 64 KiB",
        "No cards yet",
    ] {
        assert_eq!(said.matches(answer).count(), 1, "{answer} in {said}");
    }
}

#[test]
fn a_reader_can_read_and_cannot_write() {
    let install = Install::new();
    install.create("Existing", &[]);
    let said = install
        .run_with_input(&["chat", "--as", "reader"], "create Mine\nlist\n")
        .success();
    assert!(said.contains("or a writer") && said.contains("Existing"));
    assert_eq!(install.cards().len(), 1);
}

#[test]
fn typing_next_turns_the_page_and_piped_input_has_no_rate_limit() {
    let install = Install::new();
    let messages: Vec<_> = (0..35).map(|n| format!("create Item{n:02}")).collect();
    install.chat(&messages.iter().map(String::as_str).collect::<Vec<_>>());
    let said = install.chat(&["list", "next", "Next", "next", "quit", "list"]);
    assert!(
        (0..35).all(|n| said.matches(&format!("Item{n:02}")).count() == 1),
        "{said}"
    );
}

#[test]
fn card_text_cannot_steer_the_terminal() {
    let install = Install::new();
    let hostile = "a\x1b[2Jb\x07\u{9b}c\rd\u{202e}e";
    let id = install.create(hostile, &["--notes", hostile, "--agent", hostile, "--labels", hostile]);
    let outputs = [
        install.chat(&["list", &format!("show {id}"), &format!("show {hostile}")]),
        install.ok(&["list"]),
        install.ok(&["show", &id]),
        install.run(&["show", hostile]).failure(),
        install.ok(&["show", &id, "--json"]).replace('\u{202e}', ""),
    ];
    for output in outputs {
        assert!(
            !output.contains(['\x1b', '\x07', '\u{9b}', '\r', '\u{202e}']),
            "{output:?}"
        );
    }
    assert_eq!(install.card(&id)["title"], hostile);
}

#[tokio::test]
async fn sigterm_ends_a_chat_that_is_waiting_for_input() {
    let install = Install::new();
    let mut chat = install.spawn(&["chat"]);
    chat.type_line("create Kept").await;
    chat.printed("Created").await;
    assert_eq!(chat.terminate().await, Some(0));
    assert_eq!(install.cards().len(), 1);
}

/// `workboard chat` on a pseudo-terminal.
struct Console {
    chat: Child,
    keyboard: File,
    line: File,
    output: mpsc::Receiver<u8>,
}

impl Console {
    fn open(install: &Install) -> Self {
        let keyboard = File::from(openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC).unwrap());
        grantpt(&keyboard).and_then(|()| unlockpt(&keyboard)).unwrap();
        let name = ptsname(&keyboard, Vec::new()).unwrap();
        let line = File::from(open(name, OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC, Mode::empty()).unwrap());
        let end = || line.try_clone().unwrap();
        let chat = install
            .command(&["chat"])
            .env("TERM", "xterm")
            .stdin(end())
            .stdout(end())
            .spawn()
            .unwrap();
        let (screen, (printed, output)) = (BufReader::new(keyboard.try_clone().unwrap()), mpsc::channel());
        std::thread::spawn(move || {
            screen
                .bytes()
                .map_while(Result::ok)
                .try_for_each(|byte| printed.send(byte))
        });
        Self {
            chat,
            keyboard,
            line,
            output,
        }
    }

    fn sees(&self, text: &str) {
        let mut seen = Vec::new();
        while !seen.ends_with(text.as_bytes()) {
            seen.push(
                self.output
                    .recv_timeout(PATIENCE)
                    .unwrap_or_else(|_| panic!("never saw {text:?}")),
            );
        }
    }

    fn at_prompt_types(&mut self, keys: &str) {
        self.sees("workboard> ");
        self.keyboard.write_all(keys.as_bytes()).unwrap();
    }
}

#[test]
fn a_person_gets_history_and_their_terminal_back() {
    const UP: &str = "\x1b[A";
    const CONTROL_D: &str = "\x04";
    let install = Install::new();
    let mut first = Console::open(&install);
    first.at_prompt_types("create 請求書\r");
    first.sees("Created");
    first.at_prompt_types(CONTROL_D);
    assert!(first.chat.wait().unwrap().success());

    let mut second = Console::open(&install);
    second.at_prompt_types(&format!("{UP}\r"));
    second.sees("Created");
    second.sees("workboard> ");
    kill_process(Pid::from_child(&second.chat), Signal::TERM).unwrap();
    assert!(second.chat.wait().unwrap().success());
    assert!(
        tcgetattr(&second.line)
            .unwrap()
            .local_modes
            .contains(LocalModes::ECHO | LocalModes::ICANON)
    );
    assert_eq!(install.cards().len(), 2);
}
