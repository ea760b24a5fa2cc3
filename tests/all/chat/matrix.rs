//! Every verb and button, from every kind of sender, through every entry point: one gate, one answer.

use workboard::commands::{Kind, VERBS, VerbSpec};
use workboard::model::Access;

use super::{on_each_platform, without_limit};
use crate::support::chat::{Answer, Room, typed};

const READS: [&str; 7] = ["list", "show", "status", "diagnostics", "follow", "unfollow", "help"];
const OWNERS: [&str; 3] = ["bind", "unbind", "grant"];
/// From least access to most, in a channel whose only listed reader is `bo`.
const SENDERS: [(&str, Option<Access>); 5] = [
    ("outsider", None),
    ("bo", Some(Access::Read)),
    ("cy", Some(Access::Write)),
    ("al", Some(Access::Admin)),
    ("ada", Some(Access::Owner)),
];

/// Stated here, apart from the product's own table.
pub fn needs(verb: &VerbSpec) -> Access {
    match verb.name {
        name if READS.contains(&name) => Access::Read,
        name if OWNERS.contains(&name) => Access::Owner,
        _ => Access::Write,
    }
}

/// The options that a verb must have.
fn options<'a>(verb: &VerbSpec, card: &'a str) -> Vec<(&'static str, &'a str)> {
    let needed = verb
        .params
        .iter()
        .filter(|param| param.required || param.name == "card");
    let with_value = needed.map(|param| match param.kind {
        Kind::Card => (param.name, card),
        Kind::Choice(words) => (param.name, words[0]),
        _ => (param.name, "words"),
    });
    with_value.collect()
}

fn is_denial(answer: &Answer) -> bool {
    [
        "can do that.",
        "not one of this channel's readers",
        "Only an owner can use",
    ]
    .iter()
    .any(|words| answer.says(words))
}

fn bind_for_bo(room: &Room, channel: &str) {
    room.bind_for_readers(channel, "secret", &[room.chat.person("bo")]);
}

#[test]
fn every_verb_as_a_command_and_as_text_in_a_channel_with_readers() {
    on_each_platform(async |room| {
        without_limit(&room);
        let card = room
            .install
            .create("Secret plan", &["--status", "review", "--board", "secret"]);
        VERBS.iter().for_each(|verb| bind_for_bo(&room, verb.name));
        let (_server, before) = (room.serve().await, room.install.card(&card));

        for (name, access) in SENDERS {
            for verb in VERBS {
                let (sender, options) = (room.chat.member(name).in_channel(verb.name), options(verb, &card));
                let is_allowed = access >= Some(needs(verb));
                for answer in [
                    sender.command(verb.name, &options).await,
                    sender.say(&typed(verb.name, &options)).await,
                ] {
                    assert_eq!(is_denial(&answer), !is_allowed, "{} from {name}: {answer:?}", verb.name);
                    assert!(is_allowed || !answer.says("Secret"), "{answer:?}");
                    assert!(!answer.says("operator."), "{answer:?}");
                }
            }
            let is_unchanged = room.install.card(&card) == before && room.install.cards().len() == 1;
            assert_eq!(is_unchanged, access < Some(Access::Write), "{name}");
        }
        for public in room.chat.shown().iter().filter(|it| it.only_for.is_none()) {
            assert!(!public.says("Secret") && !public.says(&card[..8]), "{public:?}");
        }
    });
}

#[test]
fn every_verb_in_a_dm_and_in_a_channel_with_no_board_is_for_owners_alone() {
    on_each_platform(async |room| {
        without_limit(&room);
        let card = room.install.create("Secret plan", &["--status", "review"]);
        let (_server, before) = (room.serve().await, room.install.cards());

        for verb in VERBS {
            let text = typed(verb.name, &options(verb, &card));
            for (name, _) in &SENDERS[1..4] {
                let in_dm = room.chat.member(name).in_dm().say(&text).await;
                assert!(is_denial(&in_dm), "{text} from {name}: {in_dm:?}");
                let unbound = room.chat.member(name).in_channel(verb.name).say(&text).await;
                assert!(
                    unbound.says("/workboard bind") && !unbound.says("Secret"),
                    "{text} from {name}: {unbound:?}"
                );
            }
        }
        assert_eq!(room.install.cards(), before);
        for verb in VERBS {
            let answer = room
                .chat
                .member("ada")
                .in_dm()
                .say(&typed(verb.name, &options(verb, &card)))
                .await;
            assert!(!is_denial(&answer), "{answer:?}");
        }
    });
}

/// The buttons were shown to everyone before their channels were given a list of readers.
#[test]
fn every_button_on_cards_pages_and_offers() {
    on_each_platform(async |room| {
        without_limit(&room);
        let create = |status| {
            room.install
                .create("Secret", &["--status", status, "--board", "secret"])
        };
        let mut asked = ["todo", "blocked", "running", "review"]
            .map(|status| format!("show {}", create(status)))
            .to_vec();
        create("done");
        room.install.chat(&["create Filler --board secret"; 40]);
        asked.extend(["list", "mend the roof", "create\n- One\n- Two", "archive --status done"].map(String::from));
        let (mut server, mut shown) = (room.serve().await, Vec::new());
        for (index, text) in asked.iter().enumerate() {
            let ada = room.chat.member("ada").in_channel(&format!("room{index}"));
            ada.say("bind secret").await;
            shown.push(ada.say(text).await.message());
            assert!(!shown[index].buttons.is_empty(), "{text}: {:?}", shown[index]);
        }
        server.terminate().await;
        (0..asked.len()).for_each(|index| bind_for_bo(&room, &format!("room{index}")));
        let (_server, before) = (room.serve().await, room.install.cards());

        for (name, access) in SENDERS {
            for (message, label) in shown
                .iter()
                .flat_map(|it| it.labels().into_iter().map(move |label| (it, label)))
            {
                let needs = if matches!(label, "Next" | "Follow") {
                    Access::Read
                } else {
                    Access::Write
                };
                let answer = room.chat.member(name).press(message, label).await;
                assert_eq!(
                    is_denial(&answer),
                    access < Some(needs),
                    "{label} by {name}: {answer:?}"
                );
                assert!(!answer.tells_everyone("Filler"), "{label} by {name}: {answer:?}");
            }
            assert_eq!(room.install.cards() == before, access < Some(Access::Write), "{name}");
        }
    });
}
