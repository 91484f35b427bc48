use jsonschema::{PatternOptions, ValidationError, error::ValidationErrorKind};
use scry_wire::MASK;
use serde::Serialize;
use serde_json::Value;

use super::shape::Shape;
use crate::{finding::Notes, numbers};

/// A value is validated only if its bytes times the schema's weight stay below this.
const MAX_WORK: usize = 8_000_000;
const MAX_PATTERN_BYTES: usize = 256 << 10;
const MAX_FAULTS: usize = 20;
/// Keywords that say nothing about which values are valid.
const ANNOTATIONS: &[&str] = &["default", "description", "examples", "title", "$comment"];

pub(crate) struct Validator {
    compiled: jsonschema::Validator,
    weight: usize,
}

/// Where a value first departs from its schema. It holds no part of the value but keys.
pub(crate) struct Mismatch {
    pointer: String,
    problem: String,
}

/// A fault in arguments that are about to be sent. It never holds their values.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, specta::Type)]
pub struct InputFault {
    /// The top-level member at fault, if it is one.
    pub field: Option<String>,
    pub message: String,
}

/// Finds none if `instance` cannot be validated against `schema` in bounded time.
pub fn input_faults(schema: &str, instance: &str) -> Vec<InputFault> {
    let faults = Validator::compile(schema).and_then(|validator| {
        let value = validator.affordable(instance)?;
        super::contained(|| {
            validator.compiled.iter_errors(&value).take(MAX_FAULTS).map(InputFault::of).collect()
        })
    });
    faults.unwrap_or_default()
}

impl InputFault {
    fn of(error: ValidationError) -> Self {
        let pointer = error.instance_path().to_string();
        let mut steps = pointer.splitn(3, '/').skip(1);
        let field = match (steps.next(), error.kind()) {
            (Some(step), _) => Some(step.replace("~1", "/").replace("~0", "~")),
            (None, ValidationErrorKind::Required { property }) => property.as_str().map(Into::into),
            _ => None,
        };
        let inside = steps.next().map_or(String::new(), |rest| format!("at /{rest}, "));
        Self { field, message: format!("{inside}{}", error.masked_with("the value")) }
    }
}

impl Validator {
    /// `text` has been redacted. `None` if no verdict from it could be trusted, or had in bounded time.
    pub fn compile(text: &str) -> Option<Self> {
        let mut schema = super::parse(text)?;
        let draft = super::dialect(&schema)?;
        schema.as_object_mut()?.remove("$schema");
        let shape = Shape::of(&schema, text.len());
        if !shape.is_bounded() || (text.contains(MASK) && has_masked_constraint(&schema)) {
            return None;
        }
        // This engine never backtracks. A pattern that needs to does not compile, and nothing is validated.
        let patterns =
            PatternOptions::regex().size_limit(MAX_PATTERN_BYTES).dfa_size_limit(MAX_PATTERN_BYTES);
        let options = jsonschema::options().offline().with_draft(draft).should_validate_formats(false);
        Some(Self {
            compiled: super::contained(|| options.with_pattern_options(patterns).build(&schema))?.ok()?,
            weight: shape.weight,
        })
    }

    fn affordable(&self, instance: &str) -> Option<Value> {
        (instance.len().saturating_mul(self.weight) <= MAX_WORK)
            .then(|| serde_json::from_str(instance).ok())?
    }

    pub fn mismatch(&self, instance: &str) -> Option<Mismatch> {
        let value = self.affordable(instance)?;
        let error = super::contained(|| self.compiled.validate(&value))?.err()?;
        // What failed may not be what was sent.
        if numbers::any_rounded(instance) {
            return None;
        }
        let problem = match error.kind() {
            ValidationErrorKind::Required { property } => {
                let name = scry_wire::describe::shorten(property.as_str().unwrap_or_default(), 80);
                format!("lacks the required `{name}`")
            }
            ValidationErrorKind::Type { .. } => format!("has the wrong type ({})", type_of(error.instance())),
            ValidationErrorKind::AdditionalProperties { .. } => {
                "has a property that is not allowed".to_owned()
            }
            ValidationErrorKind::Enum { .. } => "is not one of the allowed values".to_owned(),
            other => format!("breaks the schema's `{}`", other.keyword()),
        };
        Some(Mismatch { pointer: error.instance_path().to_string(), problem })
    }
}

impl Mismatch {
    pub fn describe(&self, notes: &Notes) -> String {
        let place =
            if self.pointer.is_empty() { "the value".to_owned() } else { notes.pointer(&self.pointer) };
        format!("{place} {}", self.problem)
    }
}

fn has_masked_constraint(schema: &Value) -> bool {
    match schema {
        Value::String(text) => text.contains(MASK),
        Value::Array(items) => items.iter().any(has_masked_constraint),
        Value::Object(members) => members.iter().any(|(key, value)| {
            // An object under such a key may be a property that happens to have that name.
            let annotation = ANNOTATIONS.contains(&key.as_str()) && !value.is_object();
            key.contains(MASK) || (!annotation && has_masked_constraint(value))
        }),
        _ => false,
    }
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}
