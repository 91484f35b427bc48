//! Writing `traces.db`.
//!
//! | Module | Does |
//! |---|---|
//! | [`index`] | Takes in all that waits: `journals`, and then [`transcripts`]. Both store their calls through `calls` |
//! | [`captures`] | Takes in what another store exported |
//! | [`masking`] | Applies a later redaction rule to what is stored, and erases what it hides |
//! | [`deletion`], [`retention`] | Delete on request, and by age and size |
//! | `review` | Keeps what the user has accepted or dismissed |
//!
//! Each works through a [`Writer`], and they take turns under the index lock.

mod batches;
mod blocks;
mod calls;
pub mod captures;
pub mod deletion;
mod error;
mod ids;
pub mod index;
mod journals;
pub mod masking;
mod repair;
pub mod retention;
mod review;
mod search;
pub mod transcripts;
mod writer;

pub use error::Error;
pub use writer::{Hooks, Writer};

/// A file that fills again if it is lost, so one that cannot be read counts as empty.
fn read_or_default<T: serde::de::DeserializeOwned + Default>(path: &std::path::Path) -> T {
    let read = std::fs::read(path).and_then(|json| Ok(serde_json::from_slice(&json)?));
    read.unwrap_or_else(|cause| {
        if cause.kind() != std::io::ErrorKind::NotFound {
            tracing::warn!("cannot read {}: {cause}", path.display());
        }
        T::default()
    })
}
