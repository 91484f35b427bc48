//! What lets a capture stand alone: its connections' handshakes, the definitions and roots in force for its calls,
//! and what the server asked the client while those ran.
//!
//! Those that the filter did not pick are written as frames without a call, so that a capture's calls stay the
//! chosen ones. An import stores them so, and passes them on from there.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use rusqlite::{Connection, params};
use scry_db::{
    body::{Body, FRAME_TEXT},
    columns,
};
use scry_wire::{
    Message,
    handshake::{DISCOVER, INITIALIZE, LISTS, is_opening},
};

/// How many earlier connections are searched for what a client knew without asking again.
const EARLIER: u32 = 20;
/// A legacy server sends these as requests of its own, and a replay has to answer them again.
const QUESTIONS: [&str; 2] = ["elicitation/create", "sampling/createMessage"];

/// A handshake, a question, or a list with all its pages.
struct Exchange {
    at: i64,
    /// Less those of picked calls, which are written with them.
    frames: Vec<i64>,
}

/// By method, oldest first.
type Exchanges = BTreeMap<String, Vec<Exchange>>;

/// The ids of the frames, each request before its response. A connection that lends some is picked too.
pub fn pick(db: &Connection) -> rusqlite::Result<Vec<i64>> {
    let sql =
        "SELECT DISTINCT connection_id FROM calls WHERE id IN picked_calls AND connection_id IS NOT NULL";
    let mut frames = Vec::new();
    for connection in numbers(db, sql, [])? {
        let sql = "SELECT started_at, started_at + duration_us FROM calls
                   WHERE connection_id = ? AND +id IN picked_calls ORDER BY 1";
        let calls: Vec<(i64, Option<i64>)> = columns::all(db, sql, [connection], |row| row.try_into())?;
        let own = exchanges(db, connection)?;
        for (method, of_method) in &own {
            let after = |time: i64| of_method.partition_point(|it| it.at <= time);
            let mut places = BTreeSet::new();
            for &(start, end) in &calls {
                if QUESTIONS.contains(&method.as_str()) {
                    places.extend(after(start - 1)..end.map_or(of_method.len(), after));
                } else {
                    // Before the first, the first is the best that is known.
                    places.insert(after(start).saturating_sub(1));
                }
            }
            frames.extend(places.into_iter().flat_map(|place| &of_method[place].frames));
        }
        frames.extend(borrow(db, connection, lacking(db, connection, &own)?, calls[0].0)?);
    }
    let mut seen = HashSet::new();
    frames.retain(|frame| seen.insert(*frame));
    Ok(frames)
}

/// The methods that the connection's picked calls rest on, and that it never sent.
fn lacking(db: &Connection, connection: i64, own: &Exchanges) -> rusqlite::Result<Vec<&'static str>> {
    let sql = "SELECT DISTINCT method FROM calls WHERE connection_id = ? AND +id IN picked_calls";
    let used: Vec<String> =
        db.prepare_cached(sql)?.query_map([connection], |row| row.get(0))?.collect::<Result<_, _>>()?;
    let is_used = |feature: &str| used.iter().any(|method| method.split('/').next() == Some(feature));
    let lists = LISTS.iter().filter(|list| is_used(list.2)).map(|list| list.0);
    let discovery = (!own.contains_key(INITIALIZE)).then_some(DISCOVER);
    Ok(lists.chain(discovery).filter(|method| !own.contains_key(*method)).collect())
}

/// A client may discover a server in a process of its own, and keeps its lists across a restart.
fn borrow(
    db: &Connection,
    connection: i64,
    mut methods: Vec<&str>,
    until: i64,
) -> rusqlite::Result<Vec<i64>> {
    let mut frames = Vec::new();
    if methods.is_empty() {
        return Ok(frames);
    }
    let sql = "SELECT other.id FROM connections own JOIN connections other USING (server, command)
               WHERE own.id = ?1 AND other.id != ?1 AND other.project IS own.project AND other.client IS own.client
                 AND other.started_at <= ?2 ORDER BY other.started_at DESC LIMIT ?3";
    for other in numbers(db, sql, params![connection, until, EARLIER])? {
        let lent = exchanges(db, other)?;
        let latest = |method: &str| lent.get(method)?.iter().rfind(|it| it.at <= until);
        let (found, left): (Vec<&str>, _) = methods.iter().partition(|method| latest(method).is_some());
        if !found.is_empty() {
            db.prepare_cached("INSERT OR IGNORE INTO picked_connections VALUES (?)")?.execute([other])?;
            let with_handshake = [DISCOVER, INITIALIZE].into_iter().chain(found);
            frames.extend(with_handshake.filter_map(latest).flat_map(|it| &it.frames));
        }
        methods = left;
        if methods.is_empty() {
            break;
        }
    }
    Ok(frames)
}

fn exchanges(db: &Connection, connection: i64) -> rusqlite::Result<Exchanges> {
    let methods =
        [INITIALIZE, DISCOVER, "roots/list"].into_iter().chain(QUESTIONS).chain(LISTS.map(|list| list.0));
    let sql = format!(
        "SELECT frames.at, {FRAME_TEXT}, frames.id, (SELECT max(id) FROM frames it WHERE call_id = calls.id AND role = 'response'),
                status = 'ok', calls.id IN picked_calls
         FROM calls CROSS JOIN frames ON call_id = calls.id AND role = 'request'
         WHERE calls.connection_id = ?1 AND method IN ('{}')
         UNION ALL
         SELECT at, {FRAME_TEXT}, id, (SELECT iif(role = 'response', id, NULL) FROM frames it
                                       WHERE call_id IS NULL AND connection_id = ?1 AND it.id > frames.id
                                         AND role IN ('request', 'response') ORDER BY it.id LIMIT 1), TRUE, FALSE
         FROM frames WHERE call_id IS NULL AND connection_id = ?1 AND role = 'request'
         ORDER BY 1, 3",
        Vec::from_iter(methods).join("', '")
    );
    let (mut query, mut found) = (db.prepare_cached(&sql)?, Exchanges::new());
    let mut rows = query.query([connection])?;
    while let Some(row) = rows.next()? {
        let (at, Body(text), request, response, is_ok, is_picked): (
            i64,
            Body<String>,
            i64,
            Option<i64>,
            bool,
            bool,
        ) = row.try_into()?;
        let Some(scry_wire::Body::Request { method, params }) = Message::parse(&text).map(|it| it.body)
        else {
            continue;
        };
        let frames = [request].into_iter().chain(response).filter(|_| !is_picked);
        if params.get("cursor").is_some() {
            if let Some(list) = found.get_mut(&*method).and_then(|lists| lists.last_mut()) {
                list.frames.extend(frames);
            }
        } else if is_ok || is_opening(&method) || QUESTIONS.contains(&&*method) {
            found.entry(method.into_owned()).or_default().push(Exchange { at, frames: frames.collect() });
        }
    }
    Ok(found)
}

fn numbers(db: &Connection, sql: &str, values: impl rusqlite::Params) -> rusqlite::Result<Vec<i64>> {
    db.prepare_cached(sql)?.query_map(values, |row| row.get(0))?.collect()
}
