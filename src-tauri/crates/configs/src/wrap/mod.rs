//! Wrapping and unwrapping.
//!
//! `requests` says which configs are meant. For each, `plan` reads the files, `draft` goes through the entries and
//! `decide` rules on each server. `apply` writes the result.

pub mod apply;
pub mod built_in;
mod decide;
mod draft;
pub mod plan;
pub mod preview;
pub mod requests;
mod wrapped_files;
