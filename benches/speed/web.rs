//! The page's requests, from sending one to the last byte of its answer.

use reqwest::header::ORIGIN;
use reqwest::redirect::Policy;

use crate::bench::Bench;
use crate::report::{Sheet, rounds};
use crate::seed::COMMON_WORD;
use crate::support::gateway::{Gateway, secret};

pub async fn measure(Bench { team, known }: Bench, sheet: &mut Sheet) {
    let gateway = Gateway::on(team.install).await;
    let http = reqwest::Client::builder()
        .no_proxy()
        .redirect(Policy::none())
        .build()
        .unwrap();
    let address = |path: &str| gateway.url(&format!("/workboard{path}"));
    let post = |path: &str, form: &[(&str, &str)]| http.post(address(path)).header(ORIGIN, gateway.url("")).form(form);
    let signed_in = post("/sign-in", &[("token", &secret("write"))]).send().await.unwrap();
    let key = signed_in.text().await.unwrap();
    let mut time = async |case: &str, request: reqwest::RequestBuilder| {
        let fetch = async {
            request
                .header("workboard-key", &key)
                .header("workboard-write", workboard::model::new_id())
                .send()
                .await?
                .error_for_status()?
                .text()
                .await
        };
        sheet.time(case, fetch).await.unwrap()
    };

    let mut screen = String::new();
    for round in rounds(8) {
        let card = format!("/cards/{}", known.finished(round));
        screen = time("the first screen", http.get(address("?board=default"))).await;
        time(
            "a common search",
            http.get(address(&format!("?board=default&search={COMMON_WORD}"))),
        )
        .await;
        if let Some(link) = screen.split('"').find(|link| link.contains("/columns/done")) {
            time("more of a column", http.get(gateway.url(&link.replace("&amp;", "&")))).await;
        }
        time("a card", http.get(address(&card))).await;
        time(
            "a card with 10,000 comments",
            http.get(address(&format!("/cards/{}", known.talkative))),
        )
        .await;
    }
    let card = format!("/cards/{}", known.finished(0));
    for round in rounds(3).take(200) {
        let columns = [
            ("from", ["review", "todo"][round % 2]),
            ("status", ["todo", "review"][round % 2]),
        ];
        let fields = [
            ("title", "One more card"),
            ("status", "todo"),
            ("priority", "normal"),
            ("board", "default"),
        ];
        time("create", post("/new", &fields)).await;
        time("move", post(&format!("{card}/move"), &columns)).await;
        time(
            "comment",
            post(&format!("{card}/comment"), &[("comment", "Seen here too")]),
        )
        .await;
        time("dispatch", post("/dispatch", &[("board", "default")])).await;
    }
    sheet.record("the first screen, kB", screen.len() as f64 / 1000.0);
}
