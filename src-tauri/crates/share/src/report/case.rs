//! All that a report says of one call, as the store has it.

use scry_checks::Reported;
use scry_db::{
    Call, Db, Intervention, Part, Where,
    body::{Body, FRAME_TEXT},
    columns, exchange,
};
use scry_query::{
    calls::{self, Page},
    definitions,
    detail::{self, CallDetail},
    findings,
    frames::{self, OutputLine},
};
use scry_wire::{
    AppliedAction, Direction, Status,
    handshake::INITIALIZE,
    json::{self, Object},
};

use super::homes::Homes;
use crate::Error;

/// How far back a report looks for the calls that led up to one.
const EARLIER_CALLS: u32 = 200;
const STDERR_LINES: usize = 200;
const LATER_LINES: usize = 20;
/// A shorter value is in many a result by chance.
const SHORTEST_ID: usize = 8;

pub struct Case {
    pub detail: CallDetail,
    pub exchange: Exchange,
    pub is_imported: bool,
    pub definition: Option<Definition>,
    pub findings: Vec<Reported>,
    pub initialize: Option<Exchange>,
    /// The same client's latest calls to this server before it, oldest first.
    pub earlier: Vec<Exchange>,
    /// How many there were in all.
    pub earlier_count: usize,
    pub stderr: Stderr,
    /// The server's `roots/list`, with what the client offered.
    pub roots: Option<Exchange>,
    pub homes: Homes,
    /// A legacy server's, with what the client answered, oldest first.
    questions: Vec<Exchange>,
    tools: String,
}

pub struct Exchange {
    pub call: Call,
    pub request: String,
    /// `None` also if it is too large for any report.
    pub response: Option<String>,
    /// A modern server's questions and the retries that answer them, each with its role.
    pub rounds: Vec<(String, String)>,
}

pub struct Definition {
    pub json: String,
    /// Otherwise it is from the server's latest list.
    pub is_from_connection: bool,
}

/// In two parts, so that what later calls wrote cannot crowd out this one's lines.
pub struct Stderr {
    pub until_response: Vec<OutputLine>,
    /// There were earlier lines.
    pub is_cut: bool,
    /// Stderr is a pipe of its own, so these may be about the call too.
    pub just_after: Vec<OutputLine>,
}

impl Stderr {
    fn read(db: &Db, detail: &CallDetail) -> Result<Self, Error> {
        let call = &detail.call;
        let end = detail.frames.last().filter(|_| Status::ANSWERS.contains(&call.status));
        let Some((connection, end)) = call.connection_id.zip(end.map(|frame| frame.at.timestamp_micros()))
        else {
            return Ok(Self {
                until_response: detail.stderr.clone(),
                is_cut: detail.stderr_cut,
                just_after: Vec::new(),
            });
        };
        let from = call.started_at.timestamp_micros() - exchange::STDERR_MARGIN_US;
        let during = frames::stderr().and("at >= ?", from).and("at <= ?", end);
        let (until_response, is_cut) = frames::output_tail(db, connection, during, STDERR_LINES)?;
        let after = frames::stderr().and("at > ?", end).and("at <= ?", end + exchange::STDERR_MARGIN_US);
        let mut just_after = frames::output(db, connection, after, 50 * STDERR_LINES)?;
        just_after.truncate(LATER_LINES);
        Ok(Self { until_response, is_cut, just_after })
    }
}

impl Exchange {
    fn read(db: &Db, call: Call) -> Result<Self, Error> {
        let request = exchange::last_frame(db, call.id, exchange::REQUESTS)?.unwrap_or_default();
        let fits = call.result_bytes.is_none_or(|bytes| bytes < super::MAX_BYTES as i64);
        let response = if fits { exchange::last_frame(db, call.id, exchange::ANSWERS)? } else { None };
        let sql = format!(
            "SELECT role, {FRAME_TEXT} FROM frames WHERE call_id = ?1 AND role IN ('interim', 'retry')
             AND EXISTS (SELECT 1 FROM frames it WHERE it.call_id = ?1 AND it.role = 'retry') ORDER BY frames.id"
        );
        let frames: Vec<(String, Body<String>)> = columns::all(db, &sql, [call.id], |row| row.try_into())?;
        let rounds = frames.into_iter().map(|(role, Body(text))| (role, text)).collect();
        Ok(Self { call, request, response, rounds })
    }

    /// A rule answered it, and the server never saw it.
    pub fn is_scrys_own(&self) -> bool {
        self.call.edit.as_ref().is_some_and(|edit| {
            // The server may have died with such a call in its hands.
            let was_cut_off = edit.rules.iter().any(|rule| rule.action == AppliedAction::KeepAlive);
            edit.intervention == Some(Intervention::Answered) && !was_cut_off
        })
    }

    pub fn arguments(&self) -> String {
        exchange::arguments(&self.request)
    }
}

impl Case {
    pub fn read(db: &Db, id: i64) -> Result<Self, Error> {
        let detail = detail::get(db, id)?;
        let call = &detail.call;
        let before = before(call);
        let with = |method: &str| before.clone().and("method = ?", method.to_owned());
        let work = before.clone().and_with(work_sql(), []);
        let mut earlier = Vec::new();
        for call in calls::matching(db, &work, Page::newest(EARLIER_CALLS))?.into_iter().rev() {
            earlier.push(Exchange::read(db, call)?);
        }
        let sql = format!("SELECT count(*) FROM calls WHERE {}", work.sql());
        let earlier_count = db.query_row(&sql, work.params(), |row| row.get::<_, u32>(0))? as usize;
        let initialize = calls::matching(db, &with(INITIALIZE), Page::newest(1))?.pop();
        let (tools, is_from_connection) = tools(db, call, &with("tools/list"))?;
        let defined = call.tool.as_deref().and_then(|name| definition(&tools, name));
        let cwd = detail.connection.as_ref().and_then(|connection| connection.cwd.as_deref());
        let sql = "SELECT origin_id IS NOT NULL FROM calls WHERE id = ?";
        Ok(Self {
            exchange: Exchange::read(db, call.clone())?,
            is_imported: db.query_row(sql, [id], |row| row.get(0))?,
            definition: defined.map(|json| Definition { json: json.into(), is_from_connection }),
            findings: findings::of_call(db, id)?.findings.into_iter().filter(|it| !it.muted).collect(),
            initialize: initialize.map(|call| Exchange::read(db, call)).transpose()?,
            earlier,
            earlier_count,
            roots: roots(db, call)?,
            questions: questions(db, call)?,
            stderr: Stderr::read(db, &detail)?,
            homes: Homes::around(call.project.as_deref().into_iter().chain(cwd)),
            tools,
            detail,
        })
    }

    /// The earlier calls that may have changed the server's state, or gave a value that a later one of them uses.
    pub fn leading_up(&self) -> Vec<&Exchange> {
        let ids = |exchange: &Exchange| {
            let arguments = serde_json::from_str(&exchange.arguments()).unwrap_or_default();
            let texts = strings(&arguments, "").into_iter().map(|(_, text)| text.to_owned());
            Vec::from_iter(
                texts.filter(|text| text.len() >= SHORTEST_ID && text.contains(|c: char| c.is_ascii_digit())),
            )
        };
        let (mut used, mut needed) = (ids(&self.exchange), Vec::new());
        for earlier in self.earlier.iter().rev() {
            if earlier.is_scrys_own() {
                continue;
            }
            let response = earlier.response.as_deref().unwrap_or_default();
            let gave = |id: &String| response.contains(id) && !earlier.request.contains(id);
            if self.may_write(&earlier.call) || (earlier.call.status == Status::Ok && used.iter().any(gave)) {
                used.extend(ids(earlier));
                needed.push(earlier);
            }
        }
        needed.reverse();
        needed
    }

    /// What a legacy server asked while that call ran.
    pub fn asked_in(&self, Exchange { call, .. }: &Exchange) -> Vec<&Exchange> {
        let is_during = |it: &&Exchange| {
            let after = (it.call.started_at - call.started_at).as_seconds_f64() * 1000.0;
            (0.0..=call.duration_ms.unwrap_or_default()).contains(&after)
        };
        self.questions.iter().filter(is_during).collect()
    }

    pub fn may_write(&self, call: &Call) -> bool {
        let tool = call.tool.as_deref().and_then(|name| Object::parse(definition(&self.tools, name)?));
        call.method == "tools/call"
            && !tool.is_some_and(|tool| tool.object("annotations").is_true("readOnlyHint"))
    }
}

/// The requests that do a server's work, as opposed to describing it.
pub const WORK: [&str; 3] = ["tools/call", "prompts/get", "resources/read"];

pub fn work_sql() -> String {
    format!("method IN ('{}')", WORK.join("', '"))
}

/// Each string in `value`, with its path.
pub fn strings<'a>(value: &'a serde_json::Value, path: &str) -> Vec<(String, &'a str)> {
    use serde_json::Value;
    let dot = if path.is_empty() { "" } else { "." };
    match value {
        Value::String(text) => vec![(path.to_owned(), text)],
        Value::Array(items) => {
            items.iter().enumerate().flat_map(|(at, item)| strings(item, &format!("{path}[{at}]"))).collect()
        }
        Value::Object(members) => {
            members.iter().flat_map(|(key, member)| strings(member, &format!("{path}{dot}{key}"))).collect()
        }
        _ => Vec::new(),
    }
}

/// A transcript knows no connections, so there it is the session's calls to the server.
fn before(call: &Call) -> Where {
    let alike = match call.connection_id {
        Some(connection) => Where::default().and("connection_id = ?", connection),
        None => Where::of_server(Some(&call.server), None)
            .and("session_id = (SELECT session_id FROM calls WHERE id = ?)", call.id),
    };
    alike
        .and("direction = ?", crate::word(Direction::ClientToServer))
        .and("(started_at, id) < (SELECT started_at, id FROM calls WHERE id = ?)", call.id)
}

fn questions(db: &Db, call: &Call) -> Result<Vec<Exchange>, Error> {
    let asked = Where::default()
        .and(
            "method IN ('elicitation/create', 'sampling/createMessage') AND connection_id = ?",
            call.connection_id,
        )
        .and("started_at <= (SELECT started_at + duration_us FROM calls WHERE id = ?)", call.id);
    let latest = calls::matching(db, &asked, Page::newest(EARLIER_CALLS))?;
    latest.into_iter().rev().map(|question| Exchange::read(db, question)).collect()
}

fn roots(db: &Db, call: &Call) -> Result<Option<Exchange>, Error> {
    let asked = "method = 'roots/list' AND status = 'ok' AND connection_id = ?";
    let mut lists = calls::matching(db, &Where::default().and(asked, call.connection_id), Page::newest(20))?;
    // The first call may overtake the server's request.
    let latest = lists.iter().position(|list| list.started_at <= call.started_at);
    latest.map(|at| lists.remove(at)).or_else(|| lists.pop()).map(|list| Exchange::read(db, list)).transpose()
}

/// The tools that the call's client had been given, newest first, if its own is among them. Else the latest list.
fn tools(db: &Db, call: &Call, lists: &Where) -> Result<(String, bool), Error> {
    let mut listed = Vec::new();
    for page in calls::matching(db, lists, Page::newest(20))? {
        let result = exchange::answer(db, page.id)?.map(|answer| answer.text).unwrap_or_default();
        let tools = Object::parse(&result).and_then(|result| result.get("tools"));
        listed.extend(tools.into_iter().flat_map(json::Json::items).map(|tool| tool.text().to_owned()));
    }
    let own = format!("[{}]", listed.join(","));
    if !listed.is_empty() && call.tool.as_deref().is_none_or(|name| definition(&own, name).is_some()) {
        return Ok((own, true));
    }
    let latest = definitions::latest(db, &call.server, call.project.as_deref(), Part::Tools)?;
    Ok((latest.map(|id| definitions::text(db, id)).transpose()?.unwrap_or(own), false))
}

fn definition<'a>(tools: &'a str, name: &str) -> Option<&'a str> {
    let mut tools = json::Json::parse(tools)?.items().into_iter();
    tools.find(|tool| tool.object().string("name").as_deref() == Some(name)).map(json::Json::text)
}
