//! Checking hand-written JSON against a schema before it is sent.

use serde::Serialize;
use serde_json::Value;

const MAX_FAULTS: usize = 20;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, specta::Type)]
pub struct InputFault {
    /// The top-level member at fault, if it is one.
    pub field: Option<String>,
    pub message: String,
}

/// A schema that cannot be used, as one with a remote `$ref`, finds no fault: the server has the last word.
pub fn validate(schema: &str, text: &str) -> Vec<InputFault> {
    let value = match crate::parse_object("the text", text) {
        Ok(members) => Value::from(members),
        Err(error) => return vec![InputFault { field: None, message: error.to_string() }],
    };
    let schema = serde_json::from_str(schema).ok();
    let Some(validator) = schema.and_then(|schema| jsonschema::validator_for(&schema).ok()) else {
        return Vec::new();
    };
    let fault = |error: jsonschema::ValidationError| {
        let pointer = error.instance_path().to_string();
        let mut steps = pointer.splitn(3, '/').skip(1);
        let field = match (steps.next(), error.kind()) {
            (Some(step), _) => Some(step.replace("~1", "/").replace("~0", "~")),
            (None, jsonschema::error::ValidationErrorKind::Required { property }) => {
                property.as_str().map(Into::into)
            }
            _ => None,
        };
        let inside = steps.next().map_or(String::new(), |rest| format!("at /{rest}, "));
        InputFault { field, message: format!("{inside}{}", error.masked_with("the value")) }
    };
    validator.iter_errors(&value).take(MAX_FAULTS).map(fault).collect()
}

#[cfg(test)]
mod tests {
    use super::validate;

    #[test]
    fn a_fault_names_its_field_and_never_its_value() {
        let schema = r#"{"properties":{"a":{"type":"number"}},"required":["a","b"]}"#;
        let faults = validate(schema, r#"{"a":"hunter2"}"#);
        let mut fields: Vec<_> = faults.iter().filter_map(|fault| fault.field.as_deref()).collect();
        fields.sort_unstable();
        assert_eq!(fields, ["a", "b"]);
        assert!(faults.iter().all(|fault| !fault.message.contains("hunter2")));
    }

    #[test]
    fn a_schema_that_refers_to_itself_or_elsewhere_blocks_nothing() {
        for schema in
            [r##"{"$ref":"#"}"##, r##"{"allOf":[{"$ref":"#"}]}"##, r#"{"$ref":"file:///none.json"}"#]
        {
            assert_eq!(validate(schema, "{}"), []);
        }
    }
}
