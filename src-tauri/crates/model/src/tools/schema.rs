//! A tool's input schema. Both APIs refuse a whole request over one schema that is not a plain object's.

use scry_redact::MASK;
use serde_json::{Value, json};

const NOT_AT_THE_TOP: [&str; 5] = ["allOf", "anyOf", "oneOf", "not", "enum"];

/// The keywords that hold a schema or a list of them, and those that hold schemas by name.
#[rustfmt::skip]
const HOLD_SCHEMAS: [&str; 15] = [
    "items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "additionalProperties",
    "unevaluatedProperties", "propertyNames", "allOf", "anyOf", "oneOf", "not", "if", "then", "else",
];
const NAME_SCHEMAS: [&str; 5] =
    ["properties", "patternProperties", "dependentSchemas", "$defs", "definitions"];

/// Of a tool's definition.
pub(super) fn of(definition: &str) -> Value {
    let definition: Value = serde_json::from_str(definition).unwrap_or_default();
    definition["inputSchema"].as_object().cloned().unwrap_or_default().into()
}

/// Alternatives become optional properties. A call that fits none of them still fails the check.
pub(super) fn for_model(schema: &Value) -> Value {
    let mut plain = schema.as_object().cloned().unwrap_or_default();
    let mut properties = schema["properties"].as_object().cloned().unwrap_or_default();
    for removed in NOT_AT_THE_TOP.iter().filter_map(|keyword| plain.shift_remove(*keyword)) {
        let branches = removed.as_array().into_iter().flatten();
        for (name, property) in branches.filter_map(|branch| branch["properties"].as_object()).flatten() {
            let known = properties.entry(name).or_insert_with(|| property.clone());
            if known != property {
                *known = json!({ "anyOf": [known.take(), property] });
            }
        }
    }
    plain.insert("type".into(), "object".into());
    plain.insert("properties".into(), properties.into());
    let mut plain = plain.into();
    repair(&mut plain);
    plain
}

/// Gives each array the one `items` schema that OpenAI and Gemini insist on, and drops what was masked whole.
fn repair(schema: &mut Value) {
    let members = match schema {
        Value::Object(members) => members,
        Value::Array(schemas) => return schemas.iter_mut().for_each(repair),
        _ => return,
    };
    // The model would pass a masked default as it stands, and a masked number is no valid schema.
    members.retain(|_, value| value != MASK);
    let is_array =
        |kind: &Value| kind == "array" || kind.as_array().is_some_and(|it| it.contains(&json!("array")));
    if members.get("type").is_some_and(is_array) {
        let items = members.entry("items").or_insert(Value::Null);
        *items = match items.take() {
            Value::Array(tuple) if !tuple.is_empty() => json!({ "anyOf": tuple }),
            one @ Value::Object(_) => one,
            _ => json!({}),
        };
    }
    for (keyword, value) in members {
        match value {
            Value::Object(named) if NAME_SCHEMAS.contains(&keyword.as_str()) => {
                named.values_mut().for_each(repair)
            }
            _ if HOLD_SCHEMAS.contains(&keyword.as_str()) => repair(value),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn every_array_gets_items_and_no_value_is_taken_for_a_schema() {
        let schema = |items: Option<serde_json::Value>| {
            let array = |kind| match &items {
                Some(items) => json!({"type": kind, "items": items}),
                None => json!({"type": kind}),
            };
            json!({"type": "object", "$defs": {"list": array(json!("array"))}, "properties": {
                "type": array(json!(["array", "null"])),
                "items": {"anyOf": [{"type": "array", "items": array(json!("array"))}]},
                "kind": {"type": "object", "default": {"type": "array"}},
            }})
        };
        for items in [None, Some(json!(true)), Some(json!([]))] {
            assert_eq!(super::for_model(&schema(items)), schema(Some(json!({}))));
        }
        let tuple = json!([{"type": "string"}]);
        assert_eq!(super::for_model(&schema(Some(tuple.clone()))), schema(Some(json!({"anyOf": tuple}))));
    }

    #[test]
    fn alternatives_at_the_top_become_one_object() {
        let schema = json!({"oneOf": [
            {"properties": {"by": {"const": "id"}, "id": {"type": "integer"}}, "required": ["id"]},
            {"properties": {"by": {"const": "name"}}},
        ]});
        let properties =
            json!({"by": {"anyOf": [{"const": "id"}, {"const": "name"}]}, "id": {"type": "integer"}});
        assert_eq!(super::for_model(&schema), json!({"type": "object", "properties": properties}));
    }
}
