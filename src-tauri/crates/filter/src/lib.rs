//! The one filter language: `server:github status:error duration>500ms -tool:echo "rate limit"`.
//!
//! [`syntax`] cuts the text into terms, [`keys`] says what each key means, [`values`] reads times, spans and sizes,
//! and [`parse`] makes a [`Filter`] of them. That is a typed tree, which knows no SQL: [`matching`] tries it on one
//! call in memory, and the `query` crate on the store. Both leave a term on arguments to [`argument`]. [`complete`]
//! suggests what to type next.

mod argument;
pub mod calendar;
mod complete;
mod complete_argument;
mod keys;
mod matching;
mod parse;
mod parts;
mod syntax;
mod tree;
mod values;

pub use argument::Argument;
pub use complete::{Completion, Completions, Recorded, complete};
pub use matching::Value;
pub use parse::BadFilter;
pub use syntax::{Span, Term, quote, term, term_or_unknown};
pub use tree::{Clause, Condition, Field, Filter, Test, Words};
pub use values::{count, period, size, span};
