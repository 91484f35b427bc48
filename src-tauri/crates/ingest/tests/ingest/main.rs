//! Indexing, masking, deleting and repair, over real journals and a real database.

mod damage;
mod deleting;
mod faults;
mod http;
mod indexing;
mod keeping;
mod masking;
mod properties;
mod timeouts;
mod tokens;
mod transcripts;
