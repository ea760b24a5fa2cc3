//! When a notice is tried again, given up and forgotten.

use serde_json::json;

use super::platform::Trouble;
use super::rig::{DAY, MINUTE, Rig, SECOND, assert_pauses};

async fn with_a_notice_waiting(trouble: Trouble) -> Rig {
    let rig = Rig::start().await;
    rig.platform.set_trouble(Some(trouble));
    rig.finish(json!({ "title": "Waiting" })).await;
    rig
}

fn undelivered(rig: &Rig) -> usize {
    rig.read(|tx| tx.undelivered_notices()).len()
}

#[tokio::test(start_paused = true)]
async fn a_notice_is_posted_without_any_wait() {
    let rig = Rig::start().await;
    rig.finish(json!({ "title": "Prompt" })).await;
    assert!(matches!(&rig.platform.posts()[..], [only] if only.contains("Prompt")));
}

#[tokio::test(start_paused = true)]
async fn in_an_outage_the_pauses_grow_to_a_minute_and_afterwards_the_notice_is_posted_once() {
    let rig = with_a_notice_waiting(Trouble::Outage).await;
    rig.clock.advance_in_steps(4 * MINUTE, SECOND / 2).await;
    assert_pauses(&rig.platform.take_failures(), &[1, 2, 4, 8, 16, 32, 60, 60], SECOND / 2);

    rig.platform.set_trouble(None);
    rig.clock.advance(MINUTE).await;
    assert!(matches!(&rig.platform.posts()[..], [only] if only.contains("Waiting")));
    rig.clock.advance(DAY).await;
    assert_eq!((rig.platform.posts().len(), undelivered(&rig)), (1, 0));
}

#[tokio::test(start_paused = true)]
async fn more_news_does_not_cut_a_pause_short_and_goes_out_in_order() {
    let rig = with_a_notice_waiting(Trouble::Outage).await;
    rig.finish(json!({ "title": "Later" })).await;
    assert_eq!(rig.platform.take_failures().len(), 1);

    rig.platform.set_trouble(None);
    rig.clock.advance(SECOND).await;
    assert!(matches!(&rig.platform.posts()[..], [one, two] if one.contains("Waiting") && two.contains("Later")));
}

#[tokio::test(start_paused = true)]
async fn a_channel_that_refuses_is_asked_more_slowly() {
    let rig = with_a_notice_waiting(Trouble::Forbidden).await;
    rig.clock.advance_in_steps(40 * MINUTE, 2 * SECOND).await;
    let most_seconds = [4, 8, 16, 32, 64, 128, 256, 512, 600, 600];
    assert_pauses(&rig.platform.take_failures(), &most_seconds, 2 * SECOND);
}

#[tokio::test(start_paused = true)]
async fn a_notice_that_is_refused_for_over_a_week_is_given_up() {
    let rig = with_a_notice_waiting(Trouble::Forbidden).await;
    rig.clock.advance(7 * DAY).await;
    assert_eq!((rig.platform.take_failures().len(), undelivered(&rig)), (2, 1));
    rig.clock.advance(MINUTE).await;
    assert_eq!(undelivered(&rig), 0);

    rig.platform.set_trouble(None);
    rig.finish(json!({ "title": "Fresh" })).await;
    assert!(matches!(&rig.platform.posts()[..], [only] if only.contains("Fresh")));
}

#[tokio::test(start_paused = true)]
async fn a_notice_outlasts_an_outage_of_any_length() {
    let rig = with_a_notice_waiting(Trouble::Outage).await;
    rig.clock.advance_in_steps(30 * DAY, DAY).await;
    rig.platform.set_trouble(None);
    rig.clock.advance(MINUTE).await;
    assert!(matches!(&rig.platform.posts()[..], [only] if only.contains("Waiting")));
}

#[tokio::test(start_paused = true)]
async fn the_notice_of_a_run_stays_open_to_late_facts_for_a_week() {
    let rig = Rig::start().await;
    let card = rig.finish(json!({ "title": "Ran", "runId": "run-1" })).await;
    for (wait, is_kept) in [(7 * DAY, true), (SECOND, false)] {
        rig.clock.advance(wait).await;
        // Old notices are forgotten when there is news.
        rig.finish(json!({ "title": "Other" })).await;
        assert_eq!(rig.read(|tx| tx.has_notices(&card)), is_kept);
    }
}
