//! The script, the stylesheet and the icon, compiled in. They hold nothing of any board, so anyone may fetch them.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::LazyLock;

use axum::extract::Path;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::IntoResponse;

use super::answer::Answer;
use super::paths::HOME;
use crate::model::Error;

macro_rules! script {
    ($name:literal) => {
        (
            $name,
            "text/javascript; charset=utf-8",
            include_str!(concat!("assets/", $name)),
        )
    };
}

const STYLE: &str = concat!(
    include_str!("assets/style/base.css"),
    include_str!("assets/style/bar.css"),
    include_str!("assets/style/board.css"),
    include_str!("assets/style/sheet.css"),
    include_str!("assets/style/review.css"),
    include_str!("assets/style/small.css"),
);

/// The name, type and text of each.
const ASSETS: &[(&str, &str, &str)] = &[
    ("icon.svg", "image/svg+xml", include_str!("assets/icon.svg")),
    ("style.css", "text/css; charset=utf-8", STYLE),
    script!("board.js"),
    script!("dom.js"),
    script!("drag.js"),
    script!("files.js"),
    script!("forms.js"),
    script!("keys.js"),
    script!("main.js"),
    script!("moves.js"),
    script!("server.js"),
    script!("sheet.js"),
    script!("sign-in.js"),
    script!("steady.js"),
    script!("toast.js"),
];

/// Part of each asset's address, so that a browser may keep them for good and still sees a new release.
static VERSION: LazyLock<u64> = LazyLock::new(|| {
    let mut hasher = DefaultHasher::new();
    ASSETS.hash(&mut hasher);
    hasher.finish()
});

pub(super) fn address(name: &str) -> String {
    format!("{HOME}/assets/{:x}/{name}", *VERSION)
}

pub(super) async fn serve(Path((_version, name)): Path<(String, String)>) -> Answer<impl IntoResponse> {
    let &(_, kind, text) = ASSETS
        .iter()
        .find(|asset| asset.0 == name)
        .ok_or_else(|| Error::not_found("File", name))?;
    Ok((
        [(CONTENT_TYPE, kind), (CACHE_CONTROL, "max-age=31536000, immutable")],
        text,
    ))
}
