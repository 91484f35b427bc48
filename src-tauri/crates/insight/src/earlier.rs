//! What each call's session had done before it. These are the filter's `after.ok:`, `after.running:` and `repeat:`,
//! worked out once for all calls.

use std::collections::{BTreeSet, HashMap};

use scry_db::{
    Db, Error,
    sequences::{NAME, REPEAT_WITHIN_US, RUNNING_UNTIL, SAME_CALL, SESSION, SUCCEEDED_AT, TOOL_CALLS},
};

use crate::history::{History, Numbers, ToolCall};

pub struct Earlier {
    /// Each `server/tool`, by its number.
    names: Vec<String>,
    /// For each session, when each tool first succeeded in it.
    successes: Vec<Vec<(usize, i64)>>,
    /// Likewise when it first failed.
    failures: Vec<Vec<(usize, i64)>>,
    /// By a call's id.
    running: HashMap<i64, Vec<usize>>,
    repeats: BTreeSet<i64>,
}

struct Row {
    id: i64,
    started_at: i64,
    session: usize,
    name: usize,
    same_call: usize,
    succeeded_at: Option<i64>,
    running_until: Option<i64>,
}

impl Earlier {
    /// It reads the whole of each session, whichever of its calls the history has.
    pub fn of(db: &Db, history: &History) -> Result<Self, Error> {
        let sql = format!(
            "SELECT id, started_at, sessions.key, {NAME}, concat(sessions.key, '|', {SAME_CALL}), {SUCCEEDED_AT},
                    {RUNNING_UNTIL}
             FROM calls CROSS JOIN sessions ON sessions.name = concat({SESSION}) WHERE {TOOL_CALLS}"
        );
        let sql =
            format!("WITH sessions AS MATERIALIZED (SELECT key, value AS name FROM json_each(?)) {sql}");
        let (mut names, mut same_calls) = (Numbers::default(), Numbers::default());
        let mut rows =
            scry_db::columns::all(db, &sql, [serde_json::json!(history.sessions).to_string()], |row| {
                let text = |column| row.get_ref(column)?.as_str().map_err(rusqlite::Error::from);
                Ok(Row {
                    id: row.get(0)?,
                    started_at: row.get(1)?,
                    session: row.get::<_, u32>(2)? as usize,
                    name: names.of(text(3)?),
                    same_call: same_calls.of(text(4)?),
                    succeeded_at: row.get(5)?,
                    running_until: row.get(6)?,
                })
            })?;
        rows.sort_unstable_by_key(|row| (row.started_at, row.id));

        let mut successes = vec![Vec::<(usize, i64)>::new(); history.sessions.len()];
        let (mut failures, mut unfinished) = (successes.clone(), successes.clone());
        let (mut running, mut repeats) = (HashMap::new(), BTreeSet::new());
        let mut last_sent = vec![None::<i64>; rows.len()];
        for row in &rows {
            let unfinished = &mut unfinished[row.session];
            unfinished.retain(|(_, until)| *until > row.started_at);
            if !unfinished.is_empty() {
                running.insert(row.id, Vec::from_iter(unfinished.iter().map(|(name, _)| *name)));
            }
            note(unfinished, row.name, row.running_until, i64::max);
            note(&mut successes[row.session], row.name, row.succeeded_at, i64::min);
            note(
                &mut failures[row.session],
                row.name,
                row.succeeded_at.is_none().then_some(row.started_at),
                i64::min,
            );
            let sent = last_sent[row.same_call].replace(row.started_at);
            repeats.extend(sent.filter(|sent| row.started_at - sent <= REPEAT_WITHIN_US).map(|_| row.id));
        }
        Ok(Self { names: names.into_names(), successes, failures, running, repeats })
    }

    /// Each `server/tool` that had succeeded in the call's session.
    pub fn succeeded(&self, call: &ToolCall) -> impl Iterator<Item = &str> {
        self.before(call, &self.successes[call.session])
    }

    /// Each that it had called without success.
    pub fn failed(&self, call: &ToolCall) -> impl Iterator<Item = &str> {
        self.before(call, &self.failures[call.session])
    }

    fn before<'a>(&'a self, call: &ToolCall, times: &'a [(usize, i64)]) -> impl Iterator<Item = &'a str> {
        let start = call.started_at.timestamp_micros();
        times.iter().filter(move |(_, at)| *at <= start).map(|(name, _)| self.names[*name].as_str())
    }

    /// Each that was still running in it.
    pub fn running(&self, call: &ToolCall) -> impl Iterator<Item = &str> {
        self.running.get(&call.id).into_iter().flatten().map(|name| self.names[*name].as_str())
    }

    pub fn is_repeat(&self, call: &ToolCall) -> bool {
        self.repeats.contains(&call.id)
    }
}

/// Keeps one time for each name.
fn note(times: &mut Vec<(usize, i64)>, name: usize, time: Option<i64>, choose: fn(i64, i64) -> i64) {
    match (times.iter_mut().find(|(known, _)| *known == name), time) {
        (Some((_, kept)), Some(time)) => *kept = choose(*kept, time),
        (None, Some(time)) => times.push((name, time)),
        (_, None) => {}
    }
}
