//! Listing an agent's sessions, adding one to the board, opening one for a card, and the check for `doctor`.

use serde_json::json;
use workboard::auth::Scope;
use workboard::board;
use workboard::dispatch::{Dispatcher, Settings};
use workboard::model::{BoardId, Card, CardId, Error, HOUR, SessionState, Status};

use crate::support::agent::assert_holds;
use crate::support::openclaw::{Ending, Openclaw};
use crate::support::scene::{Scene, refusal};

const SESSION: &str = "agent:main:main";

/// A board in this process, with the agents `studio` and `rack`. Each is `main` on a Gateway of its own.
struct Machines {
    scene: Scene,
    dispatcher: Dispatcher,
    studio: Openclaw,
    rack: Openclaw,
    runtime: tokio::runtime::Runtime,
}

impl Machines {
    fn new() -> Self {
        let (scene, runtime) = (Scene::default(), tokio::runtime::Runtime::new().unwrap());
        // The Gateways go by the true time.
        scene.advance(workboard::model::now() - scene.store.now() - HOUR);
        let [studio, rack] = [(); 2].map(|()| runtime.block_on(Openclaw::start()));
        let agent = |claw: &Openclaw| json!({ "runtime": "openclaw", "url": claw.url, "agent_id": "main" });
        let agents = serde_json::from_value(json!({ "studio": agent(&studio), "rack": agent(&rack) })).unwrap();
        let dispatcher = Dispatcher::new(
            scene.store.clone(),
            scene.gate.system(),
            Settings::default(),
            agents,
            None,
        );
        Self {
            scene,
            dispatcher,
            studio,
            rack,
            runtime,
        }
    }

    fn wait<F: Future>(&self, future: F) -> F::Output {
        self.runtime.block_on(future)
    }

    fn capture(&self, key: &str) -> workboard::model::Result<Card> {
        self.wait(
            self.dispatcher
                .sessions()
                .capture(&self.scene.grant, "studio", key, BoardId::default()),
        )
    }

    fn open(&self, id: &CardId) -> workboard::model::Result<Card> {
        self.wait(self.dispatcher.sessions().open(&self.scene.grant, id, "Studio"))
    }

    fn state(&self, card: &Card) -> Option<SessionState> {
        self.wait(self.dispatcher.sessions().state(&self.scene.grant, card))
            .map(|linked| linked.state)
    }
}

#[test]
fn a_session_becomes_one_card_with_its_last_exchange_as_notes() {
    let machines = Machines::new();
    machines.studio.with(|state| {
        for (prompt, reply) in [("Hello", "Hi"), ("Why is\nthe build slow?", &"遅".repeat(9000))] {
            let run = state.chat(SESSION, prompt);
            state.say(&run, reply, 0.0);
            state.end(&run, Ending::Finished);
        }
    });
    let card = machines.capture(SESSION).unwrap();
    assert_eq!(
        (card.title.as_str(), card.status),
        ("Why is the build slow?", Status::Review)
    );
    assert!(
        card.notes
            .as_ref()
            .unwrap()
            .starts_with("Last prompt:\nWhy is\nthe build slow?\n\nLatest reply:\n遅遅")
    );
    assert_eq!(machines.capture(SESSION).unwrap(), card);
    assert_holds(refusal(machines.capture("agent:main:gone")), "Session not found");
    assert_holds(refusal(machines.capture("agent:other:main")), "Session not found");
}

#[test]
fn a_label_names_the_session_in_the_list_and_on_its_card() {
    let machines = Machines::new();
    machines.studio.with(|state| {
        state.chat(SESSION, "Hello");
        state.set_session(SESSION, json!({ "label": "Release 2" }));
        state.set_session("agent:other:main", json!({}));
    });
    let listed = machines
        .wait(machines.dispatcher.sessions().list(&machines.scene.grant, "studio"))
        .unwrap();
    let rows: Vec<_> = listed
        .iter()
        .map(|row| (row.key.as_str(), row.title.as_str(), row.state))
        .collect();
    assert_eq!(rows, [(SESSION, "Release 2", SessionState::Active)]);
    let card = machines.capture(SESSION).unwrap();
    assert_eq!((card.title.as_str(), card.status), ("Release 2", Status::Running));
}

#[test]
fn a_cards_session_is_looked_for_on_its_own_machine() {
    let machines = Machines::new();
    machines
        .rack
        .with(|state| state.set_session(SESSION, json!({ "status": "failed" })));
    machines
        .studio
        .with(|state| state.set_session(SESSION, json!({ "status": "done" })));
    let card = machines.capture(SESSION).unwrap();
    let reassigned = machines
        .scene
        .on(&card.id, board::update, json!({ "agentId": "rack" }))
        .unwrap();
    assert_eq!(machines.state(&reassigned), Some(SessionState::Finished));

    let namesake = machines
        .dispatcher
        .sessions()
        .capture(&machines.scene.grant, "rack", SESSION, BoardId::default());
    assert_holds(refusal(machines.wait(namesake)), "linked to studio's session");

    machines.studio.with(|state| state.sessions.clear());
    assert_eq!(machines.state(&card), Some(SessionState::Missing));
    machines.studio.with(|state| {
        state.down = true;
        state.cut_lines();
    });
    assert_eq!(machines.state(&card), Some(SessionState::Unavailable));
    assert_eq!(
        machines.state(&machines.scene.card(&machines.scene.create(json!({})))),
        None
    );
}

#[test]
fn opening_a_session_links_it_and_sends_nothing_of_the_card_but_its_title() {
    let machines = Machines::new();
    let scene = &machines.scene;
    let id = scene.create(json!({ "notes": "Private notes", "scheduledAt": scene.store.now() + HOUR }));
    let card = machines.open(&id).unwrap();
    assert_eq!(
        (card.status, card.metadata.automation.scheduled_at),
        (Status::Todo, None)
    );
    let linked = machines
        .wait(machines.dispatcher.sessions().state(&scene.grant, &card))
        .unwrap();
    let (key, address) = (card.session().unwrap(), machines.studio.url.replace("ws:", "http:"));
    assert_eq!(linked.state, SessionState::Idle);
    assert_eq!(
        linked.url.unwrap().as_str(),
        format!("{address}/chat/{}", key["agent:".len()..].replace(':', "/"))
    );
    machines
        .studio
        .with(|state| assert!(state.runs.is_empty() && !json!(state.requests).to_string().contains("Private")));

    machines.studio.with(|state| state.chat(key, "By hand"));
    assert_holds(refusal(machines.open(&id)), "still at work");
    scene.claim(&id, "builder").unwrap();
    assert_holds(refusal(machines.open(&id)), "claimed by builder");
}

#[test]
fn sessions_are_kept_from_readers_and_from_other_boards() {
    let machines = Machines::new();
    let (sessions, id) = (machines.dispatcher.sessions(), machines.scene.create(json!({})));
    for outsider in [
        machines.scene.as_client(Scope::Read),
        machines.scene.in_channel_of("payroll"),
    ] {
        let (grant, board) = (&outsider.grant, outsider.grant.board().cloned().unwrap_or_default());
        for error in [
            machines.wait(sessions.list(grant, "studio")).unwrap_err(),
            machines
                .wait(sessions.capture(grant, "studio", SESSION, board))
                .unwrap_err(),
            machines.wait(sessions.open(grant, &id, "studio")).unwrap_err(),
        ] {
            assert!(matches!(error, Error::Denied { .. } | Error::NotFound(_)), "{error:?}");
        }
    }
    assert!(machines.studio.with(|state| state.requests.is_empty()));
    assert_eq!(
        sessions.agents(&machines.scene.grant, &BoardId::default()),
        ["rack", "studio"]
    );
}

#[test]
fn the_check_says_what_answered_or_how_to_pair() {
    let machines = Machines::new();
    machines.rack.with(|state| state.wants_pairing = true);
    let checks = machines.wait(machines.dispatcher.check_agents()).unwrap();
    assert_holds(checks[0].outcome.as_ref().unwrap_err(), "openclaw devices approve");
    assert_holds(checks[1].outcome.as_ref().unwrap(), &machines.studio.url);
    assert!(machines.studio.with(|state| state.sessions.is_empty()));
}
