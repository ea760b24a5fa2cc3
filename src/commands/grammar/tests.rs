use jiff::ZonedDateTime;
use jiff::tz::{TimeZone, offset};
use proptest::prelude::*;

use super::arguments::Arguments;
use super::message::{addressed, parse};
use super::time::parse_time;
use crate::commands::verbs::VERBS;
use crate::present::Reply;

/// The verb and its values in table order, or the refusal.
fn understood(typed: &str) -> String {
    match parse(typed) {
        Ok(arguments) => spelled(&arguments),
        Err(misuse) => Reply::from(misuse).to_string(),
    }
}

fn spelled(arguments: &Arguments) -> String {
    let given = arguments
        .spec
        .params
        .iter()
        .filter_map(|p| Some(format!(" {}=[{}]", p.name, arguments.get(p.name)?)));
    format!("{}{}", arguments.spec.name, given.collect::<String>())
}

#[track_caller]
fn reads_as(cases: &[(&str, &str)]) {
    for (typed, meaning) in cases {
        assert_eq!(understood(typed), *meaning, "for {typed:?}");
    }
}

#[test]
fn quotes_go_only_when_they_wrap_the_whole_value() {
    reads_as(&[
        ("create “Renew the TLS cert”", "create title=[Renew the TLS cert]"),
        ("create “Mixed quotes\" --run", "create title=[Mixed quotes] run=[true]"),
        ("create 'Don't cache'", "create title=[Don't cache]"),
        (
            "create \"Add a --verbose flag\" --labels 'a, b'",
            "create title=[Add a --verbose flag] labels=[a, b]",
        ),
        ("create \"Save\" and \"Load\"", "create title=[\"Save\" and \"Load\"]"),
        (
            "create Don't cache the user’s avatar",
            "create title=[Don't cache the user’s avatar]",
        ),
        ("create Support 27\" screens", "create title=[Support 27\" screens]"),
        ("create Clean C:\\temp", "create title=[Clean C:\\temp]"),
        (
            "create Speed up `git log --all` --run",
            "create title=[Speed up `git log --all`] run=[true]",
        ),
        ("edit 7f4a --notes \"\"", "edit card=[7f4a] notes=[]"),
    ]);
}

#[test]
fn a_dash_starts_an_option_only_before_its_name() {
    reads_as(&[
        (
            "create Checkout — retry 2–3 times —priority high",
            "create title=[Checkout — retry 2–3 times] priority=[high]",
        ),
        (
            "create Slow —really slow –run",
            "create title=[Slow —really slow] run=[true]",
        ),
        ("create Before -- after", "create title=[Before -- after]"),
        (
            "comment 7f4a --force, --text or --help",
            "comment card=[7f4a] text=[--force, --text or --help]",
        ),
        (
            "retry 7f4a —note Pass --release",
            "retry card=[7f4a] note=[Pass --release]",
        ),
    ]);
}

#[test]
fn untidy_input_reads_as_the_clean_form() {
    reads_as(&[
        ("List --Status=READY", "list status=[ready]"),
        ("/Workboard\u{a0}show #7F4A", "show card=[7F4A]"),
        ("\u{200f}show `7f4a`\u{200e}", "show card=[7f4a]"),
        ("create Fix\u{a0}login", "create title=[Fix login]"),
        ("/workboard", "list"),
        ("read 7f4a", "show card=[7f4a]"),
        (
            "list --include_archived yes --agent @codex",
            "list agent=[codex] include-archived=[true]",
        ),
        (
            "create --priority high --run Yes we can",
            "create title=[Yes we can] priority=[high] run=[true]",
        ),
        ("move card:7f4a status: review", "move card=[7f4a] status=[review]"),
        ("list search:log in status:todo", "list status=[todo] search=[log in]"),
        ("create Status: page is down", "create title=[Status: page is down]"),
        ("move 7f4a to Review.", "move card=[7f4a] status=[review]"),
        ("create --help", "help verb=[create]"),
    ]);
}

#[test]
fn lines_below_the_first_are_kept_as_typed() {
    reads_as(&[
        (
            "create Fix login\r\nRun it with --run\r\n  indented",
            "create title=[Fix login] notes=[Run it with --run\n  indented]",
        ),
        (
            "create Fix login --notes One\n\nTwo",
            "create title=[Fix login] notes=[One\n\nTwo]",
        ),
        (
            "create Fix login\n--priority high\nWhy",
            "create title=[Fix login] notes=[Why] priority=[high]",
        ),
        (
            "create Fix --notes \"One\nTwo\" --run",
            "create title=[Fix] notes=[One\nTwo] run=[true]",
        ),
        ("edit 7f4a --notes\nOne\nTwo", "edit card=[7f4a] notes=[One\nTwo]"),
        ("comment 7f4a One\nTwo", "comment card=[7f4a] text=[One\nTwo]"),
        ("retry 7f4a\nOne", "retry card=[7f4a] note=[One]"),
    ]);
}

#[test]
fn a_mistake_is_answered_with_the_nearest_right_word() {
    let typed = [
        "lsit",
        "frobnicate",
        "list --status redy",
        "show 7f4a diff",
        "edit 7f4a urgent",
        "create X --priorty high",
        "create X —priorty high",
        "create Add a --verbose flag",
        "create",
        "create X --priority",
        "create X --run --run",
        "create X --priority high now",
        "move 7f4a",
        "dispatch --max-starts 0",
    ];
    insta::assert_snapshot!(
        typed
            .map(|typed| format!("» {typed}\n{}", understood(typed)))
            .join("\n")
    );
}

#[test]
fn only_the_whole_prefix_addresses_us() {
    assert!(addressed(" /Workboard list") && addressed("/workboard"));
    assert!(!addressed("/workboards list") && !addressed("see /workboard") && !addressed("/wörkboard"));
}

#[test]
fn every_example_in_the_table_parses_as_its_verb() {
    for spec in VERBS {
        assert_eq!(parse(spec.example).unwrap().spec.verb, spec.verb);
    }
}

#[test]
fn times_are_read_as_people_type_them() {
    let wednesday = ZonedDateTime::new("2030-01-02T13:30:00Z".parse().unwrap(), TimeZone::fixed(offset(1)));
    let cases = [
        ("in 2h", "2030-01-02T15:30:00Z"),
        ("In an hour", "2030-01-02T14:30:00Z"),
        ("1 day 30 minutes", "2030-01-03T14:00:00Z"),
        ("tomorrow", "2030-01-02T23:00:00Z"),
        ("Tomorrow at 9 AM", "2030-01-03T08:00:00Z"),
        ("12:30am tomorrow", "2030-01-02T23:30:00Z"),
        ("17:00", "2030-01-02T16:00:00Z"),
        ("noon", "2030-01-03T11:00:00Z"),
        ("fri 14:00", "2030-01-04T13:00:00Z"),
        ("next Wednesday 9pm", "2030-01-09T20:00:00Z"),
        ("Jan 1st", "2030-12-31T23:00:00Z"),
        ("5 march 2031, 08:15", "2031-03-05T07:15:00Z"),
        ("2030-01-31 09:00", "2030-01-31T08:00:00Z"),
        ("2030-01-31T09:00:30", "2030-01-31T08:00:30Z"),
        ("2030-01-31 09:00 UTC", "2030-01-31T09:00:00Z"),
        ("2030-01-31T09:00:00-05:00", "2030-01-31T14:00:00Z"),
        ("<t:1893456000:F>", "2030-01-01T00:00:00Z"),
    ];
    for (typed, instant) in cases {
        assert_eq!(parse_time(typed, &wednesday), instant.parse().ok(), "for {typed:?}");
    }
    for unclear in [
        "",
        "soon",
        "9",
        "1/2/30",
        "25:00",
        "13pm",
        "feb 30",
        "tomorrow 9am Nowhere",
        "in 99999999 days",
    ] {
        assert_eq!(parse_time(unclear, &wednesday), None, "for {unclear:?}");
    }
}

/// Messages built from the pieces that the grammar gives meaning to.
fn near_misses() -> impl Strategy<Value = String> {
    let piece = "( |\n|\u{a0}|--|—|=|:|\"|“|”|'|`|#|notes|status|run|card|ready|to|7f4a|in 2h|請|👩‍💻|\\PC)";
    (
        prop::sample::select(VERBS.iter().map(|spec| spec.name).collect::<Vec<_>>()),
        prop::collection::vec(piece, 0..14),
    )
        .prop_map(|(verb, pieces)| format!("{verb} {}", pieces.concat()))
}

proptest! {
    #![proptest_config(crate::fuzz::cases(256))]

    #[test]
    fn any_message_is_understood_or_refused_briefly(typed in prop_oneof![near_misses(), ".{0,200}"]) {
        match parse(&typed) {
            Ok(arguments) => {
                let mut required = arguments.spec.params.iter().filter(|param| param.required);
                prop_assert!(required.all(|param| !arguments.required(param.name).is_empty()));
            }
            Err(misuse) => prop_assert!(Reply::from(misuse).to_string().chars().count() < 400),
        }
    }

    #[test]
    fn typed_and_native_forms_agree(
        title in "[\\p{L}\\p{N}][\\p{L}\\p{N}\\p{So}'\"\\\\]{0,12}( [\\p{L}\\p{N}'\"]{1,8}| —| --){0,4}",
        dash in "--|—|–",
        joint in " |=|\u{a0}",
        name in "(?i-u)priority",
        options_first: bool,
    ) {
        let option = format!("{dash}{name}{joint}high");
        let typed = if options_first { format!("create {option} {title}") } else { format!("create {title} {option}") };
        let native = Arguments::from_options("create", &[("title", &title), ("priority", "high")]).unwrap();
        prop_assert_eq!(native.get("title"), Some(title.as_str()));
        prop_assert_eq!(understood(&typed), spelled(&native));
    }

    #[test]
    fn quoting_protects_any_text_without_quotes(title in "[a-z][a-z =:—`-]{0,30}") {
        prop_assert_eq!(understood(&format!("create “{title}” --run")), format!("create title=[{title}] run=[true]"));
    }

    #[test]
    fn no_time_panics(typed in "(in |next |jan |fri|-|:|/| |am|h|<t:|>|[0-9]{1,12}|\\PC){0,6}") {
        let now = ZonedDateTime::new("2030-01-02T13:30:00Z".parse().unwrap(), TimeZone::UTC);
        prop_assert_eq!(parse_time(&typed, &now), parse_time(&format!(" {typed} "), &now));
    }
}
