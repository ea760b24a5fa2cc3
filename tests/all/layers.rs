//! Imports point one way, between modules and between files, and what one module alone may do stays there.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use syn::{Item, UseTree, Visibility};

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
    &["health"],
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

/// A module's path from the crate's root.
type Module = Vec<String>;

#[derive(Default)]
struct Source {
    text: String,
    imports: Vec<Vec<String>>,
    reexports: Vec<Vec<String>>,
}

fn read_crate() -> BTreeMap<Module, Source> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut modules = BTreeMap::new();
    for file in sources(&root) {
        let path = file.strip_prefix(&root).unwrap().with_extension("");
        let module: Module = path
            .iter()
            .map(|part| part.to_str().unwrap().to_owned())
            .filter(|part| part != "mod")
            .collect();
        let mut source = Source {
            text: fs::read_to_string(&file).unwrap(),
            ..Source::default()
        };
        for item in syn::parse_file(&source.text).unwrap().items {
            if let Item::Use(import) = item {
                let paths = flatten(&import.tree);
                source.reexports.extend(
                    paths
                        .iter()
                        .filter(|_| !matches!(import.vis, Visibility::Inherited))
                        .cloned(),
                );
                source.imports.extend(paths);
            }
        }
        if !["lib", "main"].contains(&module[0].as_str()) {
            modules.insert(module, source);
        }
    }
    assert!(modules.len() > 100);
    modules
}

fn flatten(tree: &UseTree) -> Vec<Vec<String>> {
    match tree {
        UseTree::Path(path) => flatten(&path.tree)
            .into_iter()
            .map(|rest| [vec![path.ident.to_string()], rest].concat())
            .collect(),
        UseTree::Group(group) => group.items.iter().flat_map(flatten).collect(),
        UseTree::Name(syn::UseName { ident }) | UseTree::Rename(syn::UseRename { ident, .. }) => {
            vec![vec![ident.to_string()]]
        }
        UseTree::Glob(_) => vec![Vec::new()],
    }
}

/// The file that defines what `path` names in `from`. For another crate's path, that is `from` itself.
fn resolve(modules: &BTreeMap<Module, Source>, from: &Module, path: &[String]) -> Module {
    let mut at = from.clone();
    for part in path {
        let child = [&at[..], std::slice::from_ref(part)].concat();
        match part.as_str() {
            "crate" => at.clear(),
            "super" => drop(at.pop()),
            _ if modules.contains_key(&child) => at = child,
            _ => {
                let mut reexports = modules.get(&at).into_iter().flat_map(|source| &source.reexports);
                let onward = reexports.find(|onward| onward.len() > 1 && onward.last() == Some(part));
                return onward.map_or(at.clone(), |onward| resolve(modules, &at, onward));
            }
        }
    }
    at
}

fn imports() -> BTreeMap<Module, BTreeSet<Module>> {
    let modules = read_crate();
    let of = |(module, source): (&Module, &Source)| {
        let used = source.imports.iter().map(|path| resolve(&modules, module, path));
        (module.clone(), used.filter(|used| used != module).collect())
    };
    modules.iter().map(of).collect()
}

#[test]
fn modules_import_only_those_below_them() {
    let depth = |module: &Module| {
        let layer = LAYERS.iter().position(|layer| layer.contains(&module[0].as_str()));
        layer.unwrap_or_else(|| panic!("{module:?} is in no layer"))
    };
    for (module, used) in imports() {
        for used in used {
            assert!(
                used[0] == module[0] || depth(&used) > depth(&module),
                "{module:?} imports {used:?}"
            );
        }
    }
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let mut left = imports();
    loop {
        // A file is in no circle if it imports none of those left, or none of them imports it.
        let is_free = |(module, used): &(&Module, &BTreeSet<Module>)| {
            used.iter().all(|used| !left.contains_key(used)) || left.values().all(|others| !others.contains(*module))
        };
        let free: Vec<_> = left.iter().filter(is_free).map(|(module, _)| module.clone()).collect();
        if free.is_empty() {
            break;
        }
        left.retain(|module, _| !free.contains(module));
    }
    assert_eq!(left.keys().map(|module| module.join("/")).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn sql_status_changes_and_chat_wording_each_stay_in_their_modules() {
    let rules: [(&str, &[&str]); 4] = [
        ("rusqlite", &["store"]),
        // An import stores whole cards as they were elsewhere.
        ("update_card(", &["store", "board", "transfer"]),
        ("insert_card(", &["store", "board"]),
        (
            "/workboard ",
            &[
                "app", "cli", "web", "chat", "gateway", "commands", "transfer", "present",
            ],
        ),
    ];
    for (module, source) in read_crate() {
        for (text, allowed) in rules {
            assert!(
                allowed.contains(&module[0].as_str()) || !source.text.contains(text),
                "{module:?} has {text:?}"
            );
        }
    }
}
