use jsonschema::{PatternOptions, ValidationError, error::ValidationErrorKind};
use scry_redact::MASK;
use serde::Serialize;
use serde_json::Value;

use super::shape::Shape;
use crate::{finding::Notes, numbers};

/// A value is validated only if its size times the schema's weight stays below this.
const MAX_WORK: usize = 8_000_000;
/// Where no pattern reads a string, this many of its bytes cost what one part of a value does.
const BYTES_PER_PART: usize = 256;
const MAX_PATTERN_BYTES: usize = 256 << 10;
const MAX_FAULTS: usize = 20;
/// Keywords that say nothing about which values are valid.
const ANNOTATIONS: &[&str] = &["default", "description", "examples", "title", "$comment"];

/// The one way that Scry checks a value against a schema. It fetches nothing, never panics, and takes bounded time.
pub struct Validator {
    compiled: jsonschema::Validator,
    weight: usize,
    has_patterns: bool,
}

/// Where a value first departs from its schema. It holds no part of the value but keys.
pub(crate) struct Mismatch {
    pointer: String,
    problem: String,
}

/// A fault in arguments that are about to be sent. It never holds their values.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, specta::Type)]
pub struct InputFault {
    /// The top-level member at fault, if it is one.
    pub field: Option<String>,
    /// The keys and indexes that lead to the value at fault. For a missing member that is its object.
    pub path: Vec<String>,
    /// The members of that value which the schema does not allow, if that is the fault.
    pub unexpected: Vec<String>,
    pub message: String,
}

/// Finds none if `instance` cannot be validated against `schema` in bounded time.
pub fn input_faults(schema: &str, instance: &str) -> Vec<InputFault> {
    let faults = || Validator::compile(schema)?.faults(&serde_json::from_str(instance).ok()?, InputFault::of);
    faults().unwrap_or_default()
}

impl InputFault {
    fn of(error: &ValidationError) -> Self {
        let pointer = error.instance_path().to_string();
        let unescaped = |step: &str| step.replace("~1", "/").replace("~0", "~");
        let path: Vec<_> = pointer.split('/').skip(1).map(unescaped).collect();
        let field = match error.kind() {
            ValidationErrorKind::Required { property } if path.is_empty() => {
                property.as_str().map(Into::into)
            }
            _ => path.first().cloned(),
        };
        let unexpected = match error.kind() {
            ValidationErrorKind::AdditionalProperties { unexpected }
            | ValidationErrorKind::UnevaluatedProperties { unexpected } => unexpected.clone(),
            _ => Vec::new(),
        };
        Self { field, path, unexpected, message: error.masked_with("the value").to_string() }
    }
}

impl Validator {
    /// `None` if `schema` is broken, or if validating against it might take unbounded time.
    pub fn new(schema: &Value) -> Option<Self> {
        let (mut schema, draft) = (schema.clone(), super::dialect(schema)?);
        schema.as_object_mut()?.remove("$schema");
        let shape = Some(Shape::of(&schema, schema.to_string().len())).filter(Shape::is_bounded)?;
        // This engine never backtracks. A pattern that needs to does not compile, and nothing is validated.
        let patterns =
            PatternOptions::regex().size_limit(MAX_PATTERN_BYTES).dfa_size_limit(MAX_PATTERN_BYTES);
        let options = jsonschema::options().offline().with_draft(draft).should_validate_formats(false);
        Some(Self {
            compiled: super::contained(|| options.with_pattern_options(patterns).build(&schema))?.ok()?,
            weight: shape.weight,
            has_patterns: shape.has_patterns,
        })
    }

    /// `text` has been redacted. `None` too if that has changed what it allows.
    pub(crate) fn compile(text: &str) -> Option<Self> {
        Self::new(
            &super::parse(text).filter(|schema| !(text.contains(MASK) && has_masked_constraint(schema)))?,
        )
    }

    /// The first faults of `value`, each as `explain` puts it. `None` if it is too large to be validated.
    pub fn faults<T>(&self, value: &Value, explain: impl Fn(&ValidationError) -> T) -> Option<Vec<T>> {
        let errors = || self.compiled.iter_errors(value).take(MAX_FAULTS);
        self.can_afford(self.size_of(value))
            .then(|| super::contained(|| errors().map(|it| explain(&it)).collect()))?
    }

    fn can_afford(&self, size: usize) -> bool {
        size.saturating_mul(self.weight) <= MAX_WORK
    }

    fn size_of(&self, value: &Value) -> usize {
        let of_text = |text: &str| if self.has_patterns { text.len() } else { text.len() / BYTES_PER_PART };
        1 + match value {
            Value::String(text) => of_text(text),
            Value::Array(items) => items.iter().map(|item| self.size_of(item)).sum(),
            Value::Object(members) => members.iter().map(|(key, it)| of_text(key) + self.size_of(it)).sum(),
            _ => 0,
        }
    }

    /// The indexer asks this of every call, so a text that may be too large is not even parsed.
    pub(crate) fn mismatch(&self, instance: &str) -> Option<Mismatch> {
        let value = self.can_afford(instance.len()).then(|| serde_json::from_str(instance).ok())??;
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_schema_whose_work_has_no_bound_gives_no_validator() {
        for schema in [
            json!({"properties": {"next": {"$ref": "#"}}}),
            json!({"$ref": "https://a.example/schema"}),
            json!({"pattern": "(?=a)b"}),
            json!({"type": 5}),
        ] {
            assert!(Validator::new(&schema).is_none(), "{schema}");
        }
    }

    #[test]
    fn a_fault_says_where_it_is() {
        let line = json!({"properties": {"n": {"type": "integer"}}, "additionalProperties": false});
        let schema = json!({"properties": {"a/b": {"items": line}}}).to_string();
        let places: Vec<_> = input_faults(&schema, r#"{"a/b": [{"n": "1"}, {"m": 1}]}"#)
            .into_iter()
            .map(|fault| (fault.path.join(" "), fault.unexpected.join(" ")))
            .collect();
        assert_eq!(places, [("a/b 0 n".into(), String::new()), ("a/b 1".into(), "m".into())]);
    }

    #[test]
    fn a_long_text_is_too_large_only_for_a_pattern() {
        let value = json!({"text": "a".repeat(1 << 20), "limit": 51});
        let faults = |text: Value| {
            let schema = json!({"properties": {"text": text, "limit": {"maximum": 50}}});
            Validator::new(&schema).unwrap().faults(&value, |error| error.instance_path().to_string())
        };
        assert_eq!(faults(json!({"type": "string"})), Some(vec!["/limit".to_owned()]));
        assert_eq!(faults(json!({"pattern": "^a+$"})), None);
    }
}
