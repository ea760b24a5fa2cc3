//! Paging and search.

use serde_json::{Value, json};
use workboard::board;
use workboard::model::input::params;
use workboard::model::{Priority, Status};
use workboard::store::{Cursor, Filter, Order, Total};

use crate::support::scene::{Scene, refusal};

fn fill(scene: &Scene, count: usize, fields: impl Fn(usize) -> Value + Send + 'static) {
    scene
        .write(move |tx| (0..count).try_for_each(|number| board::create(tx, params(&fields(number))?).map(drop)))
        .unwrap();
}

/// Every title, by following `next` to the end. On the way back, `previous` must give the same again.
fn walk(scene: &Scene, filter: &Filter) -> (Vec<String>, Total) {
    let page = |cursor: Option<Cursor>| {
        let cursor = cursor.map(|cursor| cursor.to_string().parse().unwrap());
        scene
            .read(|tx| tx.summaries(filter, Order::Attention, cursor, 25))
            .unwrap()
    };
    let forward: Vec<_> =
        std::iter::successors(Some(page(None)), |last| last.next.map(|next| page(Some(next)))).collect();
    let backward: Vec<_> = std::iter::successors(forward.last().cloned(), |last| {
        last.previous.map(|previous| page(Some(previous)))
    })
    .collect();
    assert!(
        backward
            .iter()
            .rev()
            .flat_map(|page| &page.items)
            .eq(forward.iter().flat_map(|page| &page.items))
    );
    (
        forward
            .iter()
            .flat_map(|page| &page.items)
            .map(|card| card.title.clone())
            .collect(),
        forward[0].total,
    )
}

fn searching(words: &str) -> Filter {
    Filter {
        search: Some(words.into()),
        ..Filter::default()
    }
}

#[test]
fn what_needs_a_person_comes_first_and_paging_reaches_each_card_once() {
    let scene = Scene::default();
    let (status, priority) = (
        |number: usize| Status::ALL[number % 9],
        |number: usize| Priority::ALL[number % 4],
    );
    fill(&scene, 200, move |number| {
        let board = ["a", "b", "c", "d", "e"][number % 5];
        json!({ "title": number.to_string(), "status": status(number), "priority": priority(number), "boardId": board, "position": number % 7 })
    });
    let mut expected: Vec<usize> = (0..200).collect();
    expected.sort_by_key(|&number| {
        let attention = Status::BY_ATTENTION.iter().position(|&column| column == status(number));
        // Done cards go by when they were finished, which for these is one instant.
        let by_place = (status(number) != Status::Done).then(|| (std::cmp::Reverse(priority(number)), number % 7));
        (attention, by_place)
    });
    let (titles, total) = walk(&scene, &Filter::default());
    assert_eq!(titles, expected.iter().map(ToString::to_string).collect::<Vec<_>>());
    assert_eq!(
        total,
        Total {
            count: 200,
            exact: true
        }
    );
}

#[test]
fn of_ten_thousand_cards_paging_reaches_the_thousand_that_are_not_archived() {
    let scene = Scene::default();
    let fill = scene.write(|tx| {
        (0..10_000).try_for_each(|number| {
            let card = board::create(tx, board::CardFields::titled(number.to_string().parse()?))?;
            board::archive(tx, &card.id.into(), number % 10 != 0).map(drop)
        })
    });
    fill.unwrap();
    let (titles, total) = walk(&scene, &Filter::default());
    assert!(
        titles
            .into_iter()
            .eq((0..10_000).step_by(10).map(|number| number.to_string()))
    );
    assert_eq!(
        total,
        Total {
            count: 1000,
            exact: true
        }
    );
}

#[test]
fn search_finds_part_of_a_title_in_any_script_before_and_after_it_is_indexed() {
    let scene = Scene::default();
    for title in [
        "請求書の合計が合わない",
        "إصلاح خطای ورود کاربر",
        "Fix the LOGIN \"page\"",
        "Déjà vu 🚀",
        "نسخه ۱۲",
        "Straße 34",
    ] {
        scene.create(json!({ "title": title, "notes": "shared\0 words" }));
    }
    for _ in 0..2 {
        let found = |words| walk(&scene, &searching(words)).0;
        for (words, title) in [
            ("の合計", "請"),
            ("合計", "請"),
            ("خطاي", "إ"),
            ("اصلاح كاربر", "إ"),
            ("ogin “page”", "F"),
            ("DÉJÀ", "D"),
            ("🚀", "D"),
            ("deja vu", "D"),
            ("de\u{301}ja\u{300}", "D"),
            ("نسخه 12", "ن"),
            ("نسخة ١٢", "ن"),
            ("STRASSE ۳۴", "S"),
        ] {
            assert!(
                matches!(&found(words)[..], [only] if only.starts_with(title)),
                "{words}"
            );
        }
        assert_eq!(found("words shared").len(), 6);
        for nothing in ["login 合計", "\" OR *", "NEAR(a b)", "x\0yz", "text:fix"] {
            assert!(found(nothing).is_empty(), "{nothing}");
        }
        fill(&scene, 70, |_| json!({ "title": "Filler" }));
    }
}

#[test]
fn search_follows_edits_moves_and_deletions() {
    let scene = Scene::default();
    let id = scene.create(json!({ "title": "Before" }));
    fill(&scene, 31, |_| json!({ "title": "Filler" }));
    scene
        .on(&id, board::update, json!({ "title": "After", "boardId": "ops" }))
        .unwrap();
    let on_ops = Filter {
        board: Some("ops".parse().unwrap()),
        ..searching("after")
    };
    assert_eq!(
        (
            walk(&scene, &searching("before")).0.len(),
            walk(&scene, &on_ops).0.len()
        ),
        (0, 1)
    );

    // A new card takes the row of the newest one when that was deleted.
    let newest = scene.ids().pop().unwrap();
    scene.delete(&newest).unwrap();
    scene.create(json!({ "title": "Successor" }));
    assert_eq!(
        (
            walk(&scene, &searching("filler")).0.len(),
            walk(&scene, &searching("successor")).0.len()
        ),
        (30, 1)
    );
}

#[test]
fn a_very_common_search_is_bounded_yet_reaches_every_match() {
    let scene = Scene::default();
    scene.create(json!({ "title": "Common, old and in review: qz", "status": "review" }));
    fill(&scene, 1200, |number| json!({ "title": format!("Common {number}") }));

    let (titles, total) = walk(&scene, &searching("common"));
    assert_eq!(
        (titles.len(), titles[0].as_str(), total),
        (
            1201,
            "Common 1199",
            Total {
                count: 100,
                exact: false
            }
        )
    );
    let in_review = walk(
        &scene,
        &Filter {
            status: Some(Status::Review),
            ..searching("common")
        },
    );
    assert_eq!((in_review.0.len(), in_review.1), (1, Total { count: 1, exact: true }));
    let too_short = walk(&scene, &searching("qz"));
    assert_eq!((too_short.0.len(), too_short.1), (1, Total { count: 0, exact: false }));
}

#[test]
fn an_old_card_is_found_at_once_by_its_id_a_label_or_two_chinese_letters() {
    let scene = Scene::default();
    let id = scene.create(json!({ "title": "修复支付页面" }));
    fill(&scene, 1200, |_| json!({ "title": "Filler" }));
    scene.on(&id, board::update, json!({ "labels": ["Api-Docs"] })).unwrap();
    for words in [
        id.short(),
        &id.short().to_uppercase(),
        &format!("#{id}"),
        "api-d",
        "支付",
        "付",
    ] {
        let one = (vec!["修复支付页面".to_owned()], Total { count: 1, exact: true });
        assert_eq!(walk(&scene, &searching(words)), one, "{words}");
        let elsewhere = Filter {
            status: Some(Status::Done),
            ..searching(words)
        };
        assert!(walk(&scene, &elsewhere).0.is_empty(), "{words}");
    }
    for length in 2..=4 {
        let found = walk(&scene, &searching(&id.as_str()[..length])).0;
        assert_eq!(found.iter().any(|title| title != "Filler"), length >= 3, "{length}");
    }
}

#[test]
fn a_prefix_must_name_one_card() {
    let scene = Scene::default();
    let ids: Vec<_> = (0..17).map(|_| scene.create(json!({}))).collect();
    let sharing = |prefix: &str| ids.iter().filter(|id| id.as_str().starts_with(prefix)).count();
    let shared = ids
        .iter()
        .map(|id| &id.as_str()[..1])
        .find(|prefix| sharing(prefix) > 1)
        .unwrap();
    let find = |prefix| scene.read(|tx| tx.card_by_prefix(prefix));
    assert_eq!(
        refusal(find(shared)),
        format!("Ambiguous card id prefix: {shared} ({} matches)", sharing(shared))
    );
    assert_eq!(find(ids[3].short()).unwrap().id, ids[3]);
    assert_eq!(refusal(find("%")), "Card not found: %");
}
