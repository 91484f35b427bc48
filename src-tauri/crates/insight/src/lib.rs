//! What the recorded calls mean: why a run failed, what needs a look, what a server costs, and what to change.
//!
//! `query` counts and lists. This crate judges, and writes the sentences.

pub mod advice;
mod attention;
pub mod clock;
pub mod compare;
pub mod cost;
pub mod diagnosis;
mod earlier;
pub mod failure;
pub mod health;
mod history;
pub mod imports;
pub mod lessons;
pub mod live;
pub mod notices;
pub mod playbook;
pub mod retention;
mod rule_notices;
pub mod rules;
pub mod runs;
pub mod tokens;
