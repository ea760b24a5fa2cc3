//! The worktree that `serve` keeps ready for the next card.

use std::os::unix::fs::MetadataExt;

use super::*;
use crate::support::agent::no_workers;
use crate::support::process::Process;

const READY: &str = "a spare worktree is ready";
/// Leaves what it saw and where it ran, and counts its runs.
const SETUP: &str = "setup = 'mkdir deps && cat readme > deps/saw && pwd > deps/path && echo x >> ~/runs'";

impl Shop {
    fn setups(&self) -> usize {
        let runs = fs::read_to_string(self.wb.root().join("runs"));
        runs.unwrap_or_default().lines().count()
    }

    /// The worktrees that have no branch.
    fn spares(&self) -> Vec<PathBuf> {
        let listed = self.git(&["worktree", "list", "--porcelain"]);
        let detached = listed.split("\n\n").filter(|entry| entry.contains("\ndetached"));
        detached
            .map(|entry| entry.lines().next().unwrap()["worktree ".len()..].into())
            .collect()
    }

    /// A card that `serve` has taken to `status`.
    pub(super) async fn served(&self, script: &str, status: &str) -> String {
        let card = self.card(script);
        self.wb.ok(&["dispatch"]);
        self.wb.reaches(&card, status).await;
        no_workers(&self.wb).await;
        card
    }
}

pub(super) async fn spares_made(server: &Process, count: usize) {
    let made = || (server.output().matches(READY).count() >= count).then_some(());
    eventually("a spare is made", made).await;
}

#[tokio::test]
async fn a_card_works_in_the_spare_where_it_was_set_up_and_lands_and_leaves_only_the_next_spare() {
    let shop = Shop::new(&format!("{SETUP}\nland = 'merge'"));
    let server = shop.wb.serve().await;
    spares_made(&server, 1).await;
    let spare = shop.spares().remove(0);
    let script = "test $(cat deps/path) = $(pwd) && git branch --show-current; wc -l < ~/runs; touch new";
    let card = shop.served(script, "review").await;
    assert_eq!(shop.printed(&card), format!("{} 1", shop.branch(&card)));
    assert_eq!(shop.worktree(&card), spare);
    assert_eq!(files(&shop.path, &shop.branch(&card)), "new");

    shop.say("approve", &card);
    shop.wb.reaches(&card, "done").await;
    let landed = shop.git(&["rev-parse", "--short=7", "main"]);
    server.printed(&format!("{READY} at {landed}")).await;
    assert!(shop.spares()[0].join("new").exists() && shop.spares().len() == 1);

    drop(server);
    let folder = spare.parent().unwrap();
    // As a kill leaves them: a landing's checkout, and a spare of a repository that has since gone.
    let strays = [folder.join("landing-0"), folder.with_file_name("moved").join("tree-0")];
    for stray in &strays {
        fs::create_dir_all(stray).unwrap();
        fs::write(stray.with_extension("unfinished"), "").unwrap();
    }
    let server = shop.wb.serve().await;
    spares_made(&server, 1).await;
    assert!(!strays[1].exists());
    let name = shop.spares()[0].file_name().unwrap().to_owned();
    let is_left_over = |entry: &fs::DirEntry| {
        let found = entry.file_name();
        !found.as_encoded_bytes().starts_with(b".") && !found.as_encoded_bytes().starts_with(name.as_encoded_bytes())
    };
    eventually("all else is cleared away", || {
        (!folder.read_dir().unwrap().flatten().any(|it| is_left_over(&it))).then_some(())
    })
    .await;
    assert_eq!(shop.git(&["worktree", "list"]).lines().count(), 2);
}

#[tokio::test]
async fn a_stale_spare_is_set_up_again_and_one_that_somebody_has_changed_is_not_used() {
    let shop = Shop::new(&format!("{SETUP}\ncopy = ['.env']"));
    fs::write(shop.path.join(".env"), "old\n").unwrap();
    let (teammate, server) = (shop.publish(), shop.wb.serve().await);
    let changes: [(&dyn Fn(), &str); 5] = [
        (&|| drop(push(&teammate, &[("readme", "later\n")])), "later old"),
        (&|| fs::write(shop.path.join(".env"), "new\n").unwrap(), "later new"),
        (
            &|| fs::remove_file(shop.spares()[0].join("deps/saw")).unwrap(),
            "later new",
        ),
        (
            &|| drop(git(&shop.spares()[0], &["commit", "--allow-empty", "-m", "Mine"])),
            "later new",
        ),
        (&|| fs::remove_dir_all(&shop.spares()[0]).unwrap(), "later new"),
    ];
    for (round, (change, seen)) in changes.into_iter().enumerate() {
        spares_made(&server, round + 1).await;
        let spares = shop.spares();
        change();
        let card = shop.served("cat deps/saw .env", "done").await;
        assert_eq!(shop.printed(&card), seen);
        assert_eq!(
            (spares.len(), shop.worktree(&card) == spares[0]),
            (1, round < 2),
            "{round}"
        );
    }
}

/// Whatever `setup` did on the old commit, the card gets what a new checkout and `setup` would give.
#[tokio::test]
async fn nothing_of_an_earlier_setup_outlives_a_move_of_the_base() {
    for mess in [
        "echo more >> kept/file; touch kept/stray; mkdir -p deps/empty",
        "rm -r kept; ln -s /tmp kept",
        "rm kept/file; mkdir kept/file; touch kept/file/inner",
        "chmod +x kept/file; git init -q nested; echo \"* text eol=crlf\" > .gitattributes",
        "git init -q kept; mkfifo kept/pipe",
        "chmod 600 kept/file",
        "chmod a-w kept",
        "chmod a-w .",
        "git update-index --skip-worktree kept/file; echo more >> kept/file",
        "git sparse-checkout set other",
        "mkdir -p cache/module; touch cache/module/file; chmod -R a-w cache",
    ] {
        let shop = Shop::new(&format!("setup = 'if test -e old; then {mess}; fi'"));
        fs::create_dir(shop.path.join("kept")).unwrap();
        commit(&shop.path, &[("old", ""), ("kept/file", "one\n")]);
        let server = shop.wb.serve().await;
        spares_made(&server, 1).await;
        let spare = shop.spares().remove(0);
        shop.git(&["mv", "old", "new"]);
        commit(&shop.path, &[("readme", "two\n")]);
        let look = "find . -mindepth 1 ! -path ./.git ! -name .gitignore | sort; cat kept/file readme | wc -c; \
                    git status --short; git ls-files -v | grep -v ^H; \
                    mkdir ~/folder; touch ~/file; stat -c %a ~/folder ~/file . kept kept/file | sort -u | wc -l";
        let card = shop.served(look, "done").await;
        assert_eq!(shop.printed(&card), "./kept ./kept/file ./new ./readme 8 2", "{mess}");
        assert_eq!(shop.worktree(&card), spare);

        spares_made(&server, 2).await;
        let trees = spare
            .parent()
            .unwrap()
            .read_dir()
            .unwrap()
            .flatten()
            .map(|it| it.path());
        let mut trees: Vec<_> = trees
            .filter(|it| it.is_dir() && !it.is_symlink() && it.extension().is_none())
            .collect();
        trees.retain(|it| *it != spare && !it.ends_with(".empty"));
        assert_eq!(trees, shop.spares(), "{mess}");
    }
}

#[tokio::test]
async fn a_reset_rewrites_only_what_differs_unless_attributes_outside_the_commit_have_changed() {
    let shop = Shop::new("setup = 'mkdir deps'");
    // Files from the last instant of a checkout are written again, so make this one take a while.
    shop.git(&["config", "filter.slow.smudge", "sleep 0.05; cat"]);
    commit(
        &shop.path,
        &[("kept", "one\n"), (".gitattributes", "readme filter=slow")],
    );
    let server = shop.wb.serve().await;
    spares_made(&server, 1).await;
    let first = fs::File::open(shop.spares()[0].join(".gitignore")).unwrap();
    commit(&shop.path, &[("readme", "two\n")]);
    let card = shop.served("stat -c %i .gitignore", "done").await;
    assert_eq!(shop.printed(&card), first.metadata().unwrap().ino().to_string());

    spares_made(&server, 2).await;
    fs::write(shop.path.join(".git/info/attributes"), "kept text eol=crlf").unwrap();
    assert_eq!(shop.printed(&shop.served("wc -c < kept", "done").await), "5");
}

#[tokio::test]
async fn a_stop_in_the_middle_of_a_reset_leaves_nothing_of_the_old_setup() {
    let shop = Shop::new("setup = 'mkdir deps'");
    let waiting = shop.wb.root().join("waiting");
    let stall = format!("test -e {0} || {{ touch {0}; sleep 60; }}; cat", waiting.display());
    shop.git(&["config", "filter.slow.smudge", &stall]);
    commit(&shop.path, &[(".gitattributes", "later filter=slow")]);
    let server = shop.wb.serve().await;
    spares_made(&server, 1).await;
    let folder = shop.spares()[0].parent().unwrap().to_owned();
    commit(&shop.path, &[("later", "")]);
    let card = shop.card("true");
    shop.wb.ok(&["dispatch"]);
    eventually("the reset stalls", || waiting.exists().then_some(())).await;
    shop.say("stop", &card);
    spares_made(&server, 2).await;
    let trees = folder.read_dir().unwrap().flatten().map(|it| it.path());
    let set_up: Vec<_> = trees
        .filter(|it| it.join("deps").exists() || it.join("0").exists())
        .collect();
    assert_eq!(set_up, shop.spares());
}

#[tokio::test]
async fn a_spare_that_no_card_took_is_renewed_where_it_is() {
    let shop = Shop::new(&format!("{SETUP}\nland = 'merge'"));
    let server = shop.wb.serve().await;
    spares_made(&server, 1).await;
    let card = shop.served("echo landed > readme", "review").await;
    spares_made(&server, 2).await;
    let spares = shop.spares();
    shop.say("approve", &card);
    spares_made(&server, 3).await;
    assert_eq!(shop.spares(), spares);
    let next = shop
        .served("cat readme deps/saw; wc -l < ~/runs; touch new", "review")
        .await;
    assert_eq!(shop.printed(&next), "landed landed 3");
}

/// Git tells such an edit from the checkout only by reading the file.
#[tokio::test]
async fn an_edit_of_the_same_size_in_the_second_of_the_checkout_is_committed() {
    let shop = Shop::new("spare = false");
    let _server = shop.wb.serve().await;
    for _ in 0..2 {
        let card = shop.served("echo 'A ship' > readme; sleep 1.5", "done").await;
        assert_eq!(shop.git(&["show", &format!("{}:readme", shop.branch(&card))]), "A ship");
    }
}

#[tokio::test]
async fn with_no_setup_a_spare_follows_the_base_and_keeps_its_cards_work_over_a_restart_and_a_deleted_link() {
    let shop = Shop::new("land = 'merge'");
    commit(&shop.path, &[("gone", "")]);
    let server = shop.wb.serve().await;
    spares_made(&server, 1).await;
    let spare = shop.spares().remove(0);
    shop.git(&["rm", "-q", "gone"]);
    commit(&shop.path, &[("readme", "later\n")]);
    let card = shop
        .served(
            "cat readme; ls; git status --short; echo x >> work.log; touch new",
            "review",
        )
        .await;
    assert_eq!(
        (shop.printed(&card), shop.worktree(&card)),
        ("later readme".into(), spare.clone())
    );

    drop(server);
    let server = shop.wb.serve().await;
    spares_made(&server, 1).await;
    drop(server);
    fs::remove_file(spare.with_file_name(&card)).unwrap();
    shop.say("retry", &card);
    assert_eq!(fs::read_to_string(spare.join("work.log")).unwrap(), "x\nx\n");
}

#[tokio::test]
async fn a_card_that_took_a_spare_goes_on_after_its_repository_is_moved_or_our_folders_are_deleted() {
    for is_moved in [true, false] {
        let shop = Shop::new("land = 'merge'");
        let server = shop.wb.serve().await;
        spares_made(&server, 1).await;
        let card = shop.served("ls; touch new", "review").await;
        drop(server);
        if is_moved {
            fs::rename(&shop.path, shop.wb.root().join("moved")).unwrap();
            std::os::unix::fs::symlink("moved", &shop.path).unwrap();
        } else {
            fs::remove_dir_all(shop.wb.root().join("board.db.workspaces")).unwrap();
        }
        shop.say("retry", &card);
        assert_eq!(shop.printed(&card), "new readme");
    }
}

#[tokio::test]
async fn a_setup_that_fails_for_a_spare_holds_nothing_and_leaves_nothing() {
    let shop = Shop::new("setup = 'echo x >> ~/runs; test -e ~/mended'");
    let server = shop.wb.serve().await;
    server.printed("failed with exit code 1 in a spare worktree").await;
    assert_eq!((shop.spares(), shop.setups()), (vec![], 1));
    fs::write(shop.wb.root().join("mended"), "").unwrap();
    shop.served("ls", "done").await;
    spares_made(&server, 1).await;
    assert_eq!(shop.setups(), 3);
}

#[tokio::test]
async fn a_board_can_do_without() {
    let shop = Shop::new(&format!("{SETUP}\nspare = false\n[boards.other]\nworkspace = 'shop'"));
    let server = shop.wb.serve().await;
    spares_made(&server, 1).await;
    let (spares, card) = (shop.spares(), shop.served("ls", "done").await);
    assert!(spares.len() == 1 && shop.worktree(&card) != spares[0]);
    assert_eq!(shop.setups(), 1);
}

#[tokio::test]
async fn a_spare_is_written_afresh_if_the_base_has_changed_its_attributes() {
    let shop = Shop::new("");
    commit(&shop.path, &[(".gitattributes", "readme text eol=crlf\n")]);
    let server = shop.wb.serve().await;
    spares_made(&server, 1).await;
    commit(&shop.path, &[(".gitattributes", "")]);
    let card = shop.served("wc -c < readme", "done").await;
    assert_eq!(shop.printed(&card), "A shop\n".len().to_string());
}

#[tokio::test]
async fn a_setup_that_points_git_at_its_hooks_still_leaves_a_spare_to_use() {
    let shop = Shop::new("setup = 'git config core.hooksPath $PWD/hooks; echo x >> ~/runs'");
    let server = shop.wb.serve().await;
    spares_made(&server, 1).await;
    let card = shop.served("wc -l < ~/runs", "done").await;
    assert_eq!(shop.printed(&card), "1");
}
