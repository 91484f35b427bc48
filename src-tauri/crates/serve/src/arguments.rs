//! From a Rust type to a schema, and from a caller's arguments back to that type.

use std::sync::OnceLock;

use rmcp::model::JsonObject;
use schemars::{JsonSchema, Schema, generate::SchemaSettings, transform::RecursiveTransform};
use scry_checks::{ValidationError, ValidationErrorKind as Kind, Validator};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::Failure;

const FAULTS_NAMED: usize = 5;
const NAME_LENGTH: usize = 64;

/// The arguments of a tool that takes none.
#[derive(Deserialize, JsonSchema)]
pub struct NoArguments {}

pub(crate) fn output_schema<T: JsonSchema>() -> JsonObject {
    schema_of::<T>(SchemaSettings::draft2020_12().for_serialize())
}

/// Without references and Rust's number formats, which several clients refuse or warn about.
fn schema_of<T: JsonSchema>(settings: SchemaSettings) -> JsonObject {
    let drop_number_format = |schema: &mut Schema| {
        let format = schema.get("format").and_then(Value::as_str).unwrap_or_default();
        if ["int", "uint", "float", "double"].iter().any(|kind| format.starts_with(kind)) {
            schema.remove("format");
        }
    };
    let settings = settings.with_transform(RecursiveTransform(drop_number_format)).with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let mut schema = std::mem::take(settings.into_generator().into_root_schema_for::<T>().ensure_object());
    schema.retain(|keyword, _| keyword != "title" && keyword != "description");
    schema
}

pub(crate) struct Arguments {
    schema: Value,
    validator: OnceLock<Validator>,
}

impl Arguments {
    pub fn of<T: JsonSchema>() -> Self {
        let mut schema = schema_of::<T>(SchemaSettings::draft2020_12());
        // A misspelt name must not pass for a default. But some clients invent an argument for a tool that has none.
        if schema.contains_key("properties") {
            schema.entry("additionalProperties").or_insert(false.into());
        } else {
            schema.insert("properties".to_owned(), json!({}));
        }
        Self { schema: schema.into(), validator: OnceLock::new() }
    }

    pub fn schema(&self) -> JsonObject {
        self.schema.as_object().cloned().unwrap_or_default()
    }

    pub fn parse<T: DeserializeOwned>(&self, arguments: JsonObject) -> Result<T, Failure> {
        serde_path_to_error::deserialize(self.checked(arguments)?).map_err(|fault| {
            Failure::new(format_args!("`{}` is not valid: {}.", fault.path(), fault.inner()))
        })
    }

    /// Models often send an empty value for an optional argument that they mean to leave out, so it counts as that.
    fn checked(&self, mut arguments: JsonObject) -> Result<Value, Failure> {
        let required = self.schema["required"].as_array().map_or(&[][..], Vec::as_slice);
        let is_optional = |name: &str| {
            self.schema["properties"].get(name).is_some() && !required.iter().any(|it| it == name)
        };
        arguments.retain(|name, value| !(is_empty(value) && is_optional(name)));
        let arguments = Value::Object(arguments);
        let validator =
            self.validator.get_or_init(|| Validator::new(&self.schema).expect("a derived schema is valid"));
        let faults = validator.faults(&arguments, |fault| self.explain(fault));
        let mut faults = faults.ok_or_else(|| Failure::new("The arguments are too large to check."))?;
        faults.truncate(FAULTS_NAMED);
        faults.dedup();
        if faults.is_empty() { Ok(arguments) } else { Err(Failure::new(faults.join("\n"))) }
    }

    /// A URL's query, where every value is text until the schema says otherwise.
    pub fn parse_query<T: DeserializeOwned>(&self, pairs: Vec<(String, String)>) -> Result<T, Failure> {
        let typed = pairs.into_iter().map(|(name, text)| {
            let is_text = types(&self.schema["properties"][&name]).contains(&"string");
            let value = serde_json::from_str(&text).ok().filter(|_| !is_text).unwrap_or(Value::String(text));
            (name, value)
        });
        self.parse(typed.collect())
    }

    fn explain(&self, fault: &ValidationError) -> String {
        let path = fault.instance_path().to_string();
        let name = path.trim_start_matches('/').replace('/', ".");
        let inside = |member: &str| {
            let member: String = member.chars().take(NAME_LENGTH).collect();
            if name.is_empty() { member } else { format!("{name}.{member}") }
        };
        let keyword = fault.schema_path().to_string();
        let schema = keyword.rsplit_once('/').and_then(|(parent, _)| self.schema.pointer(parent));
        let schema = schema.unwrap_or(&Value::Null);
        match fault.kind() {
            Kind::Required { property } => {
                format!("`{}` is required.", inside(property.as_str().unwrap_or_default()))
            }
            Kind::AdditionalProperties { unexpected } => {
                let known = schema["properties"].as_object().into_iter().flat_map(|members| members.keys());
                let known: Vec<_> = known.map(|member| format!("`{member}`")).collect();
                let unknown = inside(unexpected.first().map_or("", String::as_str));
                format!("`{unknown}` is not an argument. There are: {}.", known.join(", "))
            }
            Kind::Type { .. }
            | Kind::Minimum { .. }
            | Kind::Maximum { .. }
            | Kind::Enum { .. }
            | Kind::AnyOf { .. }
            | Kind::OneOfNotValid { .. } => {
                format!("`{name}` must be {}.", expectation(schema))
            }
            _ => format!("{}.", fault.masked_with(format!("`{name}`"))),
        }
    }
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.trim().is_empty(),
        Value::Array(values) => values.iter().all(is_empty),
        Value::Object(members) => members.is_empty(),
        Value::Bool(_) | Value::Number(_) => false,
    }
}

fn types(schema: &Value) -> Vec<&str> {
    match &schema["type"] {
        Value::Array(kinds) => kinds.iter().filter_map(Value::as_str).collect(),
        kind => kind.as_str().into_iter().collect(),
    }
}

/// What `schema` allows, in words. That null stands for an omitted argument goes without saying.
fn expectation(schema: &Value) -> String {
    let either = |choices: Vec<String>| {
        choices.into_iter().filter(|choice| !choice.is_empty()).collect::<Vec<_>>().join(" or ")
    };
    if let Some(choices) = schema["anyOf"].as_array().or(schema["oneOf"].as_array()) {
        return either(choices.iter().map(expectation).collect());
    }
    if let Some(values) = schema["enum"].as_array() {
        return either(values.iter().filter(|value| !value.is_null()).map(Value::to_string).collect());
    }
    if let Some(value) = schema.get("const").filter(|value| !value.is_null()) {
        return value.to_string();
    }
    let range = match (schema.get("minimum"), schema.get("maximum")) {
        (Some(least), Some(most)) => format!(" from {least} to {most}"),
        (Some(least), None) => format!(" of at least {least}"),
        (None, Some(most)) => format!(" of at most {most}"),
        (None, None) => String::new(),
    };
    let kinds = types(schema).into_iter().map(|kind| match kind {
        "null" => String::new(),
        "integer" => format!("a whole number{range}"),
        "number" => format!("a number{range}"),
        "boolean" => "true or false".to_owned(),
        "array" | "object" => format!("an {kind}"),
        _ => format!("a {kind}"),
    });
    either(kinds.collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, PartialEq, Deserialize, JsonSchema)]
    #[serde(rename_all = "lowercase")]
    enum Order {
        /// Newest first.
        Time,
        Size,
    }

    #[derive(Debug, PartialEq, Deserialize, JsonSchema)]
    struct Search {
        #[schemars(length(min = 1))]
        query: String,
        #[schemars(range(min = 1, max = 50))]
        limit: Option<u32>,
        order: Option<Order>,
        #[serde(default)]
        tags: Vec<String>,
    }

    fn parse<T: DeserializeOwned + JsonSchema>(arguments: Value) -> Result<T, String> {
        Arguments::of::<T>().parse(arguments.as_object().unwrap().clone()).map_err(|failure| failure.message)
    }

    #[test]
    fn a_fault_names_the_argument_and_what_it_allows() {
        for (arguments, expected) in [
            (json!({}), "`query` is required."),
            (json!({"query": 1}), "`query` must be a string."),
            (json!({"query": ""}), "`query` is shorter than 1 character."),
            (json!({"query": "a", "limit": 51}), "`limit` must be a whole number from 1 to 50."),
            (json!({"query": "a", "limit": -1.5}), "`limit` must be a whole number from 1 to 50."),
            (json!({"query": "a", "order": "up"}), r#"`order` must be "size" or "time"."#),
            (json!({"query": "a", "tags": ["b", 2]}), "`tags.1` must be a string."),
            (
                json!({"query": "a", "max": 1}),
                "`max` is not an argument. There are: `query`, `limit`, `order`, `tags`.",
            ),
        ] {
            assert_eq!(parse::<Search>(arguments), Err(expected.to_owned()));
        }
    }

    #[test]
    fn an_empty_value_leaves_an_optional_argument_out() {
        for empty in [json!(null), json!(""), json!(" \n"), json!([]), json!([""]), json!({})] {
            let search = parse(json!({"query": "a", "limit": empty, "order": empty, "tags": empty}));
            assert_eq!(
                search,
                Ok(Search { query: "a".into(), limit: None, order: None, tags: vec![] }),
                "{empty}"
            );
        }
    }

    #[test]
    fn a_tool_without_arguments_ignores_an_invented_one() {
        assert!(parse::<NoArguments>(json!({"random_string": ""})).is_ok());
    }

    #[test]
    fn a_query_is_typed_by_the_schema() {
        let pairs = [("query", "12"), ("limit", "12"), ("order", "time")];
        let search = Arguments::of::<Search>()
            .parse_query::<Search>(pairs.map(|(name, text)| (name.to_owned(), text.to_owned())).to_vec());
        let expected = Search { query: "12".into(), limit: Some(12), order: Some(Order::Time), tags: vec![] };
        assert_eq!(search.unwrap(), expected);
    }
}
