//! The stdio relay, its process tree and the journal format.

pub mod journal;
