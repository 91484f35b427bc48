//! Each kind of line in a capture. Lines name each other by keys that are the same in every store.

use scry_checks::Side;
use scry_wire::{Direction, RestartCause, Role, Status};

use super::fields::{Field, Kind, Kind::*, is_word};
use crate::{Cause, ConnectionState, StepKind, TurnSource, body::FRAME_TEXT};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Record {
    Connection,
    Gap,
    Turn,
    Agent,
    Step,
    Call,
    Frame,
    ToolUse,
    Finding,
    CallFinding,
}

/// Every record, with its `type` and its table.
const RECORDS: [(Record, &str, &str, &[Field]); 10] = [
    (Record::Connection, "connection", "connections", CONNECTION),
    (Record::Gap, "gap", "gaps", GAP),
    (Record::Turn, "turn", "turns", TURN),
    (Record::Agent, "agent", "agents", AGENT),
    (Record::Step, "step", "steps", STEP),
    (Record::Call, "call", "calls", crate::calls::CAPTURED),
    (Record::Frame, "frame", "frames", FRAME),
    (Record::ToolUse, "toolUse", "tool_uses", TOOL_USE),
    (Record::Finding, "finding", "findings", FINDING),
    (Record::CallFinding, "callFinding", "call_findings", CALL_FINDING),
];

impl Record {
    pub fn named(name: &str) -> Option<Self> {
        RECORDS.iter().find(|record| record.1 == name).map(|record| record.0)
    }

    pub fn name(self) -> &'static str {
        RECORDS[self as usize].1
    }

    pub fn table(self) -> &'static str {
        RECORDS[self as usize].2
    }

    pub fn fields(self) -> &'static [Field] {
        RECORDS[self as usize].3
    }
}

// Each limit is what the readers of that column can hold, and leaves room for sums.
pub(crate) const ID: Kind = Number(0, 1 << 53);
pub(crate) const COUNT: Kind = Number(0, u32::MAX as i64);
pub(crate) const BYTES: Kind = Number(0, 1 << 40);
pub(crate) const MICROS: Kind = Number(0, 1 << 45);
const CODE: Kind = Number(i32::MIN as i64, i32::MAX as i64);
pub(crate) const HTTP_STATUS: Kind = Number(0, 999);

// The row that is being written is `it`.
pub(crate) const OF_CONNECTION: Field =
    Field::link("connection", "(SELECT journal_id FROM connections WHERE id = it.connection_id)", Key);
pub(crate) const OF_TURN: Field =
    Field::link("turn", "(SELECT key FROM turns WHERE id = it.turn_id)", TurnKey);
const OF_CALL: Field = Field::link(
    "call",
    "(SELECT coalesce(origin_id, id) FROM calls WHERE id = it.call_id AND it.call_id IN picked_calls)",
    ID,
);
const OF_FRAME: Field =
    Field::link("frame", "(SELECT coalesce(origin_id, id) FROM frames WHERE id = it.frame_id)", ID);

const CONNECTION: &[Field] = &[
    Field::new("key", "journal_id", Key).needed(),
    Field::new("server", "server", Name).needed(),
    Field::new("transport", "transport", Name).needed(),
    Field::new("command", "command", Command).needed(),
    Field::new("cwd", "cwd", Path),
    Field::new("project", "project", Path),
    Field::new("sessionHint", "session_hint", Name),
    Field::new("agent", "agent", Name),
    Field::new("startedAt", "started_at", Time).needed(),
    Field::new("client", "client", Name),
    Field::new("clientVersion", "client_version", Name),
    Field::new("protocolVersion", "protocol_version", Name),
    Field::new("serverName", "server_name", Name),
    Field::new("serverVersion", "server_version", Name),
    Field::new("capabilities", "capabilities", Object),
    Field::new("state", "state", Word(is_word::<ConnectionState>)).needed(),
    Field::new("endedAt", "ended_at", Time),
    Field::new("exitCode", "exit_code", CODE),
    Field::new("signal", "signal", CODE),
    Field::new("startError", "start_error", Text),
    Field::new("probing", "probing", Flag),
    Field::new("served", "served", Flag),
    Field::new("httpStatus", "http_status", HTTP_STATUS),
    Field::new("httpFault", "http_fault", Word(is_word::<Cause>)),
    Field::new("httpError", "http_error", Text),
    Field::new("continues", "continues", Key),
    Field::new("restartCause", "restart_cause", Word(is_word::<RestartCause>)),
    Field::new("gaveUpAfter", "gave_up_after", COUNT),
];

const GAP: &[Field] = &[
    Field::new("connection", "journal_id", Key).needed(),
    Field::new("server", "server", Name),
    Field::new("since", "since", Time).needed(),
    Field::new("until", "until", Time),
    Field::new("cause", "cause", Text).needed(),
];

const TURN: &[Field] = &[
    Field::new("key", "key", TurnKey).needed(),
    Field::new("source", "source", Word(is_word::<TurnSource>)).needed(),
    Field::new("sessionId", "session_id", Name),
    Field::new("client", "client", Name),
    Field::new("project", "project", Path),
    Field::new("startedAt", "started_at", Time).needed(),
    Field::new("endedAt", "ended_at", Time).needed(),
    Field::new("origin", "origin", Name),
    Field::new("prompt", "prompt", Conversation),
    Field::new("shown", "shown", Flag),
    Field::new("agent", "agent", Name),
    Field::new("model", "model", Name),
    // An endpoint's refusal may quote the prompt.
    Field::new("shortfall", "shortfall", Conversation),
];

const AGENT: &[Field] = &[
    Field::new("id", "id", Key).needed(),
    Field::new("agent", "type", Name),
    Field::new("description", "description", Conversation),
    Field::new("parentId", "parent_id", Key),
    Field::new("spawnedBy", "spawned_by", Key),
];

const STEP: &[Field] = &[
    Field::new("key", "key", Hash).needed(),
    OF_TURN.needed(),
    Field::new("agentId", "agent_id", Key),
    Field::new("at", "at", Time).needed(),
    Field::new("kind", "kind", Word(is_word::<StepKind>)).needed(),
    Field::new("message", "message", Hash).needed(),
    Field::new("inputTokens", "input_tokens", COUNT),
    Field::new("outputTokens", "output_tokens", COUNT),
    Field::new("cacheCreationTokens", "cache_creation_tokens", COUNT),
    Field::new("cacheReadTokens", "cache_read_tokens", COUNT),
    Field::new("thinkingTokens", "thinking_tokens", COUNT),
    Field::new("durationUs", "duration_us", MICROS),
    Field::new("chars", "chars", COUNT).needed(),
    Field::new("text", "text", Conversation),
];

const FRAME: &[Field] = &[
    Field::link("id", "coalesce(origin_id, id)", ID).needed(),
    OF_CONNECTION,
    OF_CALL,
    Field::new("at", "at", Time).needed(),
    Field::new("direction", "direction", Word(is_word::<Direction>)).needed(),
    Field::new("role", "role", Word(is_word::<Role>)).needed(),
    Field::new("size", "size", BYTES).needed(),
    Field::new("cut", "cut", Flag),
    Field::new("batched", "batched", Flag),
    Field::link("text", FRAME_TEXT, Frame).needed(),
];

const TOOL_USE: &[Field] = &[
    Field::new("toolUseId", "tool_use_id", Key).needed(),
    OF_TURN.needed(),
    Field::link(
        "connection",
        "(SELECT journal_id FROM calls JOIN connections run ON run.id = connection_id
          WHERE calls.id = it.call_id AND it.call_id IN picked_calls)",
        Key,
    ),
    OF_CALL,
    Field::new("agentId", "agent_id", Key),
    Field::new("server", "server", Name),
    Field::new("name", "name", Name).needed(),
    Field::new("startedAt", "started_at", Time).needed(),
    Field::new("endedAt", "ended_at", Time),
    Field::new("status", "status", Word(is_word::<Status>)).needed(),
    Field::new("error", "error", Conversation),
    Field::new("preview", "preview", Conversation),
];

const FINDING: &[Field] = &[
    OF_CONNECTION.needed(),
    Field::new("rule", "rule", Key).needed(),
    Field::new("side", "side", Word(is_word::<Side>)).needed(),
    Field::new("message", "message", Text).needed(),
    Field::new("count", "count", COUNT).needed(),
    Field::new("lastAt", "last_at", Time).needed(),
    OF_CALL,
    OF_FRAME,
];

/// Written from `call_findings` joined to `findings`.
const CALL_FINDING: &[Field] = &[
    OF_CONNECTION.needed(),
    Field::link("rule", "rule", Key).needed(),
    Field::link("side", "side", Word(is_word::<Side>)).needed(),
    Field::link("message", "message", Text).needed(),
    OF_CALL.needed(),
    OF_FRAME,
];
