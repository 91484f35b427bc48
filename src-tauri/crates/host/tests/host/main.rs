//! The client against servers that run in Node, with no relay between them.

mod comparison;
mod fresh;
mod modern;
mod probe;
mod replay;
mod scripted;
mod sessions;
