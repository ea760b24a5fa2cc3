//! The config file, logging, and starting and stopping `serve`.

use std::fs;

use workboard::app::Config;

use crate::support::install::Install;

const EXAMPLE: &str = include_str!("../../config.example.toml");

fn load(text: &str) -> Config {
    let install = Install::new();
    fs::write(install.config(), text).unwrap();
    let mut config = Config::load(Some(&install.config()), None).unwrap();
    config.file = None;
    config
}

#[test]
fn the_example_shows_the_defaults() {
    assert_eq!(format!("{:?}", load(EXAMPLE)), format!("{:?}", Config::default()));
}

fn example_switched_on() -> Vec<&'static str> {
    let switched_on = |line: &'static str| {
        line.strip_prefix('#')
            .filter(|rest| !rest.starts_with(' '))
            .unwrap_or(line)
    };
    EXAMPLE.lines().map(switched_on).collect()
}

#[test]
fn the_example_loads_with_every_setting_switched_on() {
    let config = load(&example_switched_on().join("\n"));
    assert_eq!(
        (config.agents.len(), config.channels.len(), config.auth.tokens.len()),
        (3, 1, 1)
    );
}

#[test]
fn a_file_as_people_save_it_reads_like_a_clean_one() {
    let clean = "[auth]\nowners = [\"discord:111\"]\n[[auth.grants]]\nto = \"discord:role:2\"\nscopes = [\"operator.write\"]\n\
                 [[channels]]\nid = \"discord:1234567890123456789\"\nboard = \"shop\"\n";
    let saved = "\u{feff}[auth]\r\nowners = [111]\r\n[[auth.grants]]\r\nto = \"Discord:Role:2\"\r\nscopes = [\"Operator.Write\"]\r\n\
                 [[channels]]\r\nid = 1234567890123456789\r\nboard = \"Shop\"";
    assert_eq!(format!("{:?}", load(saved)), format!("{:?}", load(clean)));
}

#[test]
fn an_error_names_the_file_the_line_and_the_key() {
    let mistakes = [
        (
            "[limits]\ncommands_per_minit = 5",
            "line 4, key limits.commands_per_minit: unknown field",
        ),
        (
            "[Limits]",
            "line 3, key Limits: unknown field `Limits`, expected one of",
        ),
        (
            "[limits]\n\ncommands_per_minute = 0",
            "line 5, key limits.commands_per_minute: ",
        ),
        (
            "[[auth.grants]]\nto = 1\nscopes = [\"write\"]",
            "line 5, key auth.grants[0].scopes[0]: unknown scope \"write\"",
        ),
        (
            "[auth]\nowners = [\"ada\"]",
            "line 4, key auth.owners[0]: \"ada\" is not an id",
        ),
        ("[auth]\nowners = [“discord:1”]", "line 4: "),
        (
            "[dispatch]\ndefault_agent = \"nobody\"",
            "line 4: dispatch.default_agent",
        ),
        ("[agents.\"gpt.4\"]\nslots = 'a'", "line 4, key agents.gpt.4.slots"),
        (
            "[dispatch]\nmax_running = 0",
            "line 4, key dispatch.max_running: takes a whole number from 1 up",
        ),
        ("[[agents]]", "Head each one [agents.NAME]"),
        ("[boards]\nworkspace = 'shop'", "Head each one [boards.NAME]"),
        ("[channels]\nid = 1", "Head each one [[channels]]"),
        ("[agents.builder]\nslots = 2", "line 3: agents.builder.command"),
        (
            "[[channels]]\nid = 1\n[[channels]]\nid = 1",
            "line 6: channels[1].id: discord:1 is listed twice",
        ),
    ];
    for (toml, expected) in mistakes {
        let install = Install::new();
        install.configure(toml);
        let error = install.run(&["list"]).failure();
        assert!(error.contains("config.toml") && error.contains(expected), "{error}");
        assert!(!install.database().exists());
    }
}

#[test]
fn a_secret_pasted_into_the_file_is_not_repeated() {
    for toml in ["token = \"hunter2\"", "token = hunter2"] {
        let install = Install::new();
        install.configure(toml);
        assert!(!install.run(&["list"]).failure().contains("hunter2"));
    }
}

const PASTED: &str = "sk-Live-4f9Qx7Lm2Zt8Vb3Nc6Hd1Jk5Rw0Ys";

#[test]
fn a_secret_pasted_as_the_value_of_any_key_is_not_repeated() {
    let (lines, install, mut refused) = (example_switched_on(), Install::new(), 0);
    for (index, line) in lines.iter().enumerate() {
        let Some((key, _)) = line.split_once(" = ").filter(|_| !line.starts_with('#')) else {
            continue;
        };
        for value in [
            format!("'{PASTED}'"),
            format!("['{PASTED}']"),
            format!("['https://u:{PASTED}@x.test']"),
        ] {
            let (mut lines, file) = (lines.clone(), install.root().join("pasted.toml"));
            let line = format!("{key} = {value}");
            lines[index] = &line;
            fs::write(&file, lines.join("\n")).unwrap();
            if let Err(error) = Config::load(Some(&file), None) {
                assert!(!format!("{error:#}").to_lowercase().contains("4f9qx7lm"), "{error:#}");
                refused += 1;
            }
        }
    }
    assert!(refused > 100, "{refused}");
}

#[test]
fn a_secret_pasted_as_a_variables_name_is_not_repeated() {
    for toml in [
        format!("[agents.a]\ncommand = ['true']\nisolation = 'none'\nenv = ['{PASTED}']"),
        format!("[agents.a]\nruntime = 'openclaw'\nurl = 'ws://127.0.0.1:9'\ntoken_env = '{PASTED}'"),
        format!("[[auth.tokens]]\nname = 'ci'\nenv = '{PASTED}'\nscopes = ['operator.read']"),
    ] {
        let install = Install::new();
        install.configure(&toml);
        let said = install.run(&["doctor"]).stdout;
        assert!(
            said.contains("sk-L… (which looks like a secret") && !said.contains("4f9Q"),
            "{said}"
        );
    }
}

#[test]
fn the_flag_beats_the_variable_which_beats_the_file() {
    let mut install = Install::new();
    fs::create_dir(install.root().join("other")).unwrap();
    fs::write(install.root().join("other/config.toml"), "[store]\npath = \"file.db\"").unwrap();
    install.ok(&["create", "By file", "--config", "other/config.toml"]);
    install.set_env("WORKBOARD_DB", "variable.db");
    install.ok(&["create", "By variable"]);
    install.ok(&["--db", "flag.db", "create", "By flag"]);
    for (file, title) in [
        ("other/file.db", "By file"),
        ("variable.db", "By variable"),
        ("flag.db", "By flag"),
    ] {
        assert!(install.ok(&["list", "--db", file]).trim_end().ends_with(title));
    }
    assert!(
        install
            .run(&["list", "--config", "missing.toml"])
            .failure()
            .contains("missing.toml")
    );
}

#[test]
fn each_command_is_logged_once_without_what_was_typed() {
    let mut install = Install::new();
    install.set_env("RUST_LOG", "trace");
    let log = install
        .run_with_input(&["chat"], "create hunter2\nshow hunter2\nhunter2\n")
        .stderr;
    let commands: Vec<_> = log.lines().filter(|line| line.contains("outcome=")).collect();
    let expected = [
        "verb=create}: outcome=done",
        "verb=show}: outcome=not_found",
        "verb=unknown}: outcome=invalid",
    ];
    assert_eq!(commands.len(), expected.len(), "{log}");
    for (line, expected) in commands.iter().zip(expected) {
        assert!(
            line.contains(&format!("command{{sender=local {expected} elapsed=")),
            "{line}"
        );
    }
    assert!(!log.contains("hunter2"));
}

#[tokio::test]
async fn serve_stops_cleanly_on_sigterm_and_only_one_runs_at_a_time() {
    let install = Install::new();
    let mut first = install.serve().await;
    assert!(
        install
            .run(&["serve"])
            .failure()
            .contains(&format!("pid {}", first.pid()))
    );
    assert_eq!(first.terminate().await, Some(0));
    assert_eq!(install.serve().await.terminate().await, Some(0));
}
