//! What is particular to Telegram. The conversations that every platform must hold are in `chat`.

use serde_json::json;

use crate::support::agent::assert_holds;
use crate::support::chat::{Fault, File, Right, Room, Writing};
use crate::support::telegram::{BOT_NAME, Telegram, number_of};

async fn start() -> (Telegram, Room) {
    let telegram = Telegram::start().await;
    let room = Room::on(telegram.chat());
    (telegram, room)
}

fn place(id: &str) -> Option<String> {
    Some(format!("telegram:{id}"))
}

#[tokio::test(flavor = "multi_thread")]
async fn an_update_that_comes_again_after_a_crash_is_carried_out_once() {
    let (telegram, room) = start().await;
    let (mut server, cy) = (room.serve().await, room.chat.member("cy"));
    let card = room.install.create("Talk", &[]);
    let mut carried_out = Vec::new();
    for text in ["create Once", &format!("comment {card} Only once")] {
        cy.say(text).await;
        carried_out.push(telegram.with(|world| world.last_update.clone()));
    }
    server.kill().await;

    telegram.with(|world| world.updates = carried_out);
    let _server = room.serve().await;
    room.chat.heard_all().await;
    assert_eq!(room.install.titles(), ["Once", "Talk"]);
    assert_eq!(
        room.install.card(&card)["metadata"]["comments"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn ids_that_start_again_lower_and_an_update_that_cannot_be_read_deafen_nothing() {
    let (telegram, room) = start().await;
    let (_server, cy) = (room.serve().await, room.chat.member("cy"));

    for (last_id, title) in [(5000, "High"), (7, "Low"), (2, "Lower")] {
        telegram.with(|world| {
            world.last_update_id = last_id;
            world.send("message", json!({"chat": "odd"}));
        });
        cy.say(&format!("create {title}")).await;
        room.chat.heard_all().await;
    }
    assert_eq!(room.install.titles(), ["High", "Low", "Lower"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_rival_poller_and_a_webhook_are_named_and_outlasted_and_doctor_is_no_rival() {
    let (telegram, room) = start().await;
    let (server, bo) = (room.serve().await, room.chat.member("bo"));
    room.chat.connects_after(1).await;
    room.install.ok(&["doctor"]);
    assert_eq!(telegram.with(|world| world.polls), 2);

    telegram.with(|world| world.polls += 1);
    server.printed("another program is polling").await;
    bo.say("help").await;

    telegram.with(|world| world.has_webhook = true);
    server.printed("has a webhook").await;
    assert_holds(room.install.run(&["doctor"]).stdout, "has a webhook");
    telegram.with(|world| world.has_webhook = false);
    bo.say("help").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_group_is_followed_when_it_becomes_a_supergroup_however_it_was_bound() {
    let (telegram, room) = start().await;
    room.install.configure(
        "[[channels]]\nid = 'telegram:-11'\nboard = 'shop'\n[[channels]]\nid = 'telegram:-22'\nboard = 'shop'",
    );
    let mut server = room.serve().await;
    for group in ["-33", "-44"] {
        room.chat.member("ada").at(place(group)).say("bind shop").await;
    }
    let moves = [(-11, true), (-22, false), (-33, true), (-44, false)];
    let new_id = |old: i64| old - 1_000_000_000_000;
    telegram.with(|world| moves.map(|(old, is_announced)| world.upgrade(old, new_id(old), is_announced)));

    for title in ["Before a restart", "After it"] {
        room.install
            .block(&room.install.create(title, &["--board", "shop"]), "Which one?")
            .await;
        room.install.all_told().await;
        for (old, _) in moves {
            let new = place(&new_id(old).to_string());
            assert_eq!(
                room.chat
                    .shown()
                    .iter()
                    .filter(|it| it.place == new && it.says(&format!("answer: {title}")))
                    .count(),
                1,
                "{old}"
            );
            assert!(
                room.chat.member("bo").at(new).say("list").await.tells_everyone(title),
                "{old}"
            );
        }
        server.terminate().await;
        server = room.serve().await;
    }
    assert_holds(
        room.install.ok(&["doctor"]),
        "telegram:-11 has become telegram:-1000000000011",
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_topic_has_its_own_board_or_else_its_groups_and_a_chain_of_replies_is_no_topic() {
    let (_telegram, room) = start().await;
    let topic = |number: u8| Some(format!("{}/{number}", room.chat.channel("general")));
    let (_server, ada) = (room.serve().await, room.chat.member("ada"));

    ada.at(topic(7)).say("bind shop").await;
    assert_eq!(ada.at(topic(7)).say("create Basket").await.message().place, topic(7));
    assert_eq!(ada.at(topic(8)).say("create Other").await.message().place, topic(8));
    let board = |title| room.install.titled(title)["metadata"]["automation"]["boardId"].clone();
    assert!(board("Basket") == "shop" && board("Other") != "shop");
    assert!(room.install.titled("Basket")["sourceUrl"].is_null());

    room.install
        .block(&room.install.id_by_title("Basket"), "Which one?")
        .await;
    assert_eq!(
        room.chat.shows("a notice", |it| it.says("Which one?")).await.place,
        topic(7)
    );
    let listed = ada.say("list").await.message();
    assert!(ada.reply(&listed, "/workboard list").await.tells_everyone("Other"));
}

#[tokio::test(flavor = "multi_thread")]
async fn an_album_is_one_card_with_all_its_files() {
    let (_telegram, room) = start().await;
    let _server = room.serve().await;
    let files = ["one", "three", "two"].map(|name| File::new(&format!("{name}.txt"), name));
    room.chat.member("ada").in_dm().say_with("create Screens", &files).await;
    assert_eq!(room.install.titles(), ["Screens"]);
    assert_eq!(room.install.stored_files(), ["one", "three", "two"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn only_what_a_known_person_wrote_to_this_bot_is_a_command() {
    let (telegram, room) = start().await;
    room.chat.with(|world| world.set_right("general", Right::Pin, true));
    let (_server, ada) = (room.serve().await, room.chat.member("ada"));
    let next_has = |fields| telegram.with(|world| world.next_message_has = fields);

    next_has(json!({"sender_chat": {"id": -1}, "from": {"id": 1_087_968_824, "is_bot": true}}));
    assert!(ada.say("create Anonymous").await.says("cannot tell who you are"));
    for fields in [
        json!({"is_automatic_forward": true, "sender_chat": {"id": -1}}),
        json!({"forward_origin": {"type": "hidden_user"}}),
        json!({"via_bot": {"id": 5}}),
        json!({"from": {"id": number_of("ada"), "is_bot": true}}),
    ] {
        next_has(fields);
        ada.say("create Not theirs");
    }
    for text in ["create Chatter", "/workboard@OtherBot create Theirs", "/stop"] {
        ada.chatter(text, &[]);
    }
    let text = format!("/create@{} Ours", BOT_NAME.to_lowercase());
    ada.write(Writing {
        text: &text,
        is_chatter: true,
        ..Writing::default()
    })
    .await;
    assert_eq!(
        (room.install.titles(), room.chat.shown().len()),
        (vec!["Ours".to_owned()], 2)
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn each_pick_from_the_menu_is_of_use_alone_and_a_forward_is_offered_as_a_card() {
    let (telegram, room) = start().await;
    let (_server, ada) = (room.serve().await, room.chat.member("ada").in_dm());

    for pick in telegram
        .until("a menu", |world| Some(world.menu.clone()).filter(|it| !it.is_empty()))
        .await
    {
        let answer = ada.say(&format!("/{pick}")).await.message();
        assert!(
            !answer.says("Usage") && !answer.says("no command"),
            "{pick}: {answer:?}"
        );
        if answer.is_form {
            ada.submit(&answer, Some("From the menu")).await;
        }
    }
    telegram.with(|world| world.next_message_has = json!({"forward_origin": {"type": "hidden_user"}}));
    ada.press(&ada.say("dispatch the parcels").await.message(), "Create card")
        .await;
    assert_eq!(room.install.titles(), ["From the menu", "dispatch the parcels"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_private_answer_that_cannot_go_by_dm_never_goes_to_the_group() {
    let (telegram, room) = start().await;
    room.bind_for_readers("mixed", "default", &[room.chat.person("bo")]);
    room.install.create("Secret", &[]);
    telegram.with(|world| world.strangers.insert(number_of("bo")));
    let _server = room.serve().await;

    let answer = room.chat.member("bo").in_channel("mixed").say("list").await;
    assert!(
        answer.says(&format!("https://t.me/{BOT_NAME}")) && !answer.says("Secret"),
        "{answer:?}"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_forged_button_reaches_no_other_board() {
    let (_telegram, room) = start().await;
    room.bind("payroll", "payroll");
    let card = room
        .install
        .create("Salary", &["--board", "payroll", "--status", "review"]);
    let (_server, cy) = (room.serve().await, room.chat.member("cy"));
    let real = cy.in_channel("payroll").say(&format!("show {card}")).await.message();

    let mut forged = cy.say("help").await.message();
    forged.buttons = [real.buttons, vec![("Junk".to_owned(), "#{[".to_owned())]].concat();
    for label in forged.labels() {
        let answer = cy.press(&forged, label).await;
        assert!(
            answer.message().only_for.is_some() && !answer.says("Salary"),
            "{label}: {answer:?}"
        );
    }
    assert_eq!(room.install.card(&card)["status"], "review");
}

/// The fake fails the test at a group's twenty-first message in a minute.
#[tokio::test(flavor = "multi_thread")]
async fn a_group_that_has_used_up_its_minute_on_answers_still_gets_a_question_and_holds_up_no_other_chat() {
    let (_telegram, room) = start().await;
    room.install.add_agent("talker", "slots = 5");
    room.install.configure("[dispatch]\nmax_running = 5");
    let (_server, ada) = (room.serve().await, room.chat.member("ada"));
    ada.say("board").await;
    for _ in 0..5 {
        room.start(&["step Talking", &room.install.gate("never")]);
    }
    (0..25).for_each(|_| drop(room.chat.member("bo").say("status")));
    room.chat.heard_all().await;

    room.install
        .block(&room.install.create("Urgent", &[]), "Which region?")
        .await;
    let question = room.chat.offering("Answer", "Which region?").await;
    ada.press(&question, "Answer").form().await;
    assert!(ada.in_dm().say("list").await.says("Urgent"));
    room.install.open_gate("never");
}

#[tokio::test(flavor = "multi_thread")]
async fn an_error_that_quotes_the_address_does_not_bring_the_token_into_the_log() {
    let (telegram, room) = start().await;
    telegram.with(|world| {
        world
            .traffic
            .inject("getUpdates", [Fault::Status(403), Fault::LoseAnswer])
    });
    let server = room.serve().await;
    room.chat.member("bo").say("help").await;
    assert!(server.output().contains("could not serve") && !server.output().contains(room.chat.facts().ticket));
}

#[tokio::test(flavor = "multi_thread")]
async fn an_edit_that_waited_its_turn_does_not_leave_an_approved_notice_asking_for_review() {
    let (telegram, room) = start().await;
    room.install.add_agent("builder", "require_review = true");
    let mut server = room.serve().await;
    let card = room.start(&["complete Have a look"]);
    let notice = room.chat.offering("Approve", "Needs review").await;
    room.install.all_told().await;
    server.terminate().await;
    // As when a fact comes late, the notice is owed an edit.
    let file = rusqlite::Connection::open(room.install.database()).unwrap();
    file.execute("UPDATE notices SET shown = 0", []).unwrap();

    telegram.with(|world| {
        world
            .traffic
            .inject("editMessageText", [Fault::RateLimit(std::time::Duration::from_secs(2))])
    });
    let _server = room.serve().await;
    room.chat.has_tried("editMessageText", 1).await;
    (0..2).for_each(|_| drop(room.chat.member("bo").say("help")));
    room.chat.member("ada").press(&notice, "Approve").await;
    room.install.reaches(&card, "done").await;
    room.install.all_told().await;
    assert!(room.chat.posts("general", "Needs review").is_empty());
}
