//! The reference parts of docs/rpc.md and docs/tools.md, in Markdown, from the tables.

use serde_json::Value;

use super::mcp::{KeySource, TOOLS};
use super::operations::{Operation, fields};
use super::rpc::METHODS;

pub fn methods() -> String {
    let entries = METHODS
        .iter()
        .map(|(name, operation)| section(name, operation, "", &Value::Object((operation.schema)().into_object())));
    entries.collect()
}

pub fn tools() -> String {
    let entries = TOOLS.iter().map(|tool| {
        let schema = Value::Object((*tool.describe(KeySource::Optional).input_schema).clone());
        section(
            tool.name,
            &tool.operation,
            if tool.for_workers {
                ", or a worker's claim key"
            } else {
                ""
            },
            &schema,
        )
    });
    entries.collect()
}

fn section(name: &str, operation: &Operation, or_else: &str, schema: &Value) -> String {
    let Operation {
        about, access, returns, ..
    } = operation;
    let mut section = format!("\n### `{name}`\n\n{about} Needs `{access}`{or_else}. Returns `{{{returns}}}`.\n");
    if fields(schema).next().is_some() {
        section += "\n| Parameter | Takes | Notes |\n|---|---|---|\n";
    }
    for (name, field, required) in fields(schema) {
        let notes = field["description"].as_str().unwrap_or_default().replace('\n', " ");
        section += &format!(
            "| `{name}`{} | {} | {notes} |\n",
            if required { " (required)" } else { "" },
            takes(field)
        );
    }
    section
}

fn takes(field: &Value) -> String {
    let limit = |keyword: &str, words: &str| field.get(keyword).map(|number| format!(" {words} {number}"));
    if let Some(words) = field["enum"].as_array() {
        return words
            .iter()
            .filter_map(Value::as_str)
            .map(|word| format!("`{word}`"))
            .collect::<Vec<_>>()
            .join(", ");
    }
    match field["type"].as_str().unwrap_or("any") {
        "array" => {
            format!(
                "list{}, each {}",
                limit("maxItems", "of up to").unwrap_or_default(),
                takes(&field["items"])
            )
        }
        "object" if fields(field).next().is_some() => {
            format!(
                "`{{{}}}`",
                fields(field).map(|(name, ..)| name).collect::<Vec<_>>().join(", ")
            )
        }
        kind => {
            kind.to_owned()
                + &limit("maxLength", "up to")
                    .or(limit("minimum", "from"))
                    .unwrap_or_default()
        }
    }
}
