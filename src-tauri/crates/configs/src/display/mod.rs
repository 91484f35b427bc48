//! What a person sees of a config. The file keeps its secrets, and these hide them.

pub mod diff;
pub mod mask;
pub mod snippet;
