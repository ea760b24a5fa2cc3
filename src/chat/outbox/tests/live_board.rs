//! How often the live board is edited.

use std::time::Duration;

use serde_json::json;

use super::platform::Trouble;
use super::rig::{MINUTE, Rig, SECOND, assert_pauses, channel};
use crate::model::BoardId;

async fn with_a_live_board() -> Rig {
    let rig = Rig::start().await;
    rig.write(|tx| tx.ask_for_live_board(&channel(), BoardId::default()))
        .await;
    rig.clock.advance(SECOND).await;
    assert_eq!(rig.platform.posts().len(), 1);
    rig
}

async fn add_to_review(rig: &Rig, title: &str) {
    rig.create(json!({ "title": title, "status": "review" })).await;
}

#[tokio::test(start_paused = true)]
async fn changes_within_two_seconds_of_an_edit_share_the_next_one() {
    let (rig, tick) = (with_a_live_board().await, Duration::from_millis(1));
    rig.clock.advance_in_steps(MINUTE, 10 * SECOND).await;
    add_to_review(&rig, "First").await;
    assert!(matches!(&rig.platform.edits()[..], [at_once] if at_once.contains("First")));

    add_to_review(&rig, "Second").await;
    rig.clock.advance(2 * SECOND - tick).await;
    add_to_review(&rig, "Third").await;
    assert_eq!(rig.platform.edits().len(), 1);
    rig.clock.advance(tick).await;
    assert!(matches!(&rig.platform.edits()[..], [_, both] if both.contains("Second") && both.contains("Third")));
}

#[tokio::test(start_paused = true)]
async fn a_board_that_would_look_the_same_is_not_edited() {
    let rig = with_a_live_board().await;
    rig.create(json!({ "title": "Elsewhere", "boardId": "other" })).await;
    rig.clock.advance_in_steps(20 * MINUTE, MINUTE).await;
    assert_eq!(rig.platform.edits(), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn each_outage_starts_with_a_short_pause_and_ends_with_the_latest_state() {
    let rig = with_a_live_board().await;
    for (edits, title) in [(1, "First"), (2, "Second")] {
        rig.platform.set_trouble(Some(Trouble::Outage));
        add_to_review(&rig, "Earlier").await;
        rig.clock.advance_in_steps(3 * MINUTE, SECOND / 2).await;
        assert_pauses(&rig.platform.take_failures(), &[1, 2, 4, 8, 16, 32, 60], SECOND / 2);

        add_to_review(&rig, title).await;
        rig.platform.set_trouble(None);
        rig.clock.advance(MINUTE).await;
        assert_eq!(rig.platform.edits().len(), edits);
        assert!(rig.platform.edits()[edits - 1].contains(title));
    }
}
