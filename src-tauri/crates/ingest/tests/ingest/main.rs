//! Indexing, masking, deleting and repair, over real journals and a real database.

mod clients;
mod damage;
mod deleting;
mod faults;
mod http;
mod indexing;
mod keeping;
mod masking;
mod matching;
mod properties;
mod rules;
mod timeouts;
mod tokens;
mod transcripts;
