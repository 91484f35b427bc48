//! Which tool calls came before another: the filter's `after:`, `after.ok:`, `after.running:` and `repeat:`.

use std::{
    collections::{BTreeMap, HashMap},
    hash::Hash,
    sync::LazyLock,
};

use rusqlite::functions::{Aggregate, Context};

pub const WITHIN_US: i64 = 300_000_000;
/// Those that are [the server's own](crate::edit::BY_SERVER).
pub const TOOL_CALLS: &str = "method = 'tools/call' AND tool IS NOT NULL AND intervention IS NULL";
/// Equal for the calls of one agent.
pub const CALLER: &str = "concat(project, '|', client, '|', session_id, '|', agent, '|', agent_id)";

/// A call's connection as its client sees it. Keep-alive's restarts all count as the first.
macro_rules! client_connection {
    () => {
        "coalesce((SELECT first.id FROM connections run JOIN connections first ON first.journal_id = run.continues_first
                   WHERE run.id = connection_id), connection_id)"
    };
}

/// What tells two callers of one server apart when their client names no session.
pub const RUN: &str = concat!("iif(session_id IS NULL, ", client_connection!(), ", NULL)");
/// Equal for the calls of one session. Where a client names none, its connection stands for it.
pub const SESSION: &str = concat!("coalesce(session_id, ", client_connection!(), ", -turn_id, -id)");

/// A call's `server/tool`.
pub const NAME: &str = "(server || '/' || tool)";
/// When a call succeeded, if it did.
pub const SUCCEEDED_AT: &str = "iif(status = 'ok', started_at + coalesce(duration_us, 0), NULL)";
/// Until when a call ran. A transcript does not tell a call that runs from one that waits for its turn.
pub const RUNNING_UNTIL: &str =
    "iif(source = 'wire', iif(status = 'pending', 9223372036854775807, started_at + duration_us), NULL)";

/// Equal, within a session, for the calls of one agent with the same arguments and an outcome of the same size.
pub const SAME_CALL: &str =
    "concat(agent, '|', agent_id, '|', server, '|', fingerprint, '|', status, '|', result_tokens)";
pub const REPEAT_WITHIN_US: i64 = 6 * WITHIN_US;

/// `yes` or `no`.
pub static REPEAT: LazyLock<String> = LazyLock::new(|| {
    format!(
        "iif(id IN (SELECT id FROM (
            SELECT id, started_at - lag(started_at) OVER (PARTITION BY {SESSION}, {SAME_CALL} ORDER BY started_at, id) AS gap
            FROM calls WHERE {TOOL_CALLS}
         ) WHERE gap <= {REPEAT_WITHIN_US}), 'yes', 'no')"
    )
});

/// The condition for the calls sent when one of their session, whose [`NAME`] meets `condition`, had succeeded.
pub fn after_success(condition: &str) -> String {
    in_session(&format!("min(iif({condition}, {SUCCEEDED_AT}, NULL))"), "<=")
}

/// The same for one that was still running.
pub fn while_running(condition: &str) -> String {
    in_session(&format!("max(iif({condition}, {RUNNING_UNTIL}, NULL))"), ">")
}

fn in_session(time_of_earlier: &str, compared_to_start: &str) -> String {
    format!(
        "id IN (SELECT id FROM (
            SELECT id, started_at, {time_of_earlier} OVER (
                PARTITION BY {SESSION} ORDER BY started_at, id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING
            ) AS earlier FROM calls WHERE {TOOL_CALLS}
         ) WHERE earlier {compared_to_start} started_at)"
    )
}

/// Follows each caller through tool calls that are given oldest first. `C` stands for a caller, and `T` for a call.
pub struct Sequences<C, T> {
    callers: HashMap<C, Vec<Latest<T>>>,
}

/// A caller's latest call in one run of one server.
struct Latest<T> {
    server: String,
    run: Option<i64>,
    at: i64,
    call: T,
}

impl<C, T> Default for Sequences<C, T> {
    fn default() -> Self {
        Self { callers: HashMap::new() }
    }
}

impl<C: Hash + Eq, T: Clone> Sequences<C, T> {
    /// Adds a call, and returns the one before it. A call in another run of the same server is another window's.
    pub fn push(&mut self, caller: C, server: &str, run: Option<i64>, at: i64, call: T) -> Option<T> {
        let recent = self.callers.entry(caller).or_default();
        recent.retain(|earlier| at - earlier.at <= WITHIN_US);
        let previous = recent.iter().rfind(|earlier| earlier.server != server || earlier.run == run);
        let previous = previous.map(|earlier| earlier.call.clone());
        recent.retain(|earlier| earlier.server != server || earlier.run != run);
        recent.push(Latest { server: server.to_owned(), run, at, call });
        previous
    }
}

/// The `server/tool` of the call before, in the condition of [`following`].
pub const PREVIOUS: &str = "previous.key";

/// The condition for the calls from `since` on whose [`PREVIOUS`] meets `condition`.
pub fn following(condition: &str, since: Option<i64>) -> String {
    format!(
        "id IN (SELECT follower.value FROM json_each((
            SELECT followers({CALLER}, server, {RUN}, started_at, tool, id ORDER BY started_at, id)
            FROM calls WHERE {TOOL_CALLS} AND started_at >= {}
         )) previous, json_each(previous.value) follower WHERE {condition})",
        since.unwrap_or(0).saturating_sub(WITHIN_US)
    )
}

/// Gives a JSON object from each `server/tool` to the ids of the calls that came right after one of its own.
pub struct Followers;

type Followed = (Sequences<String, String>, BTreeMap<String, Vec<i64>>);

impl Aggregate<Followed, String> for Followers {
    fn init(&self, _: &mut Context) -> rusqlite::Result<Followed> {
        Ok((Sequences::default(), BTreeMap::new()))
    }

    fn step(&self, row: &mut Context, (sequences, followers): &mut Followed) -> rusqlite::Result<()> {
        let (caller, server, tool): (String, String, String) = (row.get(0)?, row.get(1)?, row.get(4)?);
        let name = format!("{server}/{tool}");
        if let Some(previous) = sequences.push(caller, &server, row.get(2)?, row.get(3)?, name) {
            followers.entry(previous).or_default().push(row.get(5)?);
        }
        Ok(())
    }

    fn finalize(&self, _: &mut Context, followed: Option<Followed>) -> rusqlite::Result<String> {
        Ok(serde_json::json!(followed.map(|(_, followers)| followers).unwrap_or_default()).to_string())
    }
}
