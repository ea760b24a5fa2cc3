//! A board with a day's work on it: a whole review on a phone, and every screen at every size.

use std::fs;
use std::path::Path;

use serde_json::json;
use workboard::model::{Card, Status};

use super::site::{Site, path, tile};
use crate::support::browser::Browser;
use crate::support::git::{checkout, git};
use crate::support::install::Install;

const CART: &str = "import { taxRate } from \"./tax.js\";\n\nexport function total(cart) {\n  let sum = 0;\n  \
    for (const item of cart.items) {\n    sum += item.price * item.count;\n  }\n  return sum * (1 + taxRate(cart.country));\n}\n";
const WORK: &str = "cost 0.84\n\
    run sed -i 's/return sum \\*/return Math.max(0, sum - (cart.coupon?.amount ?? 0)) */' cart.js; echo 1 > deps.lock\n\
    if negative run echo 'A coupon never makes a total negative.' > NOTES.md\n\
    complete The coupon now comes off **before** tax, in `total`.";

/// Its card is in review.
async fn shop() -> (Site, Card) {
    let install = Install::new();
    install.configure("[boards.default]\nworkspace = 'shop'\ncheck = 'grep -q coupon cart.js'\nland = 'merge'");
    install.add_agent("builder", "slots = 3\nallow = []");
    checkout(&install.root().join("shop"), &[("cart.js", CART)]);
    let site = Site::on(install).await;
    let card = run(&site, "Apply coupons before tax", WORK, "review").await;
    (site, card)
}

async fn run(site: &Site, title: &str, notes: &str, until: &str) -> Card {
    let card = site
        .create(json!({ "title": title, "notes": notes, "labels": "checkout" }))
        .await;
    assert_eq!(
        site.guest("write")
            .await
            .post(&path(&card, "/start"), &[("seen", "[0]")])
            .await
            .0,
        200
    );
    site.install.reaches(card.id.as_str(), until).await;
    card
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs a browser"]
async fn a_phone_opens_on_the_review_and_takes_it_to_landed_code() {
    let (site, card) = shop().await;
    for status in ["triage", "backlog", "todo"] {
        site.create(json!({ "title": "Other", "status": status })).await;
    }
    let browser = Browser::phone().await;
    browser.go(&site.link()).await;
    browser
        .until("document.elementFromPoint(innerWidth / 2, innerHeight / 2)?.closest('#column-review')")
        .await;
    browser.click(&tile(&card)).await;
    browser.sees("#work", "Check passed").await;
    browser.click("#see-changes").await;
    browser.sees("#diff", "cart.js").await;
    let numbers = "$$('details[open] tr[class]:not(.place)').map((row) => [...row.cells].slice(0, 2).map((it) => it.textContent))";
    assert_eq!(browser.eval(numbers).await, json!([["8", ""], ["", "8"]]));
    assert_eq!(
        browser
            .eval("$('#approve').getBoundingClientRect().top > innerHeight * 0.8")
            .await,
        true
    );

    // A second attempt reaches review behind this diff, and is not approved unseen.
    let writer = site.guest("write").await;
    assert_eq!(
        writer
            .post(&path(&card, "/reply"), &[("seen", "[1]"), ("comment", "Again")])
            .await
            .0,
        200
    );
    site.install.reaches(card.id.as_str(), "review").await;
    browser.click("#approve button").await;
    browser.sees("#toast", "has moved on").await;

    browser.click("#toast button").await;
    browser.click("#sheet header a").await;
    browser.click("#see-changes").await;
    browser.until("$('#diff')").await;
    browser.click("#reply").await;
    // The keyboard takes half of the screen.
    browser.resize(390, 400).await;
    browser
        .until("$('#send-reply').getBoundingClientRect().bottom <= $('#dock').getBoundingClientRect().top + 1")
        .await;
    browser.type_in("[name=comment]", "Say that it is never negative").await;
    browser.click("#send-reply").await;
    browser.resize(390, 844).await;
    browser.sees("#see-changes", "3 files").await;
    browser.click("#see-changes").await;
    browser.sees("#new-diff", "NOTES.md").await;
    browser.click("#approve button").await;
    browser.sees("#landing", "Landed").await;
    assert_eq!(site.titles(Status::Done), [card.title]);
    assert!(git(&site.install.root().join("shop"), &["show", "HEAD:NOTES.md"]).contains("never"));
    assert!(browser.faults().await.is_empty());
}

/// It leaves the pictures in `target/tmp/screens`.
#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Chromium, and `npm ci` in .ci/web"]
async fn every_screen_fits_and_passes_axe() {
    let (site, review) = shop().await;
    let blocked = run(
        &site,
        "Move sessions to Redis",
        "cost 0.31\nblock Should sessions survive a deploy?",
        "blocked",
    )
    .await;
    // With no chat, a request waits only if an admin is looking.
    site.guest("admin").await.page("/changes").await;
    let asking = run(
        &site,
        "Upgrade the payment library",
        "cost 0.12\nask npm install stripe@latest",
        "running",
    )
    .await;
    for (title, status, priority, labels) in [
        ("Totals are a cent off in Safari", "triage", "high", "bug"),
        ("Search ignores plurals", "triage", "normal", "bug"),
        ("Retry failed webhooks", "todo", "high", "api"),
        ("Export orders as CSV", "todo", "normal", "admin"),
        ("Drop the old orders table", "ready", "low", "database"),
        ("Gift cards", "backlog", "low", "idea"),
        ("Dark mode for the receipt e-mail", "backlog", "normal", "design"),
        ("Rate-limit the sign-in form", "todo", "urgent", "security"),
        ("ترجمهٔ صفحهٔ پرداخت", "todo", "normal", "i18n"),
        ("Document the refund API", "ready", "normal", "docs"),
        ("Fix the flaky cart test", "done", "normal", "tests"),
        ("Cache product images", "done", "normal", "speed"),
    ] {
        site.create(json!({ "title": title, "status": status, "priority": priority, "labels": labels }))
            .await;
    }
    let notes = "A coupon is taken off after tax.\n\n- Take it off in `total`\n- See https://example.com/tax\n\n\
        | Country | Rate | Takes the coupon off | Since |\n|---|---|---|---|\n| Germany | 19% | Before the tax is added | 2007 |";
    site.edit(&review, json!({ "notes": notes })).await;
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let axe = fs::read_to_string(root.join(".ci/web/node_modules/axe-core/axe.min.js")).unwrap();
    let pictures = Path::new(env!("CARGO_TARGET_TMPDIR")).join("screens");
    fs::create_dir_all(&pictures).unwrap();

    // Each is an address, what to press there, and what then shows.
    let screens: [(&str, String, &[&str], &str); 12] = [
        ("board", String::new(), &[], ".doing[data-tone]"),
        ("review", path(&review, ""), &[], "#work"),
        ("changes", path(&review, ""), &["#see-changes"], "#diff"),
        (
            "transcript",
            path(&review, ""),
            &["#attempts a:last-child"],
            "#transcript",
        ),
        ("menu", path(&blocked, ""), &["#status"], "#move-menu"),
        ("request", path(&asking, ""), &[], ".request"),
        ("new", "/new".into(), &[], "#fields"),
        ("edit", path(&blocked, "/edit"), &[], "#fields"),
        ("agents", "/agents".into(), &[], "#spend"),
        ("account", String::new(), &["#account-button"], "#account"),
        ("dispatch", "?board=empty".into(), &["#dispatch button"], ".report"),
        ("sign-in", String::new(), &["#account-button", "#sign-out"], "#sign-in"),
    ];
    let (browser, mut faults) = (Browser::chromium().await, Vec::new());
    browser.go(&site.link()).await;
    browser.is("live").await;
    for (name, address, presses, shown) in screens {
        for (width, height) in [(1440, 640), (390, 844), (320, 640)] {
            browser.resize(width, height).await;
            // These two are laid out by the script, once. The stylesheet alone fits the others to a new width.
            if width == 1440 || matches!(name, "board" | "menu") {
                browser.go(&site.address(&address)).await;
                browser.is("live").await;
                for press in presses {
                    browser.click(press).await;
                }
                browser.until(&format!("$('{shown}')?.checkVisibility()")).await;
                browser
                    .eval(&format!("void function () {{ {axe} }}.call(window)"))
                    .await;
            }
            // Only colours differ in the dark.
            for (scheme, rules) in [
                ("light", "{}"),
                ("dark", "{ runOnly: ['color-contrast', 'link-in-text-block'] }"),
            ] {
                browser.set_scheme(scheme).await;
                browser.until("!document.getAnimations().length").await;
                let picture = format!("{name}-{width}-{scheme}.png");
                fs::write(pictures.join(&picture), browser.screenshot().await).unwrap();
                let found = browser.eval(&FAULTS.replace("RULES", rules)).await;
                faults.extend(
                    found
                        .as_array()
                        .unwrap()
                        .iter()
                        .map(|fault| format!("{picture}: {fault}")),
                );
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// What axe finds serious, whatever is wider than its place, and a table whose rows wrap.
const FAULTS: &str = "axe.run({ resultTypes: ['violations'], ...RULES }).then(({ violations }) => [
    ...violations.filter((it) => ['serious', 'critical'].includes(it.impact))
        .flatMap((it) => it.nodes.map((node) => `${it.id} ${node.target} ${node.any[0]?.message}`)),
    ...$$('html, .bar, .jump, #sheet > *').filter((it) => it.scrollWidth > it.clientWidth + 1)
        .map((it) => `too wide: ${it.tagName} ${it.className}`),
    ...$$('#notes pre').filter((it) => it.clientHeight > 100).map(() => 'a table wraps'),
])";
