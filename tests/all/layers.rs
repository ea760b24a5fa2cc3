//! Imports point one way, and SQL stays in the store.

use std::fs;
use std::path::{Path, PathBuf};

/// A module may use those in later rows. Within a row, `cli` may use the surfaces that it fronts.
const LAYERS: &[&[&str]] = &[
    &["app"],
    &["cli"],
    &["web"],
    &["chat", "gateway"],
    &["commands", "transfer"],
    &["present"],
    &["actions"],
    &["dispatch"],
    &["project"],
    &["sandbox"],
    &["board"],
    &["test_clock"],
    &["store"],
    &["auth"],
    &["protocol"],
    &["wire", "metrics"],
    &["retry"],
    &["model"],
    &["fuzz"],
];

fn sources(path: &Path) -> Vec<PathBuf> {
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| sources(&entry.unwrap().path())).collect(),
        Err(_) => path
            .extension()
            .is_some_and(|extension| extension == "rs")
            .then(|| path.to_owned())
            .into_iter()
            .collect(),
    }
}

fn depth(module: &str) -> usize {
    LAYERS
        .iter()
        .position(|layer| layer.contains(&module))
        .unwrap_or_else(|| panic!("`{module}` is in no layer"))
}

#[test]
fn imports_point_down() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = sources(&root);
    assert!(files.len() > 50);
    for file in files {
        let top = file.strip_prefix(&root).unwrap().iter().next().unwrap();
        let own = top.to_str().unwrap().trim_end_matches(".rs");
        if ["lib", "main"].contains(&own) {
            continue;
        }
        let text = fs::read_to_string(&file).unwrap();
        let code = text
            .lines()
            .filter(|line| !line.trim_start().starts_with("//"))
            .collect::<Vec<_>>()
            .join("\n");
        assert!(
            own == "store" || !code.contains("rusqlite"),
            "{} uses SQLite",
            file.display()
        );
        for path in code.split("crate::").skip(1) {
            let grouped = path.strip_prefix('{').and_then(|group| group.split('}').next());
            for path in grouped.map_or(vec![path], |group| group.split(',').map(str::trim).collect()) {
                let used = path
                    .split(|letter: char| !letter.is_alphanumeric() && letter != '_')
                    .next()
                    .unwrap();
                assert!(
                    used == own || depth(used) > depth(own),
                    "{} uses `{used}`",
                    file.display()
                );
            }
        }
    }
}
