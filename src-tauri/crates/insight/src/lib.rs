//! What the recorded calls mean: why a run failed, what needs a look, what a server costs, and the tools playbook.
//!
//! `query` counts and lists. This crate judges, and writes the sentences.

mod attention;
pub mod clock;
pub mod compare;
pub mod cost;
pub mod diagnosis;
pub mod failure;
mod history;
pub mod imports;
pub mod notices;
pub mod playbook;
pub mod retention;
pub mod runs;
pub mod tokens;
