//! A disk that is full, and files that may not be written.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use rusqlite::Connection;
use serde_json::json;

use super::audit::{assert_sound, read_only, texts};
use super::site::Site;
use crate::support::discord::{Fault, Operation, id_of};
use crate::support::gateway::Gateway;
use crate::support::install::Install;
use crate::support::process::Process;
use crate::support::team::Team;

/// A small file system that holds the board, in a namespace that only the installation's processes enter.
struct Disk {
    _namespace: Process,
    folder: PathBuf,
    /// `folder`, as it is reached from outside.
    from_outside: PathBuf,
}

impl Disk {
    async fn under(install: &mut Install) -> Self {
        let folder = install.root().join("disk");
        fs::create_dir(&folder).unwrap();
        let mut mount = Command::new("unshare");
        let script = r#"mount -t tmpfs -o size=16m tmpfs "$0" && echo ready && exec cat"#;
        mount
            .args(["--user", "--map-root-user", "--mount", "sh", "-c", script])
            .arg(&folder);
        let namespace = Process::spawn(mount);
        namespace.printed("ready").await;
        let pid = namespace.pid().to_string();
        install.run_under(&[
            "nsenter",
            "--target",
            &pid,
            "--user",
            "--mount",
            "--preserve-credentials",
        ]);
        install.set_env("WORKBOARD_DB", folder.join("board.db").to_str().unwrap());
        Self {
            _namespace: namespace,
            from_outside: format!("/proc/{pid}/root{}", folder.display()).into(),
            folder,
        }
    }

    fn fill(&self) {
        let mut ballast = File::options()
            .create(true)
            .append(true)
            .open(self.from_outside.join("ballast"))
            .unwrap();
        assert_eq!(
            io::copy(&mut io::repeat(0), &mut ballast).unwrap_err().kind(),
            ErrorKind::StorageFull
        );
    }

    fn make_room(&self) {
        fs::remove_file(self.from_outside.join("ballast")).unwrap();
    }

    fn names(&self) -> Vec<String> {
        let files = self.from_outside.read_dir().unwrap();
        let mut names: Vec<_> = files
            .map(|file| file.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }
}

/// A copy of the board outside the disk, found sound.
fn sound_copy(install: &Install) -> Connection {
    let copy = install.root().join("copy.db");
    install.ok(&["backup", copy.to_str().unwrap()]);
    let copy = read_only(&copy);
    assert_sound(&copy);
    copy
}

#[track_caller]
fn assert_says(message: &str, words: &str) {
    assert!(message.contains(words), "no {words:?} in: {message}");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs user namespaces"]
async fn a_full_disk_refuses_writes_answers_reads_and_everything_goes_on_once_there_is_room() {
    let mut team = Team::new().await;
    let disk = Disk::under(&mut team.install).await;
    team.install.add_agent("builder", "");
    let site = Site::start(team).await;
    let (install, rpc, ada) = (
        &site.gateway.install,
        site.gateway.rpc("write").await,
        site.discord.user("ada"),
    );
    let card = install.scripted(
        &[
            &install.gate("full"),
            "say It is finished",
            "complete Done.",
            "note report",
        ],
        &[],
    );
    rpc.ok("cards.start", json!({ "id": card })).await;
    install.recorded("prompt", &card).await;
    // This notice gets through only when there is no room to record that it has.
    site.discord
        .with(|world| world.faults.inject(Operation::Post, [Fault::Status(500); 3]));
    let told = site.make_news("Told").await;
    site.discord
        .until("a first try", |world| (world.count(Operation::Post) > 0).then_some(()))
        .await;

    disk.fill();
    assert_says(
        &rpc.call("cards.create", json!({ "title": "Refused" }))
            .await
            .unwrap_err()
            .message,
        "disk is full",
    );
    assert_says(
        &ada.slash("create", &[("title", "Refused")]).await.text(),
        "disk is full",
    );
    assert_says(&install.run(&["create", "Refused"]).failure(), "disk is full");
    assert_says(&ada.slash("list", &[]).await.text(), "Told");
    assert_eq!(install.cards().len(), 2);
    install.open_gate("full");
    assert_says(
        install.recorded("report", &card).await["out"].as_str().unwrap(),
        "disk is full",
    );
    site.gateway
        .server
        .printed("cannot use the board, and will keep trying")
        .await;
    site.discord.post_saying(id_of("general"), &told).await;
    site.discord.with(|world| world.nonces.clear());

    disk.make_room();
    assert_says(&install.reaches(&card, "review").await.to_string(), "It is finished");
    let next = install.scripted(&["complete Done."], &[]);
    rpc.ok("cards.start", json!({ "id": next })).await;
    site.discord.post_saying(id_of("general"), &next[..8]).await;
    let copy = sound_copy(install);
    assert_eq!(
        texts(&copy, "SELECT title FROM cards"),
        ["Scripted", "Told", "Scripted"]
    );
    assert_eq!(site.assert_told_once(&copy), 3);
}

#[tokio::test]
#[ignore = "needs user namespaces"]
async fn a_crash_on_a_full_disk_loses_nothing_and_what_cannot_start_says_why() {
    let mut install = Install::new();
    let disk = Disk::under(&mut install).await;
    let mut gateway = Gateway::on(install).await;
    gateway
        .rpc("write")
        .await
        .create(json!({ "title": "Only in the log" }))
        .await;
    disk.fill();
    gateway.server.kill().await;

    let (install, before) = (&gateway.install, disk.names());
    let copy = disk.folder.join("copy.db");
    for command in [
        &["serve"][..],
        &["create", "Refused"],
        &["backup", copy.to_str().unwrap()],
    ] {
        disk.fill();
        let said = install.run(command).failure();
        assert!(
            said.contains("full") || said.contains("No space left"),
            "{command:?}: {said}"
        );
    }
    assert!(
        disk.names().iter().all(|name| before.contains(name)),
        "left behind: {:?}",
        disk.names()
    );

    disk.make_room();
    gateway.restart().await;
    gateway.install.create("After", &[]);
    assert_eq!(
        texts(&sound_copy(&gateway.install), "SELECT title FROM cards"),
        ["Only in the log", "After"]
    );
}

#[tokio::test]
#[ignore = "needs user namespaces"]
async fn a_board_that_was_closed_before_the_disk_filled_says_so() {
    let mut install = Install::new();
    let disk = Disk::under(&mut install).await;
    disk.fill();
    assert_says(&install.run(&["create", "Refused"]).failure(), "full");
    disk.make_room();
    install.create("First", &[]);
    disk.fill();
    assert_says(&install.run(&["create", "Refused"]).failure(), "full");
    disk.make_room();
    assert_eq!(texts(&sound_copy(&install), "SELECT title FROM cards"), ["First"]);
}

/// An installation with one card in a folder of its own, whose processes obey file modes even if the tests are root's.
fn unprivileged() -> (Install, PathBuf) {
    let mut install = Install::new();
    let file = install.root().join("data/board.db");
    install.run_under(&["unshare", "--map-user=1000", "--map-group=1000"]);
    install.set_env("WORKBOARD_DB", file.to_str().unwrap());
    install.create("First", &[]);
    (install, file)
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

#[test]
#[ignore = "needs user namespaces"]
fn a_read_only_folder_or_file_is_named_and_works_again_once_it_is_writable() {
    let (install, file) = unprivileged();
    install.configure("[gateway]\nlisten = '127.0.0.1:0'");
    for (path, closed, open) in [(file.parent().unwrap(), 0o500, 0o700), (&file, 0o400, 0o600)] {
        let before = fs::read(&file).unwrap();
        set_mode(path, closed);
        for command in [&["create", "Refused"][..], &["serve"]] {
            let refusal = install.run(command).failure();
            assert!(
                refusal.contains("writable") && refusal.contains("board.db"),
                "{command:?}: {refusal}"
            );
        }
        set_mode(path, open);
        assert!(fs::read(&file).unwrap() == before, "the file has changed");
        install.create("After", &[]);
    }
    assert_eq!(
        texts(&sound_copy(&install), "SELECT title FROM cards"),
        ["First", "After", "After"]
    );
}

#[tokio::test]
#[ignore = "needs user namespaces"]
async fn a_folder_that_turns_read_only_under_a_server_costs_only_new_workspaces() {
    let (install, file) = unprivileged();
    install.add_agent("builder", "");
    let (gateway, folder) = (Gateway::on(install).await, file.parent().unwrap());
    let (install, rpc) = (&gateway.install, gateway.rpc("write").await);
    set_mode(folder, 0o500);
    let card = rpc.create(json!({ "title": "Work", "status": "ready" })).await;
    let refusal = rpc.call("cards.start", json!({ "id": card })).await;
    set_mode(folder, 0o700);
    assert_says(&refusal.unwrap_err().message, "Permission denied");

    install.chat(&["resume", &format!("retry {card}")]);
    install.reaches(&card, "done").await;
}
