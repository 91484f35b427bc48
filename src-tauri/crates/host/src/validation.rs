//! Checking hand-written JSON against a schema before it is sent.

pub use scry_checks::InputFault;

/// A schema that cannot be used, as one with a remote `$ref`, finds no fault: the server has the last word.
pub fn validate(schema: &str, text: &str) -> Vec<InputFault> {
    match crate::parse_object("the text", text) {
        Ok(members) => scry_checks::input_faults(schema, &serde_json::Value::from(members).to_string()),
        Err(error) => vec![InputFault { field: None, message: error.to_string() }],
    }
}
