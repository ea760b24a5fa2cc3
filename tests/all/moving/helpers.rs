use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;
use serde_json::{Value, json};
use workboard::model::{CardId, Result};
use workboard::transfer::{self, ImportOptions, Kind, Outcomes, Report, Skip};

use crate::support::scene::Scene;

pub fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/fixtures/openclaw")
        .join(name)
}

pub fn fixture_json(name: &str) -> Value {
    serde_json::from_slice(&fs::read(fixture(name)).unwrap()).unwrap()
}

/// The least that a card can be, with `fields` on top.
pub fn card(id: &str, fields: Value) -> Value {
    let mut card = json!({
        "id": id, "title": format!("Card {id}"), "status": "todo", "priority": "normal", "position": 1000,
        "createdAt": 1000, "updatedAt": 2000,
    });
    card.as_object_mut()
        .unwrap()
        .extend(fields.as_object().unwrap().clone());
    card
}

pub fn id(text: &str) -> CardId {
    text.parse().unwrap()
}

pub fn skipped(report: &Report, why: Skip) -> Vec<&str> {
    report
        .skipped
        .get(&why)
        .iter()
        .flat_map(|skipped| &skipped.items)
        .map(String::as_str)
        .collect()
}

/// Added, updated and already here.
pub fn brought(report: &Report, kind: Kind) -> [u64; 3] {
    let Outcomes {
        added,
        updated,
        already_here,
    } = report.brought.get(&kind).copied().unwrap_or_default();
    [added, updated, already_here]
}

pub fn files_in(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let files = folder.read_dir().unwrap().map(|file| file.unwrap().path());
    files.map(|file| (file.clone(), fs::read(file).unwrap())).collect()
}

/// Objects may have more keys than `expected`. Lists must match entry for entry.
#[track_caller]
pub fn assert_holds(actual: &Value, expected: &Value, at: &str) {
    match (actual, expected) {
        (Value::Object(_), Value::Object(fields)) => {
            for (key, value) in fields {
                assert_holds(&actual[key], value, &format!("{at}.{key}"));
            }
        }
        (Value::Array(items), Value::Array(wanted)) if items.len() == wanted.len() => {
            for (index, (item, value)) in items.iter().zip(wanted).enumerate() {
                assert_holds(item, value, &format!("{at}[{index}]"));
            }
        }
        _ => assert_eq!(actual, expected, "{at}"),
    }
}

impl Scene {
    pub fn import_with(&self, path: &Path, options: ImportOptions) -> Result<Report> {
        self.block_on(transfer::import(
            &self.store,
            &self.grant,
            path,
            options,
            ProgressBar::hidden(),
        ))
    }

    pub fn import(&self, path: &Path) -> Result<Report> {
        self.import_with(path, ImportOptions::default())
    }

    pub fn import_bytes(&self, bytes: impl AsRef<[u8]>, options: ImportOptions) -> Result<Report> {
        let file = self.store.path().with_file_name("source.json");
        fs::write(&file, bytes).unwrap();
        self.import_with(&file, options)
    }

    #[track_caller]
    pub fn import_json(&self, document: &Value) -> Report {
        self.import_bytes(document.to_string(), ImportOptions::default())
            .unwrap()
    }

    /// Without the time of the export.
    #[track_caller]
    pub fn export(&self) -> Value {
        let mut json = Vec::new();
        transfer::export(&self.store, &self.grant, &mut json, &ProgressBar::hidden()).unwrap();
        let mut document: Value = serde_json::from_slice(&json).unwrap();
        document.as_object_mut().unwrap().shift_remove("exportedAt").unwrap();
        document
    }

    pub fn is_paused(&self, board: &str) -> bool {
        self.read(|tx| tx.is_paused(&board.parse()?)).unwrap()
    }

    pub fn resume(&self, board: &'static str) {
        self.write(move |tx| tx.set_paused(&board.parse()?, false)).unwrap();
    }
}
