//! Storing calls, wherever they are from.
//!
//! [`drafts`] writes the calls that a batch touched, and [`frames`] their messages. [`attribution`] says who made a call,
//! as far as the wire tells, and [`threads`] which turn a sub-agent's belongs to. [`joins`] finds it in a transcript by
//! its id, and [`matching`] by its content. That may also tell of [`timeouts`], and of [`servers`] by other names.
//! [`steps`] are the conversation around the calls.
//! [`tokens`] counts the results that were stored without a count, and [`edits`] follows up what rules did.

pub mod attribution;
pub mod drafts;
pub mod edits;
pub mod frames;
pub mod joins;
pub mod matching;
pub(crate) mod received;
pub mod servers;
pub mod steps;
pub mod threads;
pub mod timeouts;
pub mod tokens;
