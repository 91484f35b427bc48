//! What the file system, git and the `PATH` say.

pub mod git;
pub mod paths;
pub mod programs;
