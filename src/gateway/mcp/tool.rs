//! A tool: an operation as a model is offered it.

use std::sync::OnceLock;

use rmcp::model::{MetaObject, ToolAnnotations};
use serde_json::{Value, json};

use crate::gateway::operations::{Operation, Schema};
use crate::model::{Access, Result};

/// The argument that carries a claim key.
pub(super) const KEY_ARGUMENT: &str = "token";

pub(crate) struct Tool {
    pub name: &'static str,
    pub operation: Operation,
    /// A worker, confined to its card, can use it.
    pub for_workers: bool,
    takes_key: bool,
    destructive: bool,
    always_loaded: bool,
    /// Where in the operation's schema to keep only some fields, and which.
    narrowings: Vec<(&'static str, &'static str)>,
    schema: OnceLock<Schema>,
}

/// How a caller's claim key reaches us.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum KeySource {
    /// The key is the bearer token, so the model never sees it.
    Bearer,
    Required,
    Optional,
}

impl Tool {
    pub(crate) fn new(name: &'static str, operation: Operation) -> Self {
        Self {
            name,
            operation,
            for_workers: false,
            takes_key: false,
            destructive: false,
            always_loaded: false,
            narrowings: Vec::new(),
            schema: OnceLock::new(),
        }
    }

    /// Offers only these of the operation's fields. A `*` after one makes it required.
    pub(crate) fn only(self, fields: &'static str) -> Self {
        self.only_at("", fields)
    }

    pub(crate) fn only_at(mut self, pointer: &'static str, fields: &'static str) -> Self {
        self.narrowings.push((pointer, fields));
        self
    }

    pub(crate) fn taking_a_key(self) -> Self {
        Self {
            takes_key: true,
            ..self
        }
    }

    pub(crate) fn for_workers(self) -> Self {
        Self {
            for_workers: true,
            ..self.taking_a_key()
        }
    }

    /// Every run needs this tool, so Claude must load it at the start and not through tool search.
    pub(crate) fn for_every_run(self) -> Self {
        Self {
            always_loaded: true,
            ..self.for_workers()
        }
    }

    pub(crate) fn destructive(self) -> Self {
        Self {
            destructive: true,
            ..self
        }
    }

    /// `arguments` come without the key. This is what keeps a caller to the fields that the tool offers.
    pub(crate) fn check(&self, arguments: &Value) -> Result<()> {
        self.schema().check(arguments)
    }

    pub(crate) fn describe(&self, key: KeySource) -> rmcp::model::Tool {
        let mut schema = self.schema().clone();
        if self.takes_key && key != KeySource::Bearer {
            let about = match key {
                KeySource::Required => "Your claim key, whole.",
                KeySource::Optional | KeySource::Bearer => {
                    "The claim key, if the card was claimed under another name than yours."
                }
            };
            schema.set(
                KEY_ARGUMENT,
                json!({ "type": "string", "description": about }),
                key == KeySource::Required,
            );
        }
        // Codex asks a person before each call unless the tool is marked as neither destructive nor open-world.
        let hints = ToolAnnotations::new()
            .read_only(self.operation.access == Access::Read)
            .destructive(self.destructive)
            .open_world(false);
        let description = format!("{} Returns {{{}}}.", self.operation.about, self.operation.returns);
        let mut tool = rmcp::model::Tool::new(self.name, description, schema.into_object()).with_annotations(hints);
        tool.meta = self
            .always_loaded
            .then(|| MetaObject([("anthropic/alwaysLoad".into(), true.into())].into_iter().collect()));
        tool
    }

    fn schema(&self) -> &Schema {
        self.schema.get_or_init(|| {
            let mut schema = (self.operation.schema)();
            self.narrowings
                .iter()
                .for_each(|(pointer, fields)| schema.narrow(pointer, fields));
            schema
        })
    }
}
