//! Repeating cards. Their times across clock changes are tested in the model, and in the simulated week.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::*;

/// The card that holds the repeat.
fn next(wb: &Install) -> Option<Value> {
    let mut holders: Vec<_> = wb
        .cards()
        .into_iter()
        .filter(|card| card["metadata"]["repeat"].is_object())
        .collect();
    assert!(holders.len() <= 1, "{holders:#?}");
    holders.pop()
}

fn id(card: &Value) -> &str {
    card["id"].as_str().unwrap()
}

fn due_in_tehran(card: &Value) -> String {
    let due = Timestamp::from_millisecond(card["metadata"]["automation"]["scheduledAt"].as_i64().unwrap()).unwrap();
    assert!(due > Timestamp::now());
    due.to_zoned_datetime(TimeZone::get("Asia/Tehran").unwrap())
        .strftime("%a %H:%M")
        .to_string()
}

#[tokio::test]
async fn downtime_brings_one_card_none_comes_while_it_is_unfinished_and_stop_ends_the_series() {
    let wb = install("", "require_review = true");
    wb.configure("[boards.default]\ntimezone = 'Asia/Tehran'");
    let said = wb.chat(&["create Report --every mon 9am --labels weekly --at in 1h"]);
    assert_holds(said, "It repeats every Mon at 09:00 Asia/Tehran.");
    let first = next(&wb).unwrap();
    let make_overdue = |card: &Value| wb.chat(&[&format!("edit {} --at 2020-01-06 9am", id(card))]);
    // An edit would make it ready at once, so its time passes behind the board's back.
    let let_weeks_pass = |card: &Value| {
        let sql = "UPDATE cards SET due_at = 1, automation = json_set(automation, '$.scheduledAt', 1) WHERE id = ?";
        rusqlite::Connection::open(wb.database())
            .unwrap()
            .execute(sql, [id(card)])
            .unwrap();
    };
    let_weeks_pass(&first);
    let _server = wb.serve().await;
    wb.reaches(id(&first), "review").await;
    let second = next(&wb).unwrap();
    assert_eq!(
        (due_in_tehran(&second), &second["labels"]),
        ("Mon 09:00".into(), &json!(["weekly"]))
    );

    let_weeks_pass(&second);
    let skipped = eventually("the time is passed over", || {
        next(&wb).filter(|card| card["updatedAt"] != second["updatedAt"])
    })
    .await;
    assert_eq!(
        (id(&skipped), due_in_tehran(&skipped), wb.cards().len()),
        (id(&second), "Mon 09:00".into(), 2)
    );

    wb.chat(&[&format!("approve {}", id(&first))]);
    make_overdue(&second);
    wb.reaches(id(&second), "review").await;
    let third = next(&wb).unwrap();
    assert_holds(wb.chat(&["list --repeating"]), &id(&third)[..8]);
    assert_holds(wb.chat(&[&format!("stop {}", id(&third))]), "no more will be made");
    assert_eq!((next(&wb), wb.cards().len(), started(&wb).len()), (None, 3, 2));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_repeat_ends_when_its_author_may_no_longer_write() {
    let team = team("", "").await;
    let (wb, mut server) = (&team.install, team.serve().await);
    let bo = team.discord.user("bo").with_role("ops");
    bo.slash("create", &[("title", "Sweep"), ("every", "6h"), ("at", "now")])
        .await;
    assert_holds(
        notice(&team, "Done: Sweep").await.text(),
        &format!("<@{}>", id_of("bo")),
    );
    server.terminate().await;

    let config = std::fs::read_to_string(wb.config()).unwrap();
    std::fs::write(wb.config(), config.replace("operator.write", "operator.read")).unwrap();
    let (_server, second) = (team.serve().await, next(wb).unwrap());
    wb.chat(&[&format!("edit {} --at now", id(&second))]);
    notice(&team, "No longer repeats").await;
    assert_eq!(
        (next(wb), &wb.card(id(&second))["status"], started(wb).len()),
        (None, &json!("backlog"), 1)
    );
}

#[test]
fn every_takes_what_people_write_and_nothing_more_often_than_hourly() {
    let wb = install("", "");
    for (typed, said) in [
        ("day 9am", "every day at 09:00"),
        ("Weekdays at 9:00", "every weekday at 09:00"),
        ("thursday, Tues and mon 2:30 pm", "every Mon, Tue, Thu at 14:30"),
        ("6h", "every 6 hours"),
        ("hour", "every hour"),
        ("90 minutes", "every 90 minutes"),
        ("2 weeks", "every 14 days"),
        ("59m", "at most once an hour"),
        ("mon", "is not a repeat"),
        ("1 month", "is not a repeat"),
    ] {
        assert_holds(wb.chat(&[&format!("create Sweep --every {typed}")]), said);
    }
    assert_eq!(wb.cards().len(), 7);
}

#[test]
fn the_next_card_has_the_files_and_the_first_keeps_its_own() {
    let wb = install("", "");
    std::fs::write(wb.root().join("checklist.txt"), "Look twice").unwrap();
    wb.chat(&["create Sweep --every 6h --at now --file checklist.txt"]);
    let export: Value = serde_json::from_str(&wb.ok(&["export"])).unwrap();
    let files = export["attachments"].as_array().unwrap();
    assert_eq!(files.len(), 2);
    assert_eq!(files[1]["cardId"], next(&wb).unwrap()["id"]);
    assert!(files.iter().all(|file| file["contentBase64"] == "TG9vayB0d2ljZQ=="));
}

#[tokio::test]
async fn a_repeat_says_what_it_waits_for_and_no_edit_starts_it_before_that() {
    let wb = install("", "");
    wb.chat(&["create Sweep --every 6h --at now --notes block Which one?"]);
    let (first, second) = (started(&wb).remove(0), next(&wb).unwrap());
    let waits = format!("waits for {}, which is blocked", &first[..8]);
    let _server = wb.serve().await;
    for command in [
        "list".to_owned(),
        format!("show {}", id(&second)),
        format!("edit {} --at none", id(&second)),
    ] {
        assert_holds(wb.chat(&[&command]), &waits);
    }
    assert_holds(wb.chat(&["dispatch"]), &waits);
    assert_eq!(started(&wb).len(), 1);

    wb.chat(&[&format!("move {first} done")]);
    wb.reaches(id(&second), "blocked").await;
    let third = next(&wb).unwrap();
    let ends_it = format!("The repeat goes on. /workboard stop {} ends it.", &id(&third)[..8]);
    assert_holds(wb.chat(&[&format!("stop {first}")]), &ends_it);
    assert_holds(wb.chat(&[&format!("archive {}", id(&second))]), &ends_it);
    assert_holds(wb.chat(&[&format!("start {}", id(&third))]), "To run it now");
}

#[test]
fn a_repeating_plan_waits_for_the_steps_of_the_last() {
    let wb = install("", "");
    let steps = json!({ "children": [{ "title": "Step", "notes": "block Which one?" }] });
    wb.chat(&[&format!(
        "create Plan --plan --every 6h --at now --notes call decompose {steps}"
    )]);
    wb.chat(&[&format!("approve {}", started(&wb)[0])]);
    let said = wb.chat(&[&format!("edit {} --at now", id(&next(&wb).unwrap()))]);
    assert_holds(
        said,
        &format!("waits for {}, which is blocked", &titled(&wb, "Step")[..8]),
    );
    assert_eq!(started(&wb).len(), 2);
}
