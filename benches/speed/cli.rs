//! Whole processes, from the spawn to the exit.

use std::fs::File;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::bench::{Bench, memory};
use crate::report::{Sheet, rounds};
use crate::support::install::Install;

pub fn measure_commands(Bench { team, known }: &Bench, sheet: &mut Sheet) {
    let mut time = |case: &str, arguments: &[&str]| {
        let (mut command, began) = (team.install.command(arguments), Instant::now());
        assert!(command.stdout(Stdio::null()).status().unwrap().success(), "{case}");
        sheet.record_time(case, began.elapsed());
    };
    rounds(2).for_each(|round| time("show", &["show", known.finished(round)]));
    rounds(2).for_each(|_| time("create", &["create", "One more card"]));
    for round in rounds(2) {
        time(
            "move",
            &["move", known.finished(0), "--status", ["todo", "review"][round % 2]],
        );
    }
    rounds(2).for_each(|_| time("dispatch, with no server", &["dispatch"]));
    if known.is_read_whole() {
        rounds(2).for_each(|_| time("list, every card", &["list", "--board", "default"]));
    }
}

pub fn measure_moving(Bench { team, .. }: &Bench, sheet: &mut Sheet) {
    let (export, empty) = (team.install.root().join("export.json"), Install::new());
    watch(
        "export",
        team.install.command(&["export"]).stdout(File::create(&export).unwrap()),
        sheet,
    );
    sheet.record("the export's size, MB", export.metadata().unwrap().len() as f64 / 1e6);
    watch(
        "import",
        empty
            .command(&["import", export.to_str().unwrap()])
            .stdout(Stdio::null()),
        sheet,
    );
    watch(
        "backup",
        team.install.command(&["backup", "copy.db"]).stdout(Stdio::null()),
        sheet,
    );
}

/// Runs the command once, and records its time and its peak memory.
fn watch(case: &str, command: &mut Command, sheet: &mut Sheet) {
    let began = Instant::now();
    let (mut process, mut peak) = (command.spawn().unwrap(), 0.0);
    while process.try_wait().unwrap().is_none() {
        peak = memory(process.id(), "VmHWM").unwrap_or(peak);
        std::thread::sleep(Duration::from_millis(2));
    }
    assert!(process.wait().unwrap().success(), "{case}");
    sheet.record_time(case, began.elapsed());
    sheet.record(&format!("{case}, peak MB"), peak);
}
