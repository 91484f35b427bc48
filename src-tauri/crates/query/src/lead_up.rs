//! The calls that led up to another: the earlier ones on its connection, whose effects it may depend on.
//!
//! A call that only a transcript tells of has no connection. Its session's calls to the same server stand in.

/// Leaves out what only opens a connection or describes its server.
const IS_WORK: &str =
    "method NOT IN ('initialize', 'server/discover', 'ping', 'subscriptions/listen', 'tools/list',
                                      'prompts/list', 'resources/list', 'resources/templates/list')";

/// A query for the ids of the calls that led up to those in `chosen`, a table of ids, and are not in it.
pub fn of_all(chosen: &str) -> String {
    let is_other_work = format!("{IS_WORK} AND calls.id NOT IN {chosen}");
    format!(
        "SELECT calls.id FROM (SELECT connection_id AS run, max(started_at) AS until, max(id) AS last FROM calls
                               WHERE id IN {chosen} GROUP BY 1)
         JOIN calls ON connection_id = run WHERE (started_at, calls.id) < (until, last) AND {is_other_work}
         UNION ALL
         SELECT calls.id FROM (SELECT session_id AS session, server AS name, max(started_at) AS until, max(id) AS last
                               FROM calls WHERE id IN {chosen} AND connection_id IS NULL GROUP BY 1, 2)
         JOIN calls ON session_id = session AND server = name AND connection_id IS NULL
         WHERE (started_at, calls.id) < (until, last) AND {is_other_work}"
    )
}
