//! The fingerprints of the servers that ran last, kept beyond their journals. A transcript is read later, and repeats
//! what a server said.
//!
//! They are in a file of their own, so that a copy of the database offers no way to test guesses of a password.

use std::{cmp::Reverse, collections::HashMap};

use scry_home::{DataDir, files};
use scry_journal::Header;
use scry_redact::{Fingerprints, Redactor};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

/// Each run costs a pass over the text of transcripts.
const MAX_RUNS: usize = 32;
/// A server's runs mostly have the same secrets, but one may just have been replaced.
const RUNS_PER_SERVER: usize = 2;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Run {
    /// A hash of its name and project.
    server: u64,
    started_at: i64,
    secrets: Fingerprints,
}

/// Those of a server's environment, and of the secrets in its command. A relay compiles no pattern to find the latter.
pub(super) fn of_server(header: &Header, redactor: &Redactor) -> Fingerprints {
    let in_command = redactor.secrets_of_launch(&[], &header.command, &[]);
    header.secrets.clone().and(in_command, xxh3_64(header.connection.as_bytes()))
}

/// Adds the fingerprints in these headers to those that are kept, and returns `redactor` knowing them all.
pub(crate) fn remember_secrets(data: &DataDir, headers: &[Header], redactor: &Redactor) -> Redactor {
    let path = data.fingerprints();
    let kept: Vec<Run> = crate::read_or_default(&path);
    let new = headers.iter().map(|header| Run {
        server: xxh3_64(format!("{:?}", (&header.server, &header.project)).as_bytes()),
        started_at: header.started_at,
        secrets: of_server(header, redactor),
    });
    let mut runs: Vec<_> = new.filter(|run| !run.secrets.is_empty()).chain(kept.iter().cloned()).collect();
    runs.sort_by_key(|run| (Reverse(run.started_at), run.server));
    runs.dedup();
    let mut counts = HashMap::new();
    runs.retain(|run| {
        *counts.entry(run.server).and_modify(|count| *count += 1).or_insert(1) <= RUNS_PER_SERVER
    });
    runs.truncate(MAX_RUNS);
    // On a full disk, indexing is what makes room.
    if runs != kept
        && let Err(cause) =
            serde_json::to_vec(&runs).map_err(Into::into).and_then(|json| files::write_private(&path, &json))
    {
        tracing::error!("cannot write {}: {cause}", path.display());
    }
    runs.iter().fold(redactor.clone(), |redactor, run| redactor.knowing(&run.secrets))
}
