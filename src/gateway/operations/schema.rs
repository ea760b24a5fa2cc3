//! The JSON Schema of an operation's parameters, in the plain subset that every model provider accepts.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value, json};

use crate::model::{Error, Result, shorten};

/// Always that of an object.
#[derive(Clone)]
pub(crate) struct Schema(Value);

impl Schema {
    /// The object that holds the fields of both `A` and `B`.
    pub(crate) fn of<A: JsonSchema, B: JsonSchema>() -> Self {
        Self::joining([
            SchemaGenerator::root_schema_for::<A>,
            SchemaGenerator::root_schema_for::<B>,
        ])
    }

    fn joining(parts: [fn(&mut SchemaGenerator) -> schemars::Schema; 2]) -> Self {
        let settings = SchemaSettings::default().with(|settings| settings.inline_subschemas = true);
        let mut generator = settings.with_transform(RecursiveTransform(simplify)).into_generator();
        let mut schema = Self(json!({ "type": "object", "properties": {}, "additionalProperties": false }));
        for part in parts.map(|part| part(&mut generator)) {
            for (name, property, required) in fields(part.as_value()) {
                schema.set(name, property.clone(), required);
            }
        }
        schema
    }

    pub(crate) fn set(&mut self, name: &str, property: Value, required: bool) {
        self.0["properties"][name] = property;
        if required {
            require(&mut self.0, name);
        }
    }

    /// Keeps only the fields `names` of the object at `pointer`. A name that ends in `*` becomes required.
    pub(crate) fn narrow(&mut self, pointer: &str, names: &str) {
        let Some(object) = self.0.pointer_mut(pointer) else {
            return;
        };
        let mut all = std::mem::replace(&mut object["properties"], json!({}));
        for written in names.split_whitespace() {
            let name = written.trim_end_matches('*');
            object["properties"][name] = all[name].take();
            if written.ends_with('*') {
                require(object, name);
            }
        }
    }

    /// Refuses a field that the schema lacks, or the lack of one that it requires. Values are their types' to check.
    pub(crate) fn check(&self, arguments: &Value) -> Result<()> {
        check(&self.0, arguments)
    }

    pub(crate) fn into_object(self) -> Map<String, Value> {
        self.0.as_object().cloned().unwrap_or_default()
    }
}

/// Each field of an object's schema: its name, its own schema and whether it is required.
pub(crate) fn fields(schema: &Value) -> impl Iterator<Item = (&str, &Value, bool)> {
    let is_required = |name: &str| {
        schema["required"]
            .as_array()
            .is_some_and(|all| all.iter().any(|one| one == name))
    };
    let properties = schema["properties"].as_object().into_iter().flatten();
    properties.map(move |(name, property)| (name.as_str(), property, is_required(name)))
}

fn require(object: &mut Value, name: &str) {
    match &mut object["required"] {
        Value::Array(names) if names.iter().any(|listed| listed == name) => {}
        Value::Array(names) => names.push(name.into()),
        none => *none = json!([name]),
    }
}

fn check(schema: &Value, value: &Value) -> Result<()> {
    match (value, schema["properties"].as_object()) {
        (Value::Object(given), Some(known)) => {
            if let Some(unknown) = given.keys().find(|name| !known.contains_key(*name)) {
                let known: Vec<_> = known.keys().map(String::as_str).collect();
                let takes = if known.is_empty() {
                    "none".into()
                } else {
                    known.join(", ")
                };
                return Err(Error::invalid(format!(
                    "unknown field \"{}\": it takes {takes}",
                    shorten(unknown, 60)
                )));
            }
            fields(schema).try_for_each(|(name, property, required)| match &value[name] {
                Value::Null if required => Err(Error::invalid(format!("{name} is required"))),
                Value::Array(items) => items.iter().enumerate().try_for_each(|(index, item)| {
                    check(&property["items"], item).map_err(|error| error.in_field(&format!("{name}[{index}]")))
                }),
                field => check(property, field).map_err(|error| error.in_field(name)),
            })
        }
        _ => Ok(()),
    }
}

/// An optional field is one that may be left out: some providers refuse a list of types, or `null` in an enum.
fn simplify(schema: &mut schemars::Schema) {
    let Some(keywords) = schema.as_object_mut() else { return };
    keywords.retain(|keyword, _| !matches!(keyword.as_str(), "default" | "format"));
    if let Some(kind) = keywords.get_mut("type").filter(|kinds| kinds.is_array()) {
        *kind = kind[0].take();
    }
    if let Some(Value::Array(words)) = keywords.get_mut("enum") {
        words.retain(|word| !word.is_null());
    }
    if keywords.contains_key("properties") {
        keywords.insert("additionalProperties".into(), false.into());
    }
}
