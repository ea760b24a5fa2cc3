//! Keeps the generated part of a page under `docs/` in step with the code that it describes.

use std::fs;
use std::path::Path;

const MARKER: &str = "<!-- Generated from here on. `UPDATE_DOCS=1 cargo test` rewrites it. -->\n";

/// Fails unless `page` ends with the marker and then `generated`. With `UPDATE_DOCS` set, makes it so.
#[track_caller]
pub fn assert_current(page: &str, generated: &str) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs").join(page);
    let stored = fs::read_to_string(&path).unwrap();
    let written_by_hand = stored.split(MARKER).next().unwrap();
    let current = format!("{written_by_hand}{MARKER}\n{}\n", generated.trim());
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(path, current).unwrap();
    } else {
        assert!(
            stored == current,
            "docs/{page} is stale: run `UPDATE_DOCS=1 cargo test`"
        );
    }
}
