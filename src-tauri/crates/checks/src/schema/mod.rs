//! JSON Schemas from a server, which may be hostile.
//!
//! [`shape`] measures one before any library sees it. [`review`] then judges the schema itself, and a
//! [`Validator`] judges values against it.

mod review;
mod shape;
mod validator;

use jsonschema::Draft;
use serde_json::Value;

pub(crate) use review::{Purpose, review};
pub(crate) use validator::Mismatch;
pub use validator::{InputFault, Validator, input_faults};

const MAX_BYTES: usize = 256 << 10;

/// The indexer retries a batch until it succeeds, so a panic over one odd schema would stop it for good.
fn contained<T>(work: impl FnOnce() -> T) -> Option<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).ok()
}

/// `None` if it is too large or too deep.
fn parse(text: &str) -> Option<Value> {
    (text.len() <= MAX_BYTES).then(|| serde_json::from_str(text).ok())?
}

/// `None` if `$schema` names a dialect that is not a published one.
fn dialect(schema: &Value) -> Option<Draft> {
    const DIALECTS: [(&str, Draft); 5] = [
        ("/draft/2020-12/", Draft::Draft202012),
        ("/draft/2019-09/", Draft::Draft201909),
        ("/draft-07/", Draft::Draft7),
        ("/draft-06/", Draft::Draft6),
        ("/draft-04/", Draft::Draft4),
    ];
    let Some(named) = schema.get("$schema").and_then(Value::as_str) else { return Some(Draft::Draft202012) };
    DIALECTS.iter().find(|(path, _)| named.contains(path)).map(|(_, draft)| *draft)
}
