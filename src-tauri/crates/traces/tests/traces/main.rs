//! The indexer and the queries, over real journals and a real database.

mod agreement;
mod changes;
mod charts;
mod damage;
mod deleting;
mod faults;
mod filters;
mod http;
mod indexing;
mod keeping;
mod masking;
mod notices;
mod properties;
mod recorder;
mod scale;
mod search;
mod timeouts;
