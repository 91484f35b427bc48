//! Storing calls, wherever they are from.
//!
//! [`drafts`] writes the calls that a batch touched, and [`frames`] their messages. [`attribution`] joins the wire to
//! the transcripts, which may also tell of [`timeouts`]. [`steps`] are the conversation around the calls.
//! [`tokens`] counts the results that were stored without a count.

pub mod attribution;
pub mod drafts;
pub mod frames;
pub mod steps;
pub mod timeouts;
pub mod tokens;
