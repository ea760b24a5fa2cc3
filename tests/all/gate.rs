//! Who may do what, at the gate itself.

use workboard::auth::{Budget, ChatSender, Client, Gate, Policy, Scope, Sender, Stored};
use workboard::model::PlatformId::Discord;
use workboard::model::{Access, BoardId, ChannelId, Error, PersonId, Result, RoleId, Who};

const OPEN: u64 = 100;
const GUARDED: u64 = 200;
const UNBOUND: u64 = 300;
const UNREADABLE: u64 = 400;

fn gate(auth: &str) -> Gate {
    let channel = "id = 200\nboard = 'payroll'\nreaders = ['discord:role:8']";
    let policy = Policy {
        auth: toml::from_str(auth).unwrap(),
        channels: vec![toml::from_str(channel).unwrap()],
        limits: toml::from_str("commands_per_minute = 2").unwrap(),
        ..Policy::default()
    };
    Gate::new(policy, Bindings)
}

struct Bindings;

impl Stored for Bindings {
    fn board_of(&self, channel: &ChannelId) -> Result<Option<BoardId>> {
        match channel.on(Discord).and_then(|own| own.parse().ok()) {
            Some(OPEN) => Ok(Some("shop".parse()?)),
            Some(UNREADABLE) => Err(Error::Busy),
            _ => Ok(None),
        }
    }

    fn access_on(&self, _: Option<&BoardId>, _: Option<&PersonId>) -> Result<Vec<(Who, Access)>> {
        Ok(Vec::new())
    }
}

fn member(user: u64, roles: &[u64], channel: Option<u64>) -> Sender {
    Sender::Chat(ChatSender {
        roles: roles.iter().map(|role| RoleId::new(Discord, role)).collect(),
        ..ChatSender::new(
            PersonId::new(Discord, user),
            "someone",
            channel.map(|it| ChannelId::new(Discord, it)),
        )
    })
}

fn standing(gate: &Gate, sender: &Sender) -> String {
    let Ok(grant) = gate.admit(sender, Access::Read) else {
        return "refused".into();
    };
    let board = grant.board().map_or("every board", |board| board.as_str());
    format!(
        "{} on {board}{}",
        grant.access(),
        if grant.is_private() { ", privately" } else { "" }
    )
}

#[test]
fn standing_depends_on_the_sender_and_the_place() {
    let gate = gate(
        "owners = ['discord:1']
         grants = [{ to = 'discord:role:7', scopes = ['Operator.Write'] }, { to = 4, scopes = ['operator.read'] }]",
    );
    for (sender, expected) in [
        (member(1, &[], Some(OPEN)), "owner on shop"),
        (member(1, &[], Some(GUARDED)), "owner on payroll, privately"),
        (member(1, &[], Some(UNBOUND)), "owner on every board, privately"),
        (member(1, &[], None), "owner on every board, privately"),
        (member(1, &[], Some(UNREADABLE)), "refused"),
        (member(2, &[7], Some(OPEN)), "operator.write on shop"),
        (member(2, &[7], Some(UNBOUND)), "refused"),
        (member(2, &[], None), "refused"),
        (member(3, &[], Some(OPEN)), "operator.read on shop"),
        (member(3, &[], Some(GUARDED)), "refused"),
        (member(3, &[8], Some(GUARDED)), "operator.read on payroll, privately"),
        (member(4, &[], Some(GUARDED)), "operator.read on payroll, privately"),
        (member(7, &[1], Some(OPEN)), "operator.read on shop"),
    ] {
        assert_eq!(standing(&gate, &sender), expected, "{sender:?}");
    }
}

#[test]
fn only_an_owner_gets_past_the_channels_board_and_only_in_private() {
    let gate = gate("owners = [1]\ngrants = [{ to = 2, scopes = ['operator.admin'] }]");
    let payroll = "payroll".parse().unwrap();
    let reach = |user| {
        gate.admit(&member(user, &[], Some(OPEN)), Access::Write)
            .unwrap()
            .for_board(Some(&payroll))
    };
    assert!(reach(1).is_ok_and(|grant| grant.sees(&payroll) && grant.is_private()));
    assert!(matches!(
        reach(2),
        Err(Error::Denied {
            needs: Access::Owner,
            ..
        })
    ));
}

#[test]
fn the_applications_owner_counts_only_while_no_owner_is_configured_on_its_platform() {
    for (auth, expected) in [
        ("", "owner on shop"),
        ("owners = ['slack:U9']", "owner on shop"),
        ("owners = [9]", "operator.read on shop"),
    ] {
        let gate = gate(auth);
        gate.people().set_application_owners(vec![PersonId::new(Discord, 1)]);
        assert_eq!(standing(&gate, &member(1, &[], Some(OPEN))), expected);
    }
}

#[test]
fn a_client_gets_the_scopes_it_asked_for_that_its_token_allows() {
    let token = Client {
        name: "ci".into(),
        scopes: vec![Scope::Write],
    };
    assert_eq!(
        token
            .narrowed([Scope::Admin, Scope::Read, Scope::Read, Scope::Worker])
            .scopes,
        [Scope::Read]
    );
    assert_eq!(
        standing(&gate(""), &Sender::Client(token.narrowed([Scope::Admin]))),
        "refused"
    );
}

#[test]
fn a_token_must_be_set_long_and_its_own() {
    let tokens = "tokens = [{ name = 'a', env = 'A', scopes = [] }, { name = 'b', env = 'B', scopes = ['worker'] }]";
    let load = |second: Option<&str>| {
        let gate = gate(tokens);
        let secret = |name: &str| {
            if name == "A" {
                Some("a".repeat(16))
            } else {
                second.map(str::to_owned)
            }
        };
        gate.load_tokens(secret)
            .map(|()| gate)
            .map_err(|error| error.to_string())
    };
    for bad in [None, Some("b".repeat(15)), Some("a".repeat(16))] {
        assert!(
            load(bad.as_deref())
                .err()
                .unwrap()
                .starts_with("token \"b\", from $B: ")
        );
    }
    let gate = load(Some("bbbbbbbbbbbbbbbb\r\n")).unwrap();
    assert_eq!(gate.authenticate(&"b".repeat(16)).unwrap().name, "b");
    assert_eq!(gate.authenticate(""), None);
}

#[test]
fn each_sender_has_a_budget_and_another_for_autocomplete() {
    let gate = gate("");
    let (one, other) = (member(1, &[], None), member(2, &[], None));
    gate.spend(&one, Budget::Commands).unwrap();
    gate.spend(&one, Budget::Commands).unwrap();
    assert!(
        gate.spend(&one, Budget::Commands)
            .unwrap_err()
            .to_string()
            .starts_with("Too many commands. Try again in ")
    );
    gate.spend(&one, Budget::Autocomplete).unwrap();
    gate.spend(&other, Budget::Commands).unwrap();
}
