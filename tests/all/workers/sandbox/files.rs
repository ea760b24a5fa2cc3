//! The files in a sandbox.

use std::os::unix::fs::symlink;

use super::*;

#[test]
#[ignore = "needs bubblewrap"]
fn a_worker_sees_neither_our_files_nor_our_process() {
    // Everything here is inside a folder that the worker may read, so only being ours hides it.
    let (around, mut wb) = (decoy_folder(), isolated(""));
    let [data, config] = ["data", "config"].map(|name| around.path().join(name));
    wb.configure(&format!("readable = [{}]", json!(around.path())));
    [&data, &config]
        .iter()
        .for_each(|folder| fs::create_dir(folder).unwrap());
    fs::copy(wb.config(), config.join("config.toml")).unwrap();
    fs::write(config.join("secrets.env"), "DISCORD_TOKEN=in-a-file").unwrap();
    wb.set_env("WORKBOARD_CONFIG", config.join("config.toml").to_str().unwrap());
    wb.set_env("WORKBOARD_DB", data.join("board.db").to_str().unwrap());
    wb.set_env("ANOTHER_SECRET", "in-our-environment");
    output_of(&wb, "echo an earlier card > its-file");

    assert_eq!(
        output_of(
            &wb,
            &format!(
                "cd {} && find . -type f -size +0 ! -path '*/.git/*'",
                around.path().display()
            )
        ),
        "./file"
    );
    assert_eq!(output_of(&wb, "cat /proc/*/environ | grep -ac ANOTHER_SECRET"), "0");
    assert_eq!(output_of(&wb, "cat /proc/*/comm | grep -c workboard"), "0");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_worker_writes_only_in_its_workspace_and_where_the_config_says() {
    let (other, cache, secret) = (decoy_folder(), decoy_folder(), decoy_folder());
    let [other, cache, secret] = [other.path(), cache.path(), secret.path()].map(|path| path.to_str().unwrap());
    let wb = isolated(&format!(
        "readable = ['{other}', '{}']\nwritable = ['{cache}']\nhidden = ['{secret}']",
        env!("CARGO_TARGET_TMPDIR")
    ));

    let tries =
        format!("for place in . .git /tmp / /dev /etc /usr {other} {cache}; do touch $place/new && echo $place; done");
    assert_eq!(output_of(&wb, &tries), format!(".\n/tmp\n{cache}"));
    assert_eq!(
        output_of(&wb, "test -w /proc/sys/kernel/core_pattern || echo sealed"),
        "sealed"
    );
    assert_eq!(
        output_of(&wb, &format!("cat {other}/file {secret}/file /tmp/new")),
        "content"
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_worker_reads_its_repository_but_neither_changes_it_nor_sees_another_agents() {
    let around = decoy_folder();
    let [shop, payroll] = ["shop", "payroll"].map(|name| around.path().join(name));
    checkout(&shop, &[("README", "shop")]);
    checkout(&payroll, &[("README", "payroll")]);
    let wb = isolated(&format!(
        "workspace = {}\nreadable = [{}]",
        json!(shop),
        json!(around.path())
    ));
    wb.add_agent(
        "accountant",
        &format!("workspace = {}\nboards = ['payroll']", json!(payroll)),
    );

    assert_eq!(
        output_of(&wb, &format!("cat README {}/README", payroll.display())),
        "shop"
    );
    assert_eq!(output_of(&wb, "git log --format=%s"), "Start");
    assert_eq!(
        output_of(&wb, "git config core.editor x || echo x > .git || echo refused"),
        "refused"
    );
}

#[test]
fn an_agent_that_cannot_be_isolated_is_held_with_the_fix() {
    let mut wb = isolated("");
    wb.set_env("PATH", "/nonexistent");
    assert_holds(wb.chat(&["create Anything --run"]), "isolation = \"none\"");

    let beside_the_database = isolated("workspace = '.'");
    assert_holds(
        beside_the_database.chat(&["create Anything --run"]),
        "holds the database or the config",
    );
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_worker_in_a_plain_folder_cannot_turn_it_into_another_teams_checkout() {
    let wb = isolated("workspace = 'notes'");
    checkout(&wb.root().join("payroll"), &[("salaries", "secret")]);
    fs::create_dir(wb.root().join("notes")).unwrap();
    output_of(
        &wb,
        "echo kept > note; rmdir .git; echo 'gitdir: ../payroll/.git' > .git",
    );
    assert_eq!(output_of(&wb, "cat note salaries"), "kept");
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_operators_home_is_out_of_sight_but_for_its_toolchains_and_what_is_listed() {
    let (home, mut wb) = (decoy_folder(), isolated("readable = ['~/notes/plan']"));
    let home = home.path();
    wb.set_env("HOME", home.to_str().unwrap());
    let node = ".nvm/versions/node/v24";
    for secret in [
        ".bashrc",
        ".cargo/credentials.toml",
        ".local/share/keys",
        "src/app/.env",
        &format!("{node}/etc/npmrc"),
    ] {
        put(&home.join(secret), "DECOY");
    }
    put(&home.join("notes/plan"), "listed ");
    for (program, needs) in [
        (format!("{node}/bin/node"), format!("{node}/lib/node")),
        (".pyenv/shims/python3".into(), ".pyenv/versions/python".into()),
        (".cargo/bin/rustup".into(), ".rustup/toolchains/rust".into()),
    ] {
        put(
            &home.join(program),
            &format!("#!/bin/sh\ncat {}", home.join(&needs).display()),
        );
        put(&home.join(&needs), &format!("{} ", needs.rsplit('/').next().unwrap()));
    }
    for program in [".local/bin/java", ".local/lib/x", "src/app/bin/rails", "src/app/lib/x"] {
        put(&home.join(program), "");
    }
    // As fnm does, through a link in a folder that the sandbox does not have.
    let shell = decoy_folder();
    symlink(home.join(node), shell.path().join("current")).unwrap();
    let folders = [".pyenv/shims", ".cargo/bin", ".local/bin", "src/app/bin", ""].map(|folder| home.join(folder));
    let current = shell.path().join("current/bin");
    put_first_on_path(
        &mut wb,
        &folders
            .iter()
            .chain([&current])
            .map(|folder| &**folder)
            .collect::<Vec<_>>(),
    );

    let tries = format!(
        "node; python3; rustup; cat ~/notes/plan; grep -rl DECOY {}; whoami",
        home.display()
    );
    assert_eq!(output_of(&wb, &tries), "node python rust listed worker");
}

#[test]
#[ignore = "needs bubblewrap"]
fn each_card_has_a_home_of_its_own_that_lasts_over_its_attempts() {
    let wb = isolated("require_review = true");
    let count = "mkdir -p ~/.npm && echo x >> ~/.npm/cache && wc -l < ~/.npm/cache";
    let first = running(&wb, count);
    assert_eq!(printed(&run(&wb, &first)), "1");
    wb.chat(&[&format!("retry {first}")]);
    assert_eq!(printed(&wb.card(&first)), "2");
    assert_eq!(output_of(&wb, count), "1");
    assert!(!wb.root().join(".npm").exists());
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn a_finished_cards_home_is_removed() {
    let wb = isolated("");
    let id = running(
        &wb,
        "mkdir -p ~/go/pkg && touch ~/go/pkg/file && chmod -R a-w ~/go && echo made",
    );
    assert_eq!(printed(&run(&wb, &id)), "made");
    let _server = wb.serve().await;
    let home = wb.root().join("board.db.workspaces/homes").join(id);
    assert!(home.parent().unwrap().exists());
    eventually("the home is removed", || (!home.exists()).then_some(())).await;
}

#[test]
#[ignore = "needs bubblewrap"]
fn links_planted_in_the_home_or_a_writable_folder_open_nothing_for_the_next_attempt() {
    let (home, secret) = (decoy_folder(), decoy_folder());
    put(&home.path().join("cache/old"), "");
    put(&home.path().join(".config/tool"), "");
    let mut wb =
        isolated("writable = ['~/cache']\nreadable = ['~/cache/docs', '~/.config/tool']\nrequire_review = true");
    wb.set_env("HOME", home.path().to_str().unwrap());
    put_first_on_path(&mut wb, &[&home.path().join("cache")]);
    let path = secret.path().display();
    let id = running(
        &wb,
        &format!(
            "cat {path}/file; ln -s {path}/file ~/cache/node; rm -r ~/.config; ln -s {path} ~/.config; ln -s {path} ~/cache/docs; echo planted"
        ),
    );
    run(&wb, &id);
    assert!(home.path().join("cache/docs").is_symlink());
    wb.chat(&[&format!("retry {id}")]);
    let card = wb.card(&id);
    assert_eq!((printed(&card).as_str(), attempts(&card).len()), ("planted", 2));
    assert_eq!(fs::read_dir(secret.path()).unwrap().count(), 1);
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn git_works_without_its_config_whatever_the_host_does_meanwhile() {
    for kind in ["worktree", "dir"] {
        let (around, gate) = (decoy_folder(), decoy_folder());
        let shop = around.path().join("shop");
        checkout(&shop, &[("README", "shop")]);
        git(
            &shop,
            &["config", "remote.backup.url", "https://DECOY@git.invalid/shop"],
        );
        let wb = isolated(&format!(
            "workspace = {}\nwritable = [{}]",
            json!(shop),
            json!(gate.path())
        ));
        let look = format!(
            "run echo more >> README; git status --short; git log --format=%s main; git branch --show-current | cut -c1-4; \
             grep -rl DECOY {}/.git",
            shop.display()
        );
        let (began, go) = (gate.path().join("began"), gate.path().join("go"));
        let steps = [
            &format!("run touch {}", began.display()),
            &format!("wait {}", go.display()),
            &look,
            "complete $out",
        ];
        let id = wb.scripted(&steps, &[]);
        update(
            &wb,
            &id,
            workboard::auth::Scope::Write,
            json!({ "workspace": { "kind": kind, "path": shop } }),
        )
        .await;
        let _server = wb.serve().await;
        wb.ok(&["dispatch"]);
        eventually("the worker begins", || began.exists().then_some(())).await;
        git(&shop, &["config", "user.name", "DECOY"]);
        git(&shop, &["gc", "--quiet"]);
        fs::write(go, "").unwrap();
        let branch = if kind == "dir" { "main" } else { "work" };
        assert_eq!(
            printed(&wb.reaches(&id, "done").await),
            format!("M README\nStart\n{branch}")
        );
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_worker_sees_the_branches_and_tags_that_git_lists_and_no_other_refs() {
    let around = decoy_folder();
    let shop = around.path().join("shop");
    checkout(&shop, &[("README", "shop")]);
    let run = |command: &str| git(&shop, &Vec::from_iter(command.split(' ')));
    for command in [
        "branch packed",
        "branch moved/on",
        "tag -a v1 -m One",
        "update-ref refs/remotes/far/main main",
        "update-ref refs/stash main",
        "update-ref refs/headship main",
        "pack-refs --all",
        "commit -q --allow-empty -m Next",
        "branch -f moved/on main",
        "tag loose",
        "symbolic-ref refs/remotes/far/HEAD refs/remotes/far/main",
        "symbolic-ref refs/remotes/far/dangling refs/remotes/far/gone",
    ] {
        run(command);
    }
    fs::write(shop.join(".git/refs/heads/half.lock"), run("rev-parse main")).unwrap();
    let listed = run("for-each-ref refs/heads refs/tags refs/remotes");
    let wb = isolated(&format!("workspace = {}", json!(shop)));
    let seen = output_of(&wb, "git for-each-ref 2>&1 | grep -v $(git symbolic-ref HEAD)");
    assert_eq!(
        Vec::from_iter(seen.split_whitespace()),
        Vec::from_iter(listed.split_whitespace())
    );
}

#[tokio::test]
#[ignore = "needs bubblewrap"]
async fn what_the_operator_ignores_everywhere_is_ignored_inside() {
    for (kind, file, is_named) in [
        ("worktree", ".config/git/ignore", false),
        ("worktree", "my \"ignored\" files", true),
        ("dir", ".ignored", true),
    ] {
        let (around, home) = (decoy_folder(), decoy_folder());
        let shop = around.path().join("shop");
        checkout(&shop, &[("README", "shop")]);
        put(&home.path().join(file), "*.swp\n");
        if is_named {
            git(
                home.path(),
                &[
                    "config",
                    "--file",
                    ".gitconfig",
                    "core.excludesFile",
                    &format!("~/{file}"),
                ],
            );
        }
        let mut wb = isolated(&format!("workspace = {}", json!(shop)));
        wb.set_env("HOME", home.path().to_str().unwrap());
        let look = format!(
            "touch a.swp b.txt; git status --short; cat {}/file 2> /dev/null",
            home.path().display()
        );
        let id = running(&wb, &look);
        let workspace = json!({ "workspace": { "kind": kind, "path": shop } });
        update(&wb, &id, workboard::auth::Scope::Write, workspace).await;
        assert_eq!(printed(&run(&wb, &id)), "?? b.txt", "{kind}, {file}");
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_folders_that_are_made_for_a_sandbox_are_read_only() {
    let around = decoy_folder();
    let shop = around.path().join("shop");
    checkout(&shop, &[("README", "shop")]);
    let wb = isolated(&format!("workspace = {}", json!(shop)));
    let git = shop.join(".git").display().to_string();
    let places = format!("/etc/new /etc/passwd {git}/new {git}/config {git}/refs/new new");
    let write = format!("for place in {places}; do touch $place 2> /dev/null && echo $place; done; id -un");
    assert_eq!(output_of(&wb, &write), "new\nworker");
}
