//! The binary under libfaketime: a wall clock that jumps, and an hour that passes in seconds.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::json;
use workboard::model::{HOUR, now};

use super::audit::assert_sound;
use super::site::Site;
use crate::support::discord::{Fault, Operation, id_of};
use crate::support::gateway::http;
use crate::support::install::Install;
use crate::support::team::Team;

const DAY: i64 = 24 * 60 * 60;

/// The clock of an installation's processes. Their workers and the fake Discord keep the true time.
struct Clock(PathBuf);

impl Clock {
    /// Timers follow it too.
    fn of_everything(install: &mut Install) -> Self {
        let folders = ["/usr/lib", "/usr/lib64"].map(Path::new).into_iter();
        let folders = folders.flat_map(|lib| lib.read_dir().into_iter().flatten().flatten().map(|it| it.path()));
        let mut candidates =
            folders.flat_map(|it| ["", "faketime"].map(|name| it.join(name).join("libfaketimeMT.so.1")));
        let library = candidates
            .find(|file| file.exists())
            .expect("libfaketime is not installed");
        let clock = Self(install.root().join("clock"));
        clock.set(0);
        // The library leaves files in `/dev/shm` when its process is killed, so each process gets its own.
        let script = r#"mount -t tmpfs tmpfs /dev/shm && LD_PRELOAD="$0" exec "$@""#;
        install.run_under(&[
            "unshare",
            "--map-root-user",
            "--mount",
            "sh",
            "-c",
            script,
            library.to_str().unwrap(),
        ]);
        install.set_env("FAKETIME_TIMESTAMP_FILE", clock.0.to_str().unwrap());
        install.set_env("FAKETIME_NO_CACHE", "1");
        clock
    }

    fn on_the_wall(install: &mut Install) -> Self {
        install.set_env("FAKETIME_DONT_FAKE_MONOTONIC", "1");
        Self::of_everything(install)
    }

    fn set(&self, seconds_ahead: i64) {
        let draft = self.0.with_extension("new");
        fs::write(&draft, format!("{seconds_ahead:+}")).unwrap();
        fs::rename(draft, &self.0).unwrap();
    }

    /// Sets it, and wakes the server so that it looks at its timers.
    async fn advance_to(&self, seconds_ahead: i64, site: &Site) {
        self.set(seconds_ahead);
        // Any answer will do: after a long outage of its only platform, `serve` calls itself unhealthy.
        http().get(site.gateway.url("/healthz")).send().await.unwrap();
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs libfaketime"]
async fn a_jump_either_way_costs_no_worker_its_card_and_no_card_its_notice() {
    let mut team = Team::new().await;
    let clock = Clock::on_the_wall(&mut team.install);
    team.install.configure("[dispatch]\nauto = true");
    team.install.add_agent("builder", "slots = 3");
    let site = Site::start(team).await;
    let (install, rpc) = (&site.gateway.install, site.gateway.rpc("write").await);

    for (name, jump) in [("forward", 2 * DAY), ("back", -2 * DAY)] {
        let report = r#"call complete {"summary":"Done.","proof":{"status":"passed","label":"Checked"}}"#;
        let working = install.scripted(&["cost 0.25", &install.gate(name), report], &[]);
        install.recorded("prompt", &working).await;
        let later = rpc
            .create(json!({ "title": "Later", "scheduledAt": now() + 72 * HOUR }))
            .await;
        let before = install.card(&working)["updatedAt"].as_i64();
        clock.set(jump);
        rpc.ok("cards.dispatch", json!({})).await;
        let commented = rpc
            .ok("cards.comment", json!({ "id": working, "body": "Still there?" }))
            .await;
        assert_eq!(commented["card"]["status"], "running", "{name}");
        assert!(commented["card"]["updatedAt"].as_i64() > before);
        assert_eq!(install.card(&later)["status"], "scheduled");

        install.open_gate(name);
        let says_all = |text: &str| {
            [&working[..8], "Done", "Checked", "$0.25"]
                .iter()
                .all(|it| text.contains(it))
        };
        let general = id_of("general");
        site.discord
            .until(name, |world| {
                world.posts(general).into_iter().find(|it| says_all(&it.text()))
            })
            .await;
        clock.set(4 * DAY);
        rpc.ok("cards.dispatch", json!({})).await;
        site.discord.post_saying(general, &later[..8]).await;
        clock.set(0);
    }
    let file = site.file();
    assert_eq!(site.assert_told_once(&file), 4);
    let _snapshot = file.unchecked_transaction().unwrap();
    assert_sound(&file);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs libfaketime"]
async fn a_notice_posted_just_before_a_crash_is_found_again_whatever_the_clock_says() {
    let mut team = Team::new().await;
    let clock = Clock::on_the_wall(&mut team.install);
    let mut site = Site::start(team).await;
    for offset in [DAY, -DAY] {
        clock.set(offset);
        site.discord
            .with(|world| world.faults.inject(Operation::Post, [Fault::Hang]));
        site.catch_up().await;
        site.gateway.server.kill().await;
        site.discord.with(|world| world.nonces.clear());
        site.restart().await;
        site.catch_up().await;
    }
    assert_eq!(site.assert_told_once(&site.file()), 4);
}

async fn outlast_an_hour_without_discord(restart_halfway: bool) {
    const STEP: i64 = 10;
    let mut team = Team::new().await;
    let clock = Clock::of_everything(&mut team.install);
    let mut site = Site::start(team).await;
    let logins = site.discord.with(|world| {
        world.faults.outage = Some(0);
        world.gateway.drop_socket();
        world.gateway.logins()
    });
    for second in (0..3600).step_by(STEP as usize) {
        if second % 300 == 0 {
            site.make_news("During the outage").await;
        }
        if restart_halfway && second == 1800 {
            assert_eq!(site.gateway.server.terminate().await, Some(0));
            site.gateway.restart().await;
        }
        clock.advance_to(second + STEP, &site).await;
    }
    let requests = site.discord.with(|world| world.faults.outage.take()).unwrap();
    println!("{requests} requests in the hour");
    assert!((30..3600).contains(&requests), "{requests} requests in the hour");

    // No pause between tries is longer than this.
    clock.advance_to(3600 + 60, &site).await;
    site.discord.connected_after(logins).await;
    assert!(
        site.discord
            .user("ada")
            .slash("list", &[])
            .await
            .text()
            .contains("During the outage")
    );
    site.catch_up().await;
    assert_eq!(site.assert_told_once(&site.file()), 13);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs libfaketime"]
async fn a_message_is_carried_out_and_answered_though_its_lookup_and_its_answer_each_fail_for_minutes() {
    let mut team = Team::new().await;
    let clock = Clock::of_everything(&mut team.install);
    let site = Site::start(team).await;
    let (chat, mut second) = (site.discord.chat(), 0);
    chat.with(|world| world.traffic().inject("GetChannel", [Fault::Status(503); 1000]));
    chat.member("ada").say("create Patient");
    for request in ["GetChannel", "Post"] {
        let tried = chat.with(|world| {
            world.traffic().clear_faults();
            world.traffic().inject(request, [Fault::Status(503); 1000]);
            world.traffic().count(request)
        });
        // One call is tried fewer than ten times before it is given up.
        while chat.with(|world| world.traffic().count(request)) < tried + 20 {
            second += 2;
            assert!(second < 3600, "{request} was given up");
            clock.advance_to(second, &site).await;
        }
    }
    chat.with(|world| world.traffic().clear_faults());
    clock.advance_to(second + 60, &site).await;
    chat.shows("the answer", |it| it.says("Patient")).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs libfaketime"]
async fn discord_is_down_for_an_hour() {
    outlast_an_hour_without_discord(false).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs libfaketime"]
async fn discord_is_down_for_an_hour_and_serve_restarts_in_it() {
    outlast_an_hour_without_discord(true).await;
}
