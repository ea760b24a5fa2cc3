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
use super::paths::HOME;
use super::sign_ins::SignIns;
use super::visitor::is_script;
use super::{actions, assets, boards, cards, editing, linked, live, sign_in, views};
use crate::gateway::Shared;

/// An edit carries the longest card twice, at up to twelve encoded bytes a character.
const LARGEST_FORM: usize = 256 * 1024;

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
    let page = Router::new()
        .route("/", get(boards::show))
        .route("/assets/{version}/{name}", get(assets::serve))
        .route("/sign-in", get(sign_in::with_link).post(sign_in::with_token))
        .route("/sign-out", post(sign_in::sign_out))
        .route("/links", post(sign_in::issue_link))
        .route("/changes", get(live::changes))
        .route("/columns/{status}", get(boards::more))
        .route("/new", get(editing::new_card).post(editing::create))
        .route("/dispatch", post(actions::dispatch))
        .route("/resume", post(actions::resume))
        .route("/sessions", get(linked::list).post(linked::capture))
        .route("/attachments/{id}", get(cards::download))
        .route("/cards/{id}", get(cards::show))
        .route("/cards/{id}/older/{list}", get(cards::older))
        .route("/cards/{id}/attempts/{attempt}", get(cards::transcript))
        .route("/cards/{id}/attempts/{attempt}/changes", get(cards::changes))
        .route("/cards/{id}/edit", get(editing::edit_card).post(editing::save))
        .route("/cards/{id}/move", post(actions::move_card))
        .route("/cards/{id}/archive", post(actions::archive))
        .route("/cards/{id}/delete", post(actions::delete))
        .route("/cards/{id}/comment", post(actions::comment))
        .route("/cards/{id}/start", post(actions::start))
        .route("/cards/{id}/retry", post(actions::retry))
        .route("/cards/{id}/reply", post(actions::reply))
        .route("/cards/{id}/approve", post(actions::approve))
        .route("/cards/{id}/stop", post(actions::stop))
        .route("/cards/{id}/session", get(linked::state).post(linked::open));
    Router::new()
        .nest(HOME, page)
        .route(&format!("{HOME}/"), get(Redirect::permanent(HOME)))
        .route_layer(from_fn(guard))
        .route_layer(DefaultBodyLimit::max(LARGEST_FORM))
        .route_layer(Extension(Arc::new(SignIns::default())))
}

async fn guard(request: Request, next: Next) -> Response {
    let wants_page = !is_script(request.headers());
    // The gateway has refused every origin but our own, other ports of this host included. A write must name one.
    let mut response = if request.method().is_safe() || request.headers().contains_key(ORIGIN) {
        next.run(request).await
    } else {
        Problem::new(StatusCode::FORBIDDEN, "That request did not come from this page.").into_response()
    };
    if wants_page && let Some(problem) = response.extensions_mut().remove::<Problem>() {
        response = (problem.status, html(views::problem_page(&problem))).into_response();
    }
    for (name, value) in HEADERS {
        response
            .headers_mut()
            .entry(name)
            .or_insert(HeaderValue::from_static(value));
    }
    response
}
