//! Seeded damage to real sources. An import either refuses and changes nothing, or leaves a sound board that
//! round-trips.

use std::fs;

use fastrand::Rng;
use serde_json::{Value, json};
use workboard::model::Error;
use workboard::transfer::ImportOptions;

use super::helpers::fixture;
use super::round_trip::busy_board;
use crate::fuzz::{rounds, seeds};
use crate::support::scene::Scene;

const ROUNDS: u64 = 12;

/// Whether it was imported.
fn check(source: &[u8], seed: u64) -> bool {
    let scene = Scene::default();
    let empty = scene.export();
    let options = ImportOptions {
        skip_invalid: !seed.is_multiple_of(4),
        ..ImportOptions::default()
    };
    match scene.import_bytes(source, options) {
        Err(Error::Invalid(_)) => {
            assert_eq!(scene.export(), empty, "seed {seed}");
            return false;
        }
        outcome => drop(outcome.unwrap_or_else(|error| panic!("seed {seed}: {error:?}"))),
    }
    let first = scene.export();
    assert_eq!(scene.read(|tx| tx.damage()).unwrap(), [""; 0], "seed {seed}");
    scene.import_bytes(source, options).unwrap();
    super::helpers::assert_holds(&scene.export(), &first, &format!("seed {seed}, repeated"));

    let second = Scene::default();
    second.import_json(&first);
    super::helpers::assert_holds(&second.export(), &first, &format!("seed {seed}, round trip"));
    scene.pass();
    true
}

fn assert_many_imported(source: &str, imported: u64) {
    println!("{source}: {imported} of {} were imported", rounds(ROUNDS));
    assert!(
        imported * 12 >= rounds(ROUNDS),
        "{source} was too damaged to test more than its refusal"
    );
}

fn pointers(value: &Value, at: String, all: &mut Vec<String>) {
    match value {
        Value::Array(items) => items
            .iter()
            .enumerate()
            .take(40)
            .for_each(|(index, item)| pointers(item, format!("{at}/{index}"), all)),
        Value::Object(fields) => fields
            .iter()
            .for_each(|(key, field)| pointers(field, format!("{at}/{key}"), all)),
        _ => {}
    }
    // Damage to the top would only ever test that it is refused.
    all.extend((at.matches('/').count() > 1).then_some(at));
}

#[test]
fn an_export_with_odd_values() {
    let export = busy_board().export();
    let mut places = Vec::new();
    pointers(&export, String::new(), &mut places);
    let odd = json!([
        null,
        true,
        -1,
        0.5,
        1e300,
        i64::MAX,
        u64::MAX,
        "",
        " ",
        "\0",
        "7",
        "parent",
        "界".repeat(5000),
        [],
        [[]],
        {}
    ]);
    let mut imported = 0;
    for seed in seeds(ROUNDS) {
        let (mut random, mut damaged) = (Rng::with_seed(seed), export.clone());
        for _ in 0..random.usize(1..200) {
            let other = export.pointer(random.choice(&places).unwrap()).unwrap();
            let value = if random.bool() {
                other
            } else {
                random.choice(odd.as_array().unwrap()).unwrap()
            };
            if let Some(place) = damaged.pointer_mut(random.choice(&places).unwrap()) {
                *place = value.clone();
            }
        }
        imported += u64::from(check(damaged.to_string().as_bytes(), seed));
    }
    assert_many_imported("our export", imported);
}

#[test]
fn files_with_damaged_bytes() {
    for name in ["workboard.sqlite", "legacy-all.sqlite", "cards.export.json"] {
        let whole = fs::read(fixture(name)).unwrap();
        let mut imported = 0;
        for seed in seeds(ROUNDS) {
            let (mut random, mut damaged) = (Rng::with_seed(seed), whole.clone());
            for _ in 0..random.usize(1..=whole.len() / 5000) {
                let byte = &mut damaged[random.usize(..whole.len())];
                // Half of the time the syntax is spared, so that the damage gets past the parser.
                *byte = match *byte {
                    _ if seed.is_multiple_of(2) => random.u8(..128),
                    b'0'..=b'9' => random.u8(b'1'..=b'9'),
                    b'a'..=b'z' => random.u8(b'a'..=b'z'),
                    other => other,
                };
            }
            imported += u64::from(check(&damaged, seed));
        }
        assert_many_imported(name, imported);
    }
}
