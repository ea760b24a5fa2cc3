//! Which cards a pass chooses, and what it says of the others. Dry runs, so no worker is started.

use serde_json::json;
use tokio_util::sync::CancellationToken;
use workboard::actions::Actions;
use workboard::auth::Policy;
use workboard::board;
use workboard::dispatch::{AgentChoice, Agents, Dispatcher, Lock, PassOptions, Reason, Report, Start};
use workboard::model::{CardId, Error, HOUR, Status};

use crate::support::scene::{Scene, refusal};

struct Team {
    scene: Scene,
    dispatcher: Dispatcher,
    actions: Actions,
}

impl Team {
    /// `agents` has a line for each, as in `ada = { slots = 2 }`.
    fn new(settings: &str, agents: &str) -> Self {
        let agents: Agents = toml::from_str(agents).unwrap();
        let rules = agents
            .iter()
            .map(|(name, agent)| (name.clone(), agent.rules()))
            .collect();
        let scene = Scene::with_policy(Policy {
            agents: rules,
            ..Policy::default()
        });
        let settings = toml::from_str(settings).unwrap();
        let dispatcher = Dispatcher::new(scene.store.clone(), scene.gate.system(), settings, agents, None);
        let lock = Lock::acquire(&scene.store, "test").unwrap();
        drop(dispatcher.run(lock, String::new(), CancellationToken::new()).unwrap());
        Self {
            actions: Actions::new(scene.store.clone(), dispatcher.clone()),
            scene,
            dispatcher,
        }
    }

    fn ready(&self, title: &str, mut fields: serde_json::Value) -> CardId {
        (fields["title"], fields["status"]) = (title.into(), "ready".into());
        self.scene.create(fields)
    }

    fn pass_as(&self, scene: &Scene, options: PassOptions) -> Report {
        scene.block_on(self.dispatcher.pass(&scene.grant, options)).unwrap()
    }

    fn rehearse(&self) -> Report {
        self.pass_as(
            &self.scene,
            PassOptions {
                dry_run: true,
                ..PassOptions::default()
            },
        )
    }
}

fn started(report: &Report) -> Vec<&str> {
    report.started.iter().map(|started| started.title.as_str()).collect()
}

/// A line for each reason, with its count and the cards that it names.
fn reasons(report: &Report) -> Vec<String> {
    let lines = report.skipped.iter().chain(&report.waiting).map(|group| {
        let titles: Vec<_> = group.cards.iter().map(|card| card.title.as_str()).collect();
        format!("{} {}: {}", group.reason.code(), group.count, titles.join(" "))
    });
    let mut lines: Vec<_> = lines.collect();
    lines.sort();
    lines
}

#[test]
fn cards_start_by_priority_then_position_then_age_over_all_boards_and_agents() {
    let agents = "ada = { slots = 9, boards = ['default', 'ops'] }\nbo = { slots = 9 }";
    let team = Team::new("max_starts = 4\nmax_running = 9\ndefault_agent = 'ada'", agents);
    for (title, fields) in [
        ("low", json!({ "priority": "low", "position": 1 })),
        ("older", json!({ "position": 20, "agentId": "Bo" })),
        ("newer", json!({ "position": 20, "boardId": "ops" })),
        ("above", json!({ "position": 10 })),
        (
            "urgent",
            json!({ "priority": "urgent", "position": 99, "agentId": "bo" }),
        ),
    ] {
        team.ready(title, fields);
        team.scene.advance(1);
    }
    let before = team.scene.read(|tx| tx.last_event()).unwrap();
    let report = team.rehearse();
    assert_eq!(started(&report), ["urgent", "above", "older", "newer"]);
    assert_eq!(reasons(&report), ["max_starts 1: low"]);
    assert_eq!(
        team.scene
            .read(|tx| Ok((tx.last_event()?, tx.open_attempts()?)))
            .unwrap(),
        (before, Vec::new())
    );
}

#[test]
fn every_card_that_does_not_start_has_its_reason() {
    let agents = "ada = { boards = ['default', 'paused', 'old'] }\nbo = {}\ncy = {}\ndi = {}";
    let team = Team::new("", agents);
    let scene = &team.scene;
    team.ready("first", json!({ "agentId": "ada" }));
    team.ready("second", json!({ "agentId": "ada" }));
    team.ready("nobodys", json!({}));
    team.ready("ghosts", json!({ "agentId": "ghost" }));
    team.ready("far", json!({ "boardId": "far" }));
    team.ready("resting", json!({ "boardId": "paused" }));
    scene.write(|tx| tx.set_paused(&"paused".parse()?, true)).unwrap();
    team.ready("shelved", json!({ "boardId": "old" }));
    scene
        .call(board::upsert_board, json!({ "id": "old", "archived": true }))
        .unwrap();
    team.ready("behind", json!({ "agentId": "bo" }));
    scene.create(json!({ "status": "review", "agentId": "bo" }));
    team.ready("held", json!({ "agentId": "cy" }));
    scene.write(|tx| tx.hold_agent("cy", "No key.")).unwrap();
    team.ready("queued", json!({ "agentId": "di" }));
    scene.claim(&scene.create(json!({})), "di").unwrap();
    let parent = scene.create(json!({ "title": "parent" }));
    scene.create(json!({ "title": "child", "parents": [parent], "priority": "high" }));
    scene.create(json!({ "title": "later", "scheduledAt": scene.store.now() + HOUR }));

    let report = team.rehearse();
    assert_eq!(started(&report), ["first"]);
    let expected = [
        "agent_busy 1: queued",
        "agent_busy 1: second",
        "agent_held 1: held",
        "agent_not_configured 1: ghosts",
        "awaiting_review 1: behind",
        "board_archived 1: shelved",
        "board_unserved 1: far",
        "in_todo 1: parent",
        "paused 1: resting",
        "scheduled 1: later",
        "unassigned 1: nobodys",
        "waiting_on_parent 1: child",
    ];
    assert_eq!(reasons(&report), expected);
}

#[test]
fn review_fills_a_slot_only_on_its_own_board() {
    let team = Team::new("", "ada = { boards = ['default', 'ops'] }");
    team.scene.create(json!({ "status": "review", "agentId": "ada" }));
    team.ready("here", json!({ "priority": "high" }));
    team.ready("there", json!({ "boardId": "ops" }));
    assert_eq!(started(&team.rehearse()), ["there"]);
}

#[test]
fn with_no_agent_a_pass_promotes_and_says_that_it_could_do_no_more() {
    let team = Team::new("", "");
    let parent = team.scene.create(json!({}));
    let child = team.scene.create(json!({ "title": "child", "parents": [parent] }));
    team.scene.move_to(&parent, "done").unwrap();
    assert_eq!(team.rehearse().promoted.len(), 1);
    assert_eq!(team.scene.status(&child), Status::Todo);

    let report = team.pass_as(&team.scene, PassOptions::default());
    assert_eq!((report.count, &report.data_only), (1, &Some(Reason::NoAgents)));
    assert_eq!(reasons(&report), ["no_agents 1: child"]);
    assert_eq!(team.scene.status(&child), Status::Ready);
}

#[test]
fn idle_passes_change_no_row_and_need_no_write_lock() {
    let team = Team::new("", "ada = {}");
    team.scene.claim(&team.scene.create(json!({})), "ada").unwrap();
    (0..30).for_each(|_| drop(team.ready("waits", json!({}))));
    // Any write would wait for this lock and then fail.
    let other = rusqlite::Connection::open(team.scene.store.path()).unwrap();
    other.execute_batch("BEGIN IMMEDIATE").unwrap();
    for _ in 0..1000 {
        let report = team.pass_as(&team.scene, PassOptions::default());
        assert_eq!(
            (report.count, report.skipped[0].count, report.skipped[0].cards.len()),
            (0, 30, 10)
        );
    }
}

#[test]
fn from_one_board_the_others_and_their_agents_do_not_exist() {
    let team = Team::new("", "ada = { boards = ['shop'] }\naccountant = { boards = ['payroll'] }");
    let payslip = team.ready("payslip", json!({ "boardId": "payroll" }));
    let sneaky = team.ready("sneaky", json!({ "boardId": "shop", "agentId": "accountant" }));
    let shop = team.scene.in_channel_of("shop");

    let report = team.pass_as(&shop, PassOptions::default());
    assert_eq!(
        (started(&report).len(), reasons(&report)),
        (0, vec!["agent_not_configured 1: sneaky".into()])
    );
    let agents = team.dispatcher.status(&shop.grant).unwrap().agents;
    assert_eq!(agents.iter().map(|agent| &agent.name).collect::<Vec<_>>(), ["ada"]);
    let start = |id, choice| shop.block_on(team.actions.start(&shop.grant, id, choice, None));
    assert!(matches!(
        start(&payslip, AgentChoice::default()),
        Err(Error::NotFound(_))
    ));
    let accountant = AgentChoice {
        agent: Some("accountant".into()),
        ..AgentChoice::default()
    };
    assert!(refusal(start(&sneaky, accountant)).ends_with("It has: ada."));
}

#[test]
fn a_provider_and_a_model_choose_among_the_configured_agents() {
    let agents = "a = { runtime = 'claude' }\nb = { runtime = 'codex' }\nc = { runtime = 'codex', model = 'mini' }";
    let team = Team::new("", agents);
    let (scene, id) = (&team.scene, team.ready("card", json!({})));
    // Held agents name themselves, and start nothing.
    scene
        .write(|tx| {
            ["a", "b", "c"]
                .iter()
                .try_for_each(|name| tx.hold_agent(name, "").map(drop))
        })
        .unwrap();
    let chosen = |provider: Option<&str>, model: Option<&str>| {
        let choice = AgentChoice {
            agent: None,
            provider: provider.map(Into::into),
            model: model.map(Into::into),
        };
        match scene.block_on(team.actions.start(&scene.grant, &id, choice, None)) {
            Ok(Start::Queued(Reason::Held { agent, .. })) => agent,
            other => refusal(other),
        }
    };
    assert_eq!(chosen(Some("anthropic"), None), "a");
    assert_eq!(chosen(Some("openai"), None), "b");
    assert_eq!(chosen(Some("openai"), Some("mini")), "c");
    assert_eq!(
        chosen(Some("anthropic"), Some("mini")),
        "No agent of this board matches anthropic mini. It has: a, b, c."
    );
}
