//! A reply as [Block Kit](https://docs.slack.dev/reference/block-kit/blocks).
//!
//! All words go in `rich_text`, where text is literal and only a `user` element pings. Slack's other kinds of text have
//! no way to escape their marks.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::reading::unescaped;
use super::wire::{SLACK, items, text};
use crate::chat::layout::{Rest, Row, clip, fit, leading_address, rows, width};
use crate::model::Who;
use crate::present::{Button, ButtonStyle, File, Form, Line, Reply, Span, printable};

/// Slack does not say how much it takes. Messages are refused from about 11,000 characters of blocks.
const MAX_BLOCKS_JSON: usize = 10_500;
const MAX_BLOCKS: usize = 50;
const MAX_TITLE: usize = 300;
const MAX_FOOTER: usize = 400;
const MAX_PINGS: usize = 50;
const MAX_BUTTONS: usize = 25;
const MAX_LABEL: usize = 75;
const MAX_URL: usize = 3000;
const MAX_FORM_TITLE: usize = 24;
const MAX_INPUT: usize = 3000;
/// Each block's id, by which a press finds it again.
const TITLE: &str = "title";
const FOOTER: &str = "footer";
const BUTTONS: &str = "buttons";

/// The fields of a message, and a file with all of its text if it was too long. `mark` becomes a block's id.
pub(super) fn message(reply: &Reply, pings: &[Who], mark: Option<&str>, rest: Rest) -> (Value, Option<File>) {
    let pings = &pings[..pings.len().min(MAX_PINGS)];
    let render = |rows: &[Row]| {
        let mut body = words(rows);
        body.splice(0..0, ping_line(pings));
        let body = (!body.is_empty()).then(|| rich_text(mark, body));
        let footer = reply.footer.as_deref().filter(|footer| !footer.trim().is_empty());
        let footer =
            footer.map(|it| json!({ "type": "context", "block_id": FOOTER, "elements": [plain(it, MAX_FOOTER)] }));
        let blocks = [
            reply.title.as_deref().and_then(title),
            body,
            buttons(reply.buttons.iter().map(button)),
            footer,
        ];
        blocks.into_iter().flatten().collect::<Vec<_>>()
    };
    let (blocks, whole) = fit(reply, rest, render, |blocks| fits(blocks));
    (fields(blocks, reply, pings), whole)
}

/// `pressed` with `note` under it and without its footer. The note's title takes the place of its own.
pub(super) fn settled(pressed: &Value, note: &Reply, keeps: impl Fn(&str) -> bool) -> Option<Value> {
    let (mut blocks, mut kept) = (Vec::from_iter(note.title.as_deref().and_then(title)), Vec::new());
    for block in items(&pressed["blocks"]) {
        match text(&block["block_id"]) {
            FOOTER => {}
            TITLE if note.title.is_some() => {}
            BUTTONS => kept.extend(
                items(&block["elements"])
                    .iter()
                    .filter(|it| keeps(text(&it["value"])))
                    .cloned(),
            ),
            _ => blocks.push(block.clone()),
        }
    }
    // A label comes back escaped, and would be escaped again.
    for button in &mut kept {
        button["text"] = plain(&unescaped(text(&button["text"]["text"])), MAX_LABEL);
    }
    blocks.push(rich_text(None, words(&rows(note))));
    blocks.extend(buttons(kept.into_iter().chain(note.buttons.iter().map(button))));
    fits(&blocks).then(|| fields(blocks, note, &[]))
}

/// `carried` comes back with the filled form.
pub(super) fn modal(form: &Form, carried: &str) -> Value {
    let inputs = form.fields.iter().map(|field| {
        let most = usize::from(field.max_chars).min(MAX_INPUT);
        let mut element = json!({ "type": "plain_text_input", "action_id": "value", "multiline": field.multiline, "max_length": most });
        if !field.value.is_empty() && width(&field.value) <= most {
            element["initial_value"] = field.value.clone().into();
        }
        json!({ "type": "input", "block_id": field.name, "label": plain(field.label, 2000), "optional": !field.required, "element": element })
    });
    json!({
        "type": "modal",
        "callback_id": form.id,
        "private_metadata": carried,
        "title": plain(&form.title, MAX_FORM_TITLE),
        "submit": plain("Send", MAX_FORM_TITLE),
        "blocks": inputs.collect::<Vec<_>>(),
    })
}

fn fits(blocks: &[Value]) -> bool {
    blocks.len() <= MAX_BLOCKS && serde_json::to_string(blocks).is_ok_and(|json| width(&json) <= MAX_BLOCKS_JSON)
}

/// `text` is what a notification shows. It is not rich text, so it is escaped, and no `@word` is left whole in it.
fn fields(blocks: Vec<Value>, reply: &Reply, pings: &[Who]) -> Value {
    let first_line = || {
        reply
            .to_string()
            .lines()
            .find(|line| !line.trim().is_empty())
            .unwrap_or("Workboard")
            .to_owned()
    };
    let headline = clip(&first_line(), MAX_TITLE);
    let mut text = headline
        .replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('@', "@\u{2060}");
    text.extend(pings.iter().filter_map(|who| match who {
        Who::Person(person) => Some(format!(" <@{}>", person.on(SLACK)?)),
        Who::Role(role) => Some(format!(" <!subteam^{}>", role.on(SLACK)?)),
    }));
    let mut fields = json!({ "text": text, "parse": "none", "unfurl_links": false, "unfurl_media": false });
    fields["blocks"] = blocks.into();
    fields
}

fn title(title: &str) -> Option<Value> {
    let words = spans(&Line::new().strong(clip(title, MAX_TITLE)));
    (!words.is_empty()).then(|| rich_text(Some(TITLE), vec![holding("rich_text_section", words)]))
}

fn ping_line(pings: &[Who]) -> Option<Value> {
    let ping = |who: &Who| match who {
        Who::Person(person) => json!({ "type": "user", "user_id": person.on(SLACK) }),
        Who::Role(role) => json!({ "type": "usergroup", "usergroup_id": role.on(SLACK) }),
    };
    let elements: Vec<_> = pings.iter().flat_map(|who| [ping(who), literal(" ", None)]).collect();
    (!elements.is_empty()).then(|| holding("rich_text_section", elements))
}

/// `json!` would copy all the elements, once for each level that they are nested.
fn holding(kind: &str, elements: Vec<Value>) -> Value {
    Value::from_iter([("type", Value::from(kind)), ("elements", elements.into())])
}

fn rich_text(id: Option<&str>, elements: Vec<Value>) -> Value {
    let mut block = holding("rich_text", elements);
    if let Some(id) = id {
        block["block_id"] = id.into();
    }
    block
}

fn words(rows: &[Row]) -> Vec<Value> {
    let kind = |row: &Row| match row {
        Row::Quoted(_) => "rich_text_quote",
        Row::Code { .. } => "rich_text_preformatted",
        Row::Line(_) | Row::Heading(_) | Row::Gap => "rich_text_section",
    };
    let part = |run: &[Row]| {
        let mut elements = Vec::new();
        for (index, row) in run.iter().enumerate() {
            let of_row = match row {
                Row::Line(line) | Row::Quoted(line) => spans(line),
                Row::Heading(text) => spans(&Line::new().strong((*text).to_owned())),
                Row::Code { text, .. } => vec![literal(&printable(text).to_string(), None)],
                Row::Gap => Vec::new(),
            };
            (index > 0)
                .then(|| literal("\n", None))
                .into_iter()
                .chain(of_row)
                .for_each(|it| push(&mut elements, it));
        }
        (!elements.is_empty()).then(|| holding(kind(&run[0]), elements))
    };
    rows.chunk_by(|one, next| kind(one) == kind(next) && !matches!(one, Row::Code { .. }))
        .filter_map(part)
        .collect()
}

fn spans(line: &Line) -> Vec<Value> {
    let mut elements = Vec::new();
    for span in &line.0 {
        let words = span.to_string();
        match span {
            Span::Strong(_) => push(&mut elements, literal(&words, Some("bold"))),
            Span::Emphasis(_) => push(&mut elements, literal(&words, Some("italic"))),
            Span::Code(_) => push(&mut elements, literal(&words, Some("code"))),
            Span::Time(millis) => elements.push(time(*millis)),
            Span::Person(..) => push(&mut elements, literal(&words, None)),
            Span::Text(_) | Span::Link(_) => push_with_links(&mut elements, &words),
        }
    }
    elements
}

/// A link has no text of its own, so Slack shows its address.
fn push_with_links(elements: &mut Vec<Value>, words: &str) {
    let mut written = 0;
    for (at, _) in words.match_indices("http") {
        if let Some(address) = leading_address(&words[at..]).filter(|it| at >= written && width(it) <= MAX_URL) {
            push(elements, literal(&words[written..at], None));
            elements.push(json!({ "type": "link", "url": address }));
            written = at + address.len();
        }
    }
    push(elements, literal(&words[written..], None));
}

/// Joins texts of one look, since each element costs room, and leaves out an empty one, which Slack refuses.
fn push(elements: &mut Vec<Value>, element: Value) {
    let is_like =
        |last: &&mut Value| last["type"] == "text" && element["type"] == "text" && last["style"] == element["style"];
    match elements.last_mut().filter(is_like) {
        Some(last) => last["text"] = [text(&last["text"]), text(&element["text"])].concat().into(),
        None if element["text"] == "" => {}
        None => elements.push(element),
    }
}

fn literal(words: &str, look: Option<&str>) -> Value {
    match look {
        Some(look) => json!({ "type": "text", "text": words, "style": { look: true } }),
        None => json!({ "type": "text", "text": words }),
    }
}

fn time(millis: i64) -> Value {
    let time = Timestamp::from_millisecond(millis.max(0)).unwrap_or_default();
    let fallback = time.strftime("%Y-%m-%d %H:%M UTC").to_string();
    json!({ "type": "date", "timestamp": time.as_second(), "format": "{date_short_pretty} {time}", "fallback": fallback })
}

fn plain(words: &str, most: usize) -> Value {
    let words = clip(words, most);
    json!({ "type": "plain_text", "text": if words.is_empty() { "…" } else { &words }, "emoji": false })
}

fn button(button: &Button) -> Value {
    let mut element = json!({ "type": "button", "action_id": button.id, "value": button.id, "text": plain(&button.label, MAX_LABEL) });
    match button.style {
        ButtonStyle::Primary | ButtonStyle::Success => element["style"] = "primary".into(),
        ButtonStyle::Danger => element["style"] = "danger".into(),
        ButtonStyle::Secondary => {}
    }
    element
}

fn buttons(buttons: impl Iterator<Item = Value>) -> Option<Value> {
    let elements: Vec<_> = buttons.take(MAX_BUTTONS).collect();
    (!elements.is_empty()).then(|| json!({ "type": "actions", "block_id": BUTTONS, "elements": elements }))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::present::{Tone, markdown};

    fn all_within(value: &Value) -> Vec<&Value> {
        let inside = items(&value["blocks"]).iter().chain(items(&value["elements"]));
        [value].into_iter().chain(inside.flat_map(all_within)).collect()
    }

    proptest! {
        #![proptest_config(crate::fuzz::cases(128))]

        #[test]
        fn any_markdown_is_accepted_and_mentions_nobody(
            pieces in prop::collection::vec("<!channel>|@here|<@U1>|https://a\\.example|\\*\\*|\\*|`|```|\n| |😀|- |\\[|\\]\\(|\\)|&|\u{202e}", 0..60),
            times in prop::sample::select(&[1, 1, 40, 300][..]),
        ) {
            let source = pieces.concat().repeat(times);
            let reply = Reply { blocks: markdown(&source), footer: Some(source.clone()), ..Reply::titled(Tone::Neutral, source) };
            let (body, file) = message(&reply, &[], None, Rest::Attached);
            prop_assert!(fits(items(&body["blocks"])) && width(text(&body["text"])) <= 4000);
            prop_assert!(!text(&body["text"]).contains('<') && !text(&body["text"]).contains("@here"));
            prop_assert_eq!(file.is_some(), body.to_string().contains("attached file"));
            for element in &all_within(&body)[1..] {
                prop_assert!(element["text"] != "" && element["elements"] != json!([]));
                match text(&element["type"]) {
                    "link" => prop_assert!(element["text"].is_null()),
                    kind => prop_assert!(kind.starts_with("rich_text") || ["text", "context", "plain_text"].contains(&kind)),
                }
            }
        }
    }
}
