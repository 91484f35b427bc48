//! Which calls and turns a collector has yet to get. The queue is in the store, so that no outage leaves a gap.
//!
//! A span cannot be changed once it is sent. So a call waits until it has ended and its agent is known, and a turn
//! until it is over. Nothing here takes the index lock.

use std::time::Duration;

use chrono::{DateTime, Utc};
use rusqlite::{Connection, OptionalExtension, Transaction, TransactionBehavior, named_params};
use scry_db::{
    Error,
    columns::{self, AsJson},
};
use scry_ingest::transcripts::Client;
use serde::{Deserialize, Serialize};

/// How many ids one transaction looks at.
const ENQUEUE_IDS: i64 = 20_000;
/// A delivery that could not be noted is made again, so noting one waits out a long batch of the indexer.
const PATIENCE: Duration = Duration::from_secs(60);

/// A call that a transcript may yet name gets a minute for that. `abs` keeps a clock that jumped from holding it.
const CALL_IS_DUE: &str = "(:at_once OR late
    OR NOT (:transcripts AND tool_use_id IS NOT NULL OR tool IS NOT NULL AND coalesce(client, '') IN (SELECT value FROM json_each(:by_content)))
    OR (turn_id IS NOT NULL AND agent IS NOT NULL) OR abs(:now - started_at - coalesce(duration_us, 0)) > 60e6)";
/// No client says that a turn is over. This is how long one must have been quiet, in microseconds.
const TURN_IS_DUE: &str = "(:at_once OR abs(:now - turns.ended_at) >= CASE
    WHEN source = 'model' THEN iif(open_journal IS NULL, 0, 3600e6)
    WHEN EXISTS (SELECT 1 FROM calls WHERE turn_id = turns.id AND status = 'pending')
        OR EXISTS (SELECT 1 FROM tool_uses WHERE turn_id = turns.id AND ended_at IS NULL) THEN 3600e6
    WHEN EXISTS (SELECT 1 FROM turns next WHERE next.session_id = turns.session_id AND next.started_at > turns.ended_at)
        OR (SELECT kind = 'text' AND agent_id IS NULL FROM steps WHERE turn_id = turns.id ORDER BY at DESC, id DESC) THEN 15e6
    ELSE 300e6 END)";

/// How sending has gone since it was turned on.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct Delivery {
    pub sent_spans: u64,
    /// The spans that were dropped, because the collector rejected them or they could not be built, and the latest reason.
    pub rejected_spans: u64,
    pub rejection: Option<String>,
    pub last_sent_at: Option<DateTime<Utc>>,
    /// Why the latest attempt failed, if it did.
    pub last_error: Option<String>,
    /// Failed attempts in a row.
    pub failures: u32,
    pub retry_at: Option<DateTime<Utc>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unsent {
    Call(i64),
    /// A call whose span went before its turn was known.
    Attribution(i64),
    Turn(i64),
}

pub struct Outbox<'a>(pub &'a Connection);

impl Outbox<'_> {
    /// Queues the calls that are new and started from `since` on. Another `since` starts the queue afresh.
    pub fn fill(&self, since: DateTime<Utc>) -> Result<(), Error> {
        let since = since.timestamp_micros();
        loop {
            let sql = "SELECT (SELECT last_call FROM outbox WHERE since = ?), (SELECT coalesce(max(id), 0) FROM calls)";
            let (queued, last): (Option<i64>, i64) = self.0.query_row(sql, [since], |row| row.try_into())?;
            if queued.is_some_and(|queued| queued >= last) {
                return Ok(());
            }
            let transaction = self.begin()?;
            if let Some(queued) = queued {
                let until = last.min(queued + ENQUEUE_IDS);
                // Whoever recorded an imported call sends it.
                let sql = "INSERT OR IGNORE INTO unsent_calls (call_id) SELECT id FROM calls
                           WHERE id > ? AND id <= ? AND +started_at >= ? AND origin_id IS NULL";
                transaction.execute(sql, [queued, until, since])?;
                transaction.execute("UPDATE outbox SET last_call = ?", [until])?;
            } else {
                empty(&transaction)?;
                let sql = "INSERT INTO outbox (since, last_call)
                           SELECT ?1, coalesce(min(+id) - 1, ?2) FROM calls WHERE started_at >= ?1";
                transaction.execute(sql, [since, last])?;
            }
            transaction.commit()?;
        }
    }

    /// At most `limit` things that can go now. `at_once` waits for no transcript, and for no turn's end.
    pub fn due(&self, followed: &[&Client], at_once: bool, limit: u32) -> Result<Vec<Unsent>, Error> {
        let now = Utc::now().timestamp_micros();
        let sql = format!(
            "SELECT id, late FROM unsent_calls CROSS JOIN calls ON id = call_id
             WHERE status != 'pending' AND {CALL_IS_DUE} LIMIT {limit}"
        );
        let by_content =
            AsJson(Vec::from_iter(followed.iter().filter(|it| it.joins_by_content()).map(|it| it.wire_name)));
        let by_id = followed.iter().any(|client| client.sends_ids());
        let values = named_params! {":now": now, ":at_once": at_once, ":transcripts": by_id, ":by_content": by_content};
        let calls = columns::all(self.0, &sql, values, |row| {
            let (id, late) = row.try_into()?;
            Ok(if late { Unsent::Attribution(id) } else { Unsent::Call(id) })
        })?;
        // A turn goes after its calls, each of which would queue it again.
        if !calls.is_empty() {
            return Ok(calls);
        }
        let sql = format!(
            "SELECT id FROM unsent_turns CROSS JOIN turns ON id = unsent_turns.turn_id WHERE {TURN_IS_DUE} LIMIT {limit}"
        );
        let values = named_params! {":now": now, ":at_once": at_once};
        Ok(columns::all(self.0, &sql, values, |row| row.get(0).map(Unsent::Turn))?)
    }

    /// Takes what was delivered off the queue. Each call comes with the turn under which it went.
    pub fn mark_sent(&self, sent: &[(Unsent, Option<i64>)], delivery: &Delivery) -> Result<(), Error> {
        let transaction = self.begin()?;
        let run = |sql, id: i64| transaction.prepare_cached(sql)?.execute([id]);
        for &(unsent, turn) in sent {
            match (unsent, turn) {
                (Unsent::Turn(id), _) => run("DELETE FROM unsent_turns WHERE turn_id = ?", id)?,
                (Unsent::Call(id) | Unsent::Attribution(id), Some(turn)) => {
                    run("INSERT OR IGNORE INTO unsent_turns VALUES (?)", turn)?;
                    run("DELETE FROM unsent_calls WHERE call_id = ?", id)?
                }
                (Unsent::Call(id) | Unsent::Attribution(id), None) => {
                    run("DELETE FROM unsent_calls WHERE call_id = ?", id)?;
                    // It may have been attributed while it was on its way.
                    run(
                        "INSERT INTO unsent_calls SELECT id, TRUE FROM calls JOIN outbox WHERE id = ? AND turn_id IS NOT NULL",
                        id,
                    )?
                }
            };
        }
        transaction.execute("UPDATE outbox SET delivery = ?", [AsJson(delivery)])?;
        Ok(transaction.commit()?)
    }

    pub fn delivery(&self) -> Result<Delivery, Error> {
        let stored = self.0.query_row("SELECT delivery FROM outbox", [], |row| row.get::<_, String>(0));
        Ok(stored.optional()?.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default())
    }

    /// The ended calls, and the turns, that have not gone yet.
    pub fn waiting(&self) -> Result<(u32, u32), Error> {
        let sql = "SELECT (SELECT count(*) FROM unsent_calls CROSS JOIN calls ON id = call_id WHERE status != 'pending')
                + (SELECT count(*) FROM outbox CROSS JOIN calls ON id > last_call
                   WHERE +started_at >= since AND origin_id IS NULL AND status != 'pending'),
            (SELECT count(*) FROM unsent_turns CROSS JOIN turns ON id = turn_id)";
        Ok(self.0.query_row(sql, [], |row| row.try_into())?)
    }

    pub fn clear(&self) -> Result<(), Error> {
        let transaction = self.begin()?;
        empty(&transaction)?;
        Ok(transaction.commit()?)
    }

    fn begin(&self) -> rusqlite::Result<Transaction<'_>> {
        self.0.busy_timeout(PATIENCE)?;
        Transaction::new_unchecked(self.0, TransactionBehavior::Immediate)
    }
}

fn empty(db: &Connection) -> rusqlite::Result<()> {
    db.execute_batch("DELETE FROM outbox; DELETE FROM unsent_calls; DELETE FROM unsent_turns;")
}
