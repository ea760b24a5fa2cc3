//! What becomes of a finished card's worktree and branch.

use super::*;

#[tokio::test]
async fn what_is_landed_or_empty_goes_and_doctor_says_why_the_rest_stays() {
    let shop = Shop::new("land = 'merge'");
    let report = r#"call complete {"summary": "Done", "artifacts": [{"path": "report.log"}]}"#;
    let [landed, empty, squashed, unlanded, edited, unfinished] = [
        "touch landed test.log",
        "touch test.log",
        "touch squashed",
        "touch unlanded",
        "touch edited",
        "touch test.log",
    ]
    .map(|script| shop.card(script));
    let with_artifact = shop.wb.scripted(&["run touch report.log", report], &[]);
    let _server = {
        let mut server = shop.wb.serve().await;
        for card in [
            &landed,
            &empty,
            &squashed,
            &unlanded,
            &edited,
            &unfinished,
            &with_artifact,
        ] {
            shop.say("start", card);
            shop.wb.reaches(card, "review").await;
        }
        fs::write(shop.worktree(&edited).join("edited"), "by a person").unwrap();
        shop.git(&["merge", "-q", "--squash", &shop.branch(&squashed)]);
        commit(&shop.path, &[]);
        for card in [&squashed, &unlanded, &edited] {
            shop.say("move", &format!("{card} done"));
        }
        for card in [&landed, &empty, &with_artifact] {
            shop.say("approve", card);
            shop.wb.reaches(card, "done").await;
        }
        server.terminate().await;
        shop.wb.serve().await
    };
    let has_branch = |card: &String| !shop.git(&["branch", "--list", &shop.branch(card)]).is_empty();
    let is_cleared = |card: &String| !has_branch(card) && !shop.worktree(card).exists();
    eventually("they are cleared", || {
        ([&landed, &empty, &squashed].into_iter().all(is_cleared) && !shop.worktree(&unlanded).exists()).then_some(())
    })
    .await;
    assert!([&unlanded, &edited, &unfinished].into_iter().all(has_branch));
    assert!(
        [&edited, &unfinished, &with_artifact]
            .iter()
            .all(|card| shop.worktree(card).exists())
    );

    let doctor = shop.wb.run(&["doctor"]).stdout;
    assert_holds(&doctor, "since edited is not committed");
    assert_holds(&doctor, "artifact report.log is only there");
    assert_holds(&doctor, &format!("the branch {} in", shop.branch(&unlanded)));
    assert!(!doctor.contains(&unfinished[..8]), "{doctor}");
}

#[tokio::test]
async fn a_branch_that_is_merged_by_hand_later_goes_and_another_boards_stays() {
    let shop = Shop::new("");
    let card = shop.work("touch new");
    let mut server = shop.wb.serve().await;
    eventually("its worktree goes", || (!shop.worktree(&card).exists()).then_some(())).await;
    server.terminate().await;
    shop.git(&["branch", "workboard/00000000-0000"]);
    shop.git(&["merge", "-q", &shop.branch(&card)]);

    let _server = shop.wb.serve().await;
    eventually("its branch goes", || {
        shop.git(&["branch", "--list", &shop.branch(&card)])
            .is_empty()
            .then_some(())
    })
    .await;
    assert_eq!(
        shop.git(&["branch", "--list", "workboard/*"]),
        "workboard/00000000-0000"
    );
}
