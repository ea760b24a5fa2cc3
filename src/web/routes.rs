//! The page's routes, and the guards around all of them.

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, Request};
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, ORIGIN, REFERRER_POLICY, X_CONTENT_TYPE_OPTIONS};
use axum::http::{HeaderName, HeaderValue, StatusCode};
use axum::middleware::{Next, from_fn};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Extension, Router};

use super::answer::{Problem, html};
use super::once::LARGEST_FORM;
use super::paths::HOME;
use super::sign_ins::SignIns;
use super::visitor::KEY_HEADER;
use super::{actions, agents, assets, boards, cards, editing, files, linked, live, once, sign_in, views};
use crate::gateway::Shared;

/// On every response that does not set its own.
const HEADERS: [(HeaderName, &str); 6] = [
    (
        CONTENT_SECURITY_POLICY,
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
         form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    (X_CONTENT_TYPE_OPTIONS, "nosniff"),
    // Under `no-referrer`, a browser would send our own forms with `Origin: null`.
    (REFERRER_POLICY, "same-origin"),
    (CACHE_CONTROL, "no-store"),
    (HeaderName::from_static("cross-origin-opener-policy"), "same-origin"),
    (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
];

pub(crate) fn router() -> Router<Arc<Shared>> {
    let board = Router::new()
        .route("/", get(boards::show))
        .route("/changes", get(live::changes))
        .route("/columns/{status}", get(boards::more))
        .route("/new", get(editing::new_card).post(editing::create))
        .route("/dispatch", post(actions::dispatch))
        .route("/resume", post(actions::resume))
        .route("/agents", get(agents::show))
        .route("/requests/{id}", post(agents::decide))
        .route("/allowances/{id}/withdraw", post(agents::withdraw))
        .route("/sessions", get(linked::list).post(linked::capture))
        .route("/attachments/{id}", get(files::download))
        .route("/cards/{id}", get(cards::show))
        .route("/cards/{id}/older/{list}", get(cards::older))
        .route("/cards/{id}/attempts/{attempt}", get(cards::transcript))
        .route("/cards/{id}/attempts/{attempt}/changes", get(cards::changes))
        .route("/cards/{id}/edit", get(editing::edit_card).post(editing::save))
        .route("/cards/{id}/move", post(actions::move_card))
        .route("/cards/{id}/archive", post(actions::archive))
        .route("/cards/{id}/unlink", post(actions::unlink))
        .route("/cards/{id}/delete", post(actions::delete))
        .route("/cards/{id}/comment", post(actions::comment))
        .route("/cards/{id}/start", post(actions::start))
        .route("/cards/{id}/retry", post(actions::retry))
        .route("/cards/{id}/reply", post(actions::reply))
        .route("/cards/{id}/approve", post(actions::approve))
        .route("/cards/{id}/stop", post(actions::stop))
        .route("/cards/{id}/session", get(linked::state).post(linked::open))
        .route_layer(from_fn(once::carry_out));
    let page = board
        // An upload changes no card, and one that no form names is dropped.
        .route("/uploads", post(files::upload))
        .route("/sign-in", post(sign_in::sign_in))
        .route("/sign-out", post(sign_in::sign_out))
        .route("/links", post(sign_in::issue_link))
        .route_layer(from_fn(empty_page))
        .route("/assets/{version}/{name}", get(assets::serve));
    Router::new()
        .nest(HOME, page)
        .route(&format!("{HOME}/"), get(Redirect::permanent(HOME)))
        .route_layer(from_fn(guard))
        .route_layer(DefaultBodyLimit::max(LARGEST_FORM))
        .route_layer(Extension(Arc::new(SignIns::default())))
        .route_layer(Extension(files::Uploads::default()))
        .route_layer(Extension(once::Answers::default()))
}

/// What a browser gets when it opens any address. The script then asks for the same address, with its key.
async fn empty_page(request: Request, next: Next) -> Response {
    if request.method().is_safe() && !request.headers().contains_key(KEY_HEADER) {
        return html(views::page()).into_response();
    }
    next.run(request).await
}

async fn guard(request: Request, next: Next) -> Response {
    // The gateway has refused every origin but our own, other ports of this host included. A write must name one.
    let mut response = if request.method().is_safe() || request.headers().contains_key(ORIGIN) {
        next.run(request).await
    } else {
        Problem::new(StatusCode::FORBIDDEN, "That request did not come from this page.").into_response()
    };
    for (name, value) in HEADERS {
        response
            .headers_mut()
            .entry(name)
            .or_insert(HeaderValue::from_static(value));
    }
    response
}
