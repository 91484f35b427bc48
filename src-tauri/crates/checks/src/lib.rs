//! The protocol's rules, and what a server's definitions cost. Nothing here does I/O.
//!
//! [`rules`] is the one table of [`Rule`]s. An [`Inspector`] applies it to the messages of a connection, for
//! the indexer and the probe alike, and gives [`Finding`]s. A [`Report`] gathers those for a reader.
//! An [`HttpExchange`] applies the rules of that transport to one request and its response.
//! [`drift`] compares two versions of a server's tools, and [`tokens`] estimates the size of a text.
//! A [`Validator`] checks a value against a JSON Schema in bounded time.

mod catalog;
pub mod drift;
mod finding;
mod http;
mod inspector;
mod numbers;
mod report;
mod revision;
pub mod rules;
mod schema;
pub mod tokens;

pub use catalog::Catalog;
pub use finding::Finding;
pub use http::{Headers, HttpExchange};
pub use inspector::{HttpContext, Inspector, MAX_PAGES, Observed, ToolsPage, Verdict};
pub use jsonschema::{ValidationError, error::ValidationErrorKind};
pub use report::{Excerpts, Report, Reported};
pub use revision::Revision;
pub use rules::{Rule, Severity, Side};
pub use schema::{InputFault, Validator, input_faults};
