//! Random operations from several actors, with the whole board checked after each.

use std::collections::{BTreeMap, HashMap};

use fastrand::Rng;
use serde_json::json;
use workboard::board;
use workboard::model::{Card, CardId, CardView, ClaimKey, Error, LinkType, MINUTE, Priority, Result, Status};
use workboard::store::{Assignee, Filter, Order, Tag};

use crate::fuzz;
use crate::support::scene::Scene;

const AGENTS: [&str; 3] = ["one", "two", "three"];
const LABELS: [&str; 3] = ["a", "b", "c"];
const BOARDS: [&str; 2] = ["default", "ops"];

#[test]
fn random_histories_hold_the_invariants() {
    let mut outcomes = [0, 0];
    for seed in fuzz::seeds(6) {
        let scene = Scene::default();
        let mut history = RandomHistory {
            rng: Rng::with_seed(seed),
            ids: vec![scene.create(json!({}))],
            keys: vec![],
        };
        let mut before = everything(&scene);
        for step in 0..200 {
            let outcome = history.step(&scene);
            let after = everything(&scene);
            let place = format!("seed {seed}, step {step}: {outcome:?}");
            assert!(
                !matches!(outcome, Err(Error::Internal(_) | Error::Storage(_))),
                "{place}"
            );
            assert!(
                outcome.is_ok() || before == after,
                "a refusal changed the board at {place}"
            );
            outcomes[usize::from(outcome.is_ok())] += 1;
            check_cards(&after, &place);
            check_keys(&scene, &history.keys, &place);
            check_lists(&scene, &after, &mut history.rng, &place);
            before = after;
        }
        check_pass_finds_all_its_work(&scene);
    }
    assert!(
        outcomes.iter().all(|&count| count > 200),
        "the histories are lopsided: {outcomes:?}"
    );
}

struct RandomHistory {
    rng: Rng,
    ids: Vec<CardId>,
    keys: Vec<ClaimKey>,
}

impl RandomHistory {
    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    fn step(&mut self, scene: &Scene) -> Result<()> {
        scene.advance(self.rng.i64(-MINUTE..4 * MINUTE));
        let ids = self.ids[self.ids.len().saturating_sub(8)..].to_vec();
        let (mut id, other) = (self.pick(&ids), self.pick(&ids));
        let (status, agent) = (self.pick(Status::NAMES), self.pick(&AGENTS));
        let actor = match (self.rng.u8(..6), self.keys.last()) {
            (0, Some(key)) => {
                let worker = scene.as_worker(key);
                id = worker
                    .read(|tx| tx.claimed_card())
                    .ok()
                    .flatten()
                    .map_or(id, |card| card.id);
                worker
            }
            (1, _) => scene.as_agent(agent, None),
            (2, _) => scene.in_channel_of(self.pick(&BOARDS)),
            _ => scene.clone(),
        };
        let fields = json!({
            "title": "Card",
            "status": self.rng.bool().then_some(status),
            "priority": self.pick(Priority::NAMES),
            "labels": [self.pick(&LABELS), self.pick(&LABELS)],
            "agentId": self.rng.bool().then_some(agent),
            "boardId": self.pick(&BOARDS),
            "parents": (self.rng.u8(..3) == 0).then_some([&other]),
            "scheduledAt": (self.rng.u8(..6) == 0).then(|| scene.store.now() + 10 * MINUTE),
            "maxRetries": self.rng.u8(..3),
        });
        match self.rng.u8(..22) {
            0..3 => return actor.call(board::create, fields).map(|card| self.ids.push(card.id)),
            3..6 => return actor.claim(&id, agent).map(|key| self.keys.push(key)),
            6 => return actor.delete(&id).map(drop),
            7 | 8 => return actor.write(|tx| board::data_pass(tx, None)).map(drop),
            9 => {
                return actor
                    .call(
                        board::bulk,
                        json!({ "ids": [id, other], "patch": { "status": status } }),
                    )
                    .map(drop);
            }
            10 => {
                return actor
                    .on(&id, board::decompose, json!({ "children": [fields] }))
                    .map(drop);
            }
            11 => actor.on(&id, board::update, fields),
            12 => actor.on(
                &id,
                board::move_card,
                json!({ "status": status, "position": self.rng.u8(..3) }),
            ),
            13 | 14 => actor.link(&other, &id),
            15 => actor.on(&id, board::complete, json!({ "summary": "Done" })),
            16 => actor.on(&id, board::block, json!({})),
            17 => actor.on(&id, board::release, json!({ "ownerId": agent })),
            18 => actor.on(&id, board::promote, json!({ "force": self.rng.bool() })),
            19 => actor.on(&id, board::reassign, json!({ "agentId": agent })),
            20 => actor.on(&id, board::reclaim, json!({})),
            _ => actor.on(&id, board::archive, json!(self.rng.bool())),
        }
        .map(drop)
    }
}

fn everything(scene: &Scene) -> Vec<CardView> {
    scene
        .read(|tx| scene.ids().iter().map(|id| tx.whole_view(tx.card(id)?)).collect())
        .unwrap()
}

fn linked(view: &CardView, kind: LinkType) -> Vec<&CardId> {
    view.history
        .links
        .iter()
        .filter(|link| link.kind == kind)
        .flat_map(|link| &link.target_card_id)
        .collect()
}

fn check_cards(views: &[CardView], place: &str) {
    let by_id: HashMap<_, _> = views.iter().map(|view| (&view.card.id, view)).collect();
    for view in views {
        let (card, parents) = (&view.card, linked(view, LinkType::Parent));
        let open = parents
            .iter()
            .filter(|id| by_id[*id].card.status != Status::Done)
            .count();
        let recount = [
            parents.len(),
            open,
            linked(view, LinkType::Child).len(),
            view.events.len(),
            view.history.notifications.len(),
        ];
        let tally = card.tally;
        let kept = [
            tally.parents,
            tally.open_parents,
            tally.children,
            tally.events,
            tally.notifications,
        ];
        assert_eq!(kept.map(|count| count as usize), recount, "{place}");
        assert!(
            parents
                .iter()
                .all(|id| linked(by_id[id], LinkType::Child).contains(&&card.id)),
            "{place}"
        );
        assert_eq!(card.completed_at.is_some(), card.status == Status::Done, "{place}");
        assert!(card.metadata.claim.is_none() || card.status != Status::Done, "{place}");
        assert_eq!(
            view.events.iter().rev().find_map(|event| event.to_status),
            Some(card.status),
            "{place}"
        );
    }
    // With no cycle, taking away the cards that have no parent left takes away every card.
    let mut left = by_id;
    while let Some(free) = left
        .iter()
        .find(|(_, view)| !linked(view, LinkType::Parent).iter().any(|id| left.contains_key(id)))
    {
        let id = *free.0;
        left.remove(id);
    }
    assert!(left.is_empty(), "a cycle at {place}");
}

fn check_keys(scene: &Scene, keys: &[ClaimKey], place: &str) {
    let mut live = BTreeMap::new();
    for card in keys
        .iter()
        .filter_map(|key| scene.as_worker(key).read(|tx| tx.claimed_card()).ok().flatten())
    {
        assert!(
            live.insert(card.id, ()).is_none(),
            "two live keys to one card at {place}"
        );
    }
}

fn check_lists(scene: &Scene, views: &[CardView], rng: &mut Rng, place: &str) {
    let mut maybe = |choices: &[&'static str]| rng.bool().then(|| choices[rng.usize(..choices.len())]);
    let (board, agent, label) = (maybe(&BOARDS), maybe(&AGENTS), maybe(&LABELS));
    let filter = Filter {
        board: board.map(|board| board.parse().unwrap()),
        assignee: agent.map(|agent| Assignee::Agent(agent.into())),
        tag: label.map(|label| Tag::Label(label.into())),
        include_archived: rng.bool(),
        ..Filter::default()
    };
    let mut expected: Vec<&Card> = views.iter().map(|view| &view.card).collect();
    expected.retain(|card| {
        board.is_none_or(|board| card.board.as_str() == board)
            && agent.is_none_or(|agent| card.agent_id.as_deref() == Some(agent))
            && label.is_none_or(|label| card.labels.iter().any(|own| own == label))
            && (filter.include_archived || !card.is_archived())
    });
    expected.sort_by_key(|card| (card.status, card.position, card.created_at, card.row));
    let page = scene
        .read(|tx| tx.summaries(&filter, Order::Columns, None, usize::MAX))
        .unwrap();
    assert!(
        page.items
            .iter()
            .map(|row| &row.id)
            .eq(expected.iter().map(|card| &card.id)),
        "{filter:?} at {place}"
    );
    assert_eq!(page.total.count, expected.len() as u64, "{filter:?} at {place}");
}

/// A pass reads only what an index says is due, so see that it leaves nothing that a scan would have found.
fn check_pass_finds_all_its_work(scene: &Scene) {
    scene.advance(20 * MINUTE);
    scene.pass();
    let now = scene.store.now();
    for CardView { card, .. } in everything(scene).iter().filter(|view| !view.card.is_archived()) {
        assert_eq!(card.settled_status(now), card.status);
        assert_eq!(card.metadata.claim.as_ref(), card.live_claim(now));
    }
}
