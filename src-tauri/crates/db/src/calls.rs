//! A call's columns, described once. Reading and writing a row, captures and masking all follow from [`TABLE`].

use std::sync::LazyLock;

use chrono::{DateTime, Utc};
use rusqlite::{Connection, Row, ToSql, params_from_iter};
use scry_filter::Field;
use scry_wire::{Direction, Status, TIMEOUT, describe::Progress};
use serde::Serialize;

use crate::{
    CallEdit, Evidence, Intervention, ResultChange, ResultChanges, Source,
    capture::{
        fields::{self, Kind, is_word},
        records::{BYTES, COUNT, HTTP_STATUS, ID, MICROS, OF_CONNECTION, OF_TURN},
    },
    columns::{AsJson, CAUSE, Word, millis, time},
    edit::AppliedRules,
    exchange, fault, sequences,
};

pub struct Column {
    pub name: &'static str,
    pub group: Group,
    pub masking: Masking,
}

/// When a column gets its value.
#[derive(Clone, Copy, PartialEq)]
pub enum Group {
    Request,
    /// As the call goes on and ends, which may be in a later batch or a later capture.
    Outcome,
    /// When its agent becomes known.
    Attribution,
    /// When the user says so.
    User,
}

/// What a later redaction rule does to a column.
#[derive(Clone, Copy, PartialEq)]
pub enum Masking {
    /// It holds a number, an id or a word of Scry's own.
    Kept,
    Text,
    Progress,
    /// It sums up the call's frames, and is made from them again.
    Summary,
    /// Rows are chosen by it, so it is [masked on its way out](crate::Db::mask_keys).
    Key,
}

macro_rules! columns {
    ($($name:ident: $type:ty, $group:ident, $masking:ident $(, $field:literal = $kind:expr $(, $needed:ident)?)?;)*) => {
        /// A row of `calls`.
        pub struct CallRow {
            pub id: i64,
            $(pub $name: $type,)*
        }

        /// All but `id`.
        pub const TABLE: &[Column] =
            &[$(Column { name: stringify!($name), group: Group::$group, masking: Masking::$masking },)*];

        /// What [`read`] needs.
        pub const COLUMNS: &str = concat!("id" $(, ", ", stringify!($name))*);

        pub(crate) const CAPTURED: &[fields::Field] = &[
            fields::Field::link("id", "coalesce(origin_id, id)", ID).needed(),
            OF_CONNECTION,
            OF_TURN,
            fields::Field::link("leadUp", "nullif(it.id IN lead_up_calls, 0)", Kind::Flag),
            $($(fields::Field::new($field, stringify!($name), $kind)$(.$needed())?,)?)*
        ];

        impl CallRow {
            fn read(row: &Row) -> rusqlite::Result<Self> {
                let mut at = 0;
                Ok(Self { id: row.get(0)?, $($name: row.get({ at += 1; at })?,)* })
            }

            /// In the order of [`TABLE`].
            fn values(&self) -> [&dyn ToSql; TABLE.len()] {
                [$(&self.$name,)*]
            }
        }
    };
}

columns! {
//  Column           Type                       Group        Masking   Its field in a capture
    connection_id:    Option<i64>,              Request,     Kept;
    turn_id:          Option<i64>,              Attribution, Kept;
    source:           Word<Source>,             Request,     Kept,     "source" = Kind::Word(is_word::<Source>), needed;
    started_at:       i64,                      Request,     Kept,     "startedAt" = Kind::Time, needed;
    project:          Option<String>,           Request,     Key,      "project" = Kind::Path;
    server:           String,                   Request,     Text,     "server" = Kind::Name, needed;
    client:           Option<String>,           Request,     Text,     "client" = Kind::Name;
    transport:        Option<String>,           Request,     Kept,     "transport" = Kind::Name;
    direction:        Word<Direction>,          Request,     Kept,     "direction" = Kind::Word(is_word::<Direction>), needed;
    method:           String,                   Request,     Summary,  "method" = Kind::Name, needed;
    tool:             Option<String>,           Request,     Text,     "tool" = Kind::Name;
    target:           Option<String>,           Request,     Text,     "target" = Kind::Name;
    status:           Word<Status>,             Outcome,     Kept,     "status" = Kind::Word(is_word::<Status>), needed;
    error_type:       Option<String>,           Outcome,     Kept,     "errorType" = Kind::Name;
    error_message:    Option<String>,           Outcome,     Text,     "errorMessage" = Kind::Text;
    http_status:      Option<u16>,              Outcome,     Kept,     "httpStatus" = HTTP_STATUS;
    duration_us:      Option<i64>,              Outcome,     Kept,     "durationUs" = MICROS;
    request_bytes:    i64,                      Request,     Kept,     "requestBytes" = BYTES, needed;
    result_bytes:     Option<i64>,              Outcome,     Kept,     "resultBytes" = BYTES;
    result_tokens:    Option<i64>,              Outcome,     Kept,     "resultTokens" = BYTES;
    result_type:      Option<String>,           Outcome,     Kept,     "resultType" = Kind::Name;
    session_id:       Option<String>,           Attribution, Key,      "sessionId" = Kind::Name;
    agent:            Option<String>,           Attribution, Text,     "agent" = Kind::Name;
    agent_id:         Option<String>,           Attribution, Kept,     "agentId" = Kind::Key;
    evidence:         Option<Word<Evidence>>,   Attribution, Kept,     "evidence" = Kind::Word(is_word::<Evidence>);
    result_changes:   Option<ResultChanges>,    Attribution, Kept,     "resultChanges" = Kind::Word(|text| ResultChanges::parse(text).is_some());
    tool_use_id:      Option<String>,           Request,     Kept,     "toolUseId" = Kind::Key;
    fingerprint:      i64,                      Request,     Summary,  "fingerprint" = Kind::Hash, needed;
    rounds:           u32,                      Outcome,     Kept,     "rounds" = COUNT, needed;
    cut:              bool,                     Outcome,     Summary,  "cut" = Kind::Flag;
    progress_updates: u32,                      Outcome,     Kept,     "progressUpdates" = COUNT, needed;
    progress:         Option<AsJson<Progress>>, Outcome,     Progress, "progress" = Kind::Progress;
    preview:          String,                   Request,     Summary,  "preview" = Kind::Name, needed;
    argument_types:   String,                   Request,     Summary,  "argumentTypes" = Kind::Types, needed;
    rules:            Option<AppliedRules>,     Outcome,     Kept,     "rules" = Kind::Word(|text| AppliedRules::parse(text).is_some());
    intervention:     Option<Word<Intervention>>, Outcome,   Kept,     "intervention" = Kind::Word(is_word::<Intervention>);
    sent_tokens:      Option<i64>,              Outcome,     Kept,     "sentTokens" = BYTES;
    delivered_tokens: Option<i64>,              Outcome,     Kept,     "deliveredTokens" = BYTES;
    kept:             Option<i64>,              Outcome,     Kept,     "kept" = Kind::Hash;
    continues:        Option<i64>,              Request,     Kept;
    mark:             Option<String>,           User,        Kept;
}

/// The highest id that a call has had.
pub fn last_id(db: &Connection) -> rusqlite::Result<i64> {
    let sql = "SELECT coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'calls'), 0)";
    db.prepare_cached(sql)?.query_row([], |row| row.get(0))
}

impl Group {
    pub fn columns(self) -> impl Iterator<Item = &'static str> {
        TABLE.iter().filter(move |column| column.group == self).map(|column| column.name)
    }
}

impl CallRow {
    pub fn load(db: &Connection, id: i64) -> rusqlite::Result<Self> {
        static SQL: LazyLock<String> = LazyLock::new(|| format!("SELECT {COLUMNS} FROM calls WHERE id = ?"));
        db.prepare_cached(&SQL)?.query_row([id], Self::read)
    }

    pub fn insert(&self, db: &Connection) -> rusqlite::Result<()> {
        static SQL: LazyLock<String> = LazyLock::new(|| {
            format!("INSERT INTO calls ({COLUMNS}) VALUES (?{})", ", ?".repeat(TABLE.len()))
        });
        let values = [&self.id as &dyn ToSql].into_iter().chain(self.values());
        db.prepare_cached(&SQL)?.execute(params_from_iter(values)).map(drop)
    }

    pub fn save_outcome(&self, db: &Connection) -> rusqlite::Result<()> {
        static SQL: LazyLock<String> = LazyLock::new(|| {
            format!(
                "UPDATE calls SET {} = ? WHERE id = ?",
                Vec::from_iter(Group::Outcome.columns()).join(" = ?, ")
            )
        });
        let outcome = TABLE.iter().zip(self.values()).filter(|(column, _)| column.group == Group::Outcome);
        let values = outcome.map(|(_, value)| value).chain([&self.id as &dyn ToSql]);
        db.prepare_cached(&SQL)?.execute(params_from_iter(values)).map(drop)
    }
}

/// One logical request, in either direction. The field names are a public contract.
#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct Call {
    pub id: i64,
    pub connection_id: Option<i64>,
    pub project: Option<String>,
    pub session_id: Option<String>,
    pub client: Option<String>,
    pub server: String,
    pub method: String,
    pub tool: Option<String>,
    pub status: Status,
    pub error_type: Option<String>,
    pub started_at: DateTime<Utc>,
    pub duration_ms: Option<f64>,
    pub request_bytes: i64,
    pub result_bytes: Option<i64>,
    /// An estimate of what a model read in the result. `None` if it got none.
    pub result_tokens: Option<i64>,
    pub result_type: Option<String>,
    pub agent: Option<String>,
    pub agent_id: Option<String>,
    pub tool_use_id: Option<String>,
    pub source: Source,
    pub transport: Option<String>,
    pub direction: Direction,
    /// A prompt's name or a resource's URI.
    pub target: Option<String>,
    /// The arguments on one short line.
    pub preview: String,
    pub error_message: Option<String>,
    pub progress: Option<CallProgress>,
    /// How many times the request was sent: more than once after `input_required`.
    pub rounds: u32,
    /// Its arguments or result were too large to store whole.
    pub cut: bool,
    pub turn_id: Option<i64>,
    /// How `agent` is known.
    pub evidence: Option<Evidence>,
    /// Of the response to the HTTP request that carried it.
    pub http_status: Option<u16>,
    /// How the client changed the result before the model got it. Null if that is not known.
    pub result_changes: Option<Vec<ResultChange>>,
    /// What rules did to it. Null if none touched it.
    pub edit: Option<CallEdit>,
    /// Retention leaves it alone.
    pub pinned: bool,
}

impl Call {
    pub fn timed_out(&self) -> bool {
        self.error_type.as_deref() == Some(TIMEOUT)
    }
}

/// How many progress notifications a call has had, and the latest.
#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
pub struct CallProgress {
    pub updates: u32,
    #[serde(flatten)]
    pub latest: Progress,
}

pub fn read(row: &Row) -> rusqlite::Result<Call> {
    let row = CallRow::read(row)?;
    Ok(Call {
        edit: CallEdit::of(&row),
        id: row.id,
        connection_id: row.connection_id,
        project: row.project,
        session_id: row.session_id,
        client: row.client,
        server: row.server,
        method: row.method,
        tool: row.tool,
        status: row.status.0,
        error_type: row.error_type,
        started_at: time(row.started_at),
        duration_ms: row.duration_us.map(millis),
        request_bytes: row.request_bytes,
        result_bytes: row.result_bytes,
        result_tokens: row.result_tokens,
        result_type: row.result_type,
        agent: row.agent,
        agent_id: row.agent_id,
        tool_use_id: row.tool_use_id,
        source: row.source.0,
        transport: row.transport,
        direction: row.direction.0,
        target: row.target,
        preview: row.preview,
        error_message: row.error_message,
        progress: row.progress.map(|AsJson(latest)| CallProgress { updates: row.progress_updates, latest }),
        rounds: row.rounds,
        cut: row.cut,
        turn_id: row.turn_id,
        evidence: row.evidence.map(|word| word.0),
        http_status: row.http_status,
        result_changes: row.result_changes.map(|changes| changes.0),
        pinned: row.mark.is_some(),
    })
}

/// The SQL for a filter's field, in a query of `calls`.
pub fn expression(field: Field) -> &'static str {
    match field {
        Field::Id => "id",
        Field::Server => "server",
        Field::Tool => "tool",
        Field::Method => "method",
        Field::Status => "status",
        Field::ErrorType => "error_type",
        Field::Cause => CAUSE,
        Field::Fault => fault::FAULT,
        Field::Shape => "shape(argument_types)",
        Field::StartedAt => "started_at",
        Field::Duration => "duration_us",
        Field::Size => "result_bytes",
        Field::Tokens => "result_tokens",
        Field::Agent => "agent",
        Field::AgentId => "agent_id",
        Field::Client => "client",
        Field::Project => "project",
        Field::Session => "session_id",
        Field::Turn => "turn_id",
        Field::Connection => "connection_id",
        Field::Transport => "transport",
        Field::HttpStatus => "http_status",
        Field::Direction => "direction",
        Field::Source => "source",
        Field::Changed => crate::changes::FILTERED,
        Field::Rule | Field::Action => "rules",
        Field::Intervention => "('any,' || intervention)",
        Field::Mark => "mark",
        Field::Previous => sequences::PREVIOUS,
        Field::Succeeded | Field::Running => sequences::NAME,
        Field::Repeat => &sequences::REPEAT,
        Field::Arguments => &exchange::ARGUMENTS,
    }
}
