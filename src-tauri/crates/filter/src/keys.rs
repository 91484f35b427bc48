//! The keys of the filter language. Parsing, errors and completion all read this table.

use scry_wire::Status;

use crate::Field;

pub(super) struct Key {
    pub name: &'static str,
    /// `None` for the frames.
    pub field: Option<Field>,
    pub kind: Kind,
    pub about: &'static str,
    pub example: &'static str,
}

/// A word that can be typed, and the stored word that it stands for.
pub(super) type Choice = (&'static str, &'static str);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    /// The whole value, in any case, with `*` as a wildcard. In quotes, exactly that value.
    Name,
    /// As a name, but words with spaces, so quotes leave it a pattern.
    Words,
    /// A name, or `unknown`.
    Agent,
    /// Part of the name will do, because clients call themselves `cursor-vscode` and the like.
    Client,
    /// A path, or its last folder.
    Project,
    Choice(&'static [Choice]),
    /// A choice, of which a call may have several.
    Among(&'static [Choice]),
    /// The id of a rule, or `any`.
    Rule,
    Status,
    Id,
    /// An HTTP status, or a class of them such as `5xx`.
    HttpStatus,
    Duration,
    Size,
    Tokens,
    Since,
    Until,
    Body,
    /// Its name goes on with an argument's path.
    Argument,
}

impl Kind {
    /// Whether quotes make its value exact.
    pub fn is_name(self) -> bool {
        matches!(self, Self::Name | Self::Agent | Self::Client)
    }
}

pub(super) const STATUSES: &[(&str, &[Status])] = &[
    ("error", &Status::FAILURES),
    ("ok", &[Status::Ok]),
    ("tool_error", &[Status::ToolError]),
    ("rpc_error", &[Status::RpcError]),
    ("cancelled", &[Status::Cancelled]),
    ("pending", &[Status::Pending]),
    ("lost", &[Status::Lost]),
    ("closed", &[Status::Closed]),
];
const SENDERS: &[Choice] = &[("client", "client_to_server"), ("server", "server_to_client")];
const FAULTS: &[Choice] =
    &[("request", "request"), ("timeout", "timeout"), ("crash", "crash"), ("outage", "outage")];
const ANSWERS: &[Choice] = &[("yes", "yes"), ("no", "no")];
#[rustfmt::skip]
const CHANGES: &[Choice] = &[
    ("any", "any"), ("cut", "cut"), ("file", "file"), ("images", "images"), ("structured", "structured"), ("text", "text"),
    ("none", "none"),
];
#[rustfmt::skip]
const ACTIONS: &[Choice] = &[
    ("hide", ":hide,"), ("note", ":note,"), ("hint", ":hint,"), ("cap", ":cap,"), ("read_on", ":read_on,"),
    ("delay", ":delay,"), ("fail", ":fail,"), ("keep_alive", ":keep_alive,"),
];
const INTERVENTIONS: &[Choice] = &[("any", "any"), ("answered", "answered"), ("delayed", "delayed")];
const MARKS: &[Choice] = &[("pinned", "pinned")];
const SOURCES: &[Choice] = &[("wire", "wire"), ("transcript", "transcript")];

const fn key(
    name: &'static str,
    field: Option<Field>,
    kind: Kind,
    about: &'static str,
    example: &'static str,
) -> Key {
    Key { name, field, kind, about, example }
}

#[rustfmt::skip]
pub(super) const KEYS: &[Key] = &[
    key("server", Some(Field::Server), Kind::Name, "The server's name in its config", "server:github"),
    key("tool", Some(Field::Tool), Kind::Name, "The tool that was called", "tool:search*"),
    key("status", Some(Field::Status), Kind::Status, "How the call ended", "status:error"),
    key("duration", Some(Field::Duration), Kind::Duration, "How long it took", "duration>500ms"),
    key("size", Some(Field::Size), Kind::Size, "The size of the reply", "size>10kb"),
    key("tokens", Some(Field::Tokens), Kind::Tokens, "The tokens that a model read in the result", "tokens>10k"),
    key("agent", Some(Field::Agent), Kind::Agent, "The agent that made the call", "agent:reviewer"),
    key("client", Some(Field::Client), Kind::Client, "The MCP client", "client:cursor"),
    key("method", Some(Field::Method), Kind::Name, "The JSON-RPC method", "method:tools/call"),
    key("since", Some(Field::StartedAt), Kind::Since, "Started at or after", "since:2h"),
    key("until", Some(Field::StartedAt), Kind::Until, "Started before, or by the end of that day", "until:yesterday"),
    key("body", None, Kind::Body, "Text anywhere in the call (slower)", "body:timeout"),
    key("error", Some(Field::ErrorType), Kind::Name, "The error's code or type", "error:-32602"),
    key("cause", Some(Field::Cause), Kind::Words, "A failure's message, less its particulars", "cause:*timeout*"),
    key("fault", Some(Field::Fault), Kind::Choice(FAULTS), "Whether a failure lies with the request or the server", "fault:timeout"),
    key("changed", Some(Field::Changed), Kind::Among(CHANGES), "How the client changed the result before the model got it", "changed:any"),
    key("rule", Some(Field::Rule), Kind::Rule, "A rule that touched the call", "rule:3"),
    key("action", Some(Field::Action), Kind::Among(ACTIONS), "What a rule did to the call", "action:cap"),
    key("scry", Some(Field::Intervention), Kind::Among(INTERVENTIONS), "Calls that Scry answered or delayed, which statistics leave out", "scry:answered"),
    key("arg", Some(Field::Arguments), Kind::Argument, "An argument's value", "arg.path:*.md"),
    key("shape", Some(Field::Shape), Kind::Name, "The arguments' names and types", "shape:*limit:number*"),
    key("after", Some(Field::Previous), Kind::Name, "The server and tool that the agent called just before", "after:github/search*"),
    key("after.ok", Some(Field::Succeeded), Kind::Name, "A server and tool that had succeeded earlier in the session", "after.ok:db/connect"),
    key("after.running", Some(Field::Running), Kind::Name, "A server and tool that the session was still waiting for", "after.running:git/*"),
    key("repeat", Some(Field::Repeat), Kind::Choice(ANSWERS), "The agent had made the same call, with the same outcome", "repeat:yes"),
    key("project", Some(Field::Project), Kind::Project, "The project's folder", "project:shop"),
    key("session", Some(Field::Session), Kind::Name, "The client's conversation", "session:2904*"),
    key("turn", Some(Field::Turn), Kind::Id, "One turn of a conversation", "turn:7"),
    key("agentid", Some(Field::AgentId), Kind::Agent, "One sub-agent or thread", "agentid:a06d*"),
    key("connection", Some(Field::Connection), Kind::Id, "One connection to a server", "connection:12"),
    key("transport", Some(Field::Transport), Kind::Name, "How the server is reached", "transport:stdio"),
    key("http", Some(Field::HttpStatus), Kind::HttpStatus, "The HTTP status of its response", "http:4xx"),
    key("from", Some(Field::Direction), Kind::Choice(SENDERS), "The side that sent the request", "from:server"),
    key("source", Some(Field::Source), Kind::Choice(SOURCES), "Where Scry saw the call", "source:wire"),
    key("is", Some(Field::Mark), Kind::Choice(MARKS), "Calls that you have pinned", "is:pinned"),
    key("id", Some(Field::Id), Kind::Id, "One call", "id:42"),
];

pub(super) fn find(name: &str) -> Result<&'static Key, String> {
    KEYS.iter().find(|key| key.name.eq_ignore_ascii_case(name)).ok_or_else(|| {
        let hint = suggest(name, KEYS.iter().map(|key| key.name));
        format!("`{name}` is not a key. {hint} To search for this text, put it in quotes")
    })
}

/// Whether it is a key, or one slip away from one.
pub(super) fn is_near(name: &str) -> bool {
    let nearest = nearest(name, KEYS.iter().map(|key| key.name));
    nearest.is_some_and(|key| strsim::damerau_levenshtein(&name.to_lowercase(), key) <= 1)
}

pub(super) fn choose<T: Copy>(choices: &[(&str, T)], value: &str) -> Result<T, String> {
    let chosen = choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(value));
    chosen.map(|(_, stored)| *stored).ok_or_else(|| {
        format!(
            "`{value}` is not one of its values. {}",
            suggest(value, choices.iter().map(|(word, _)| *word))
        )
    })
}

fn suggest<'a>(typed: &str, known: impl Iterator<Item = &'a str> + Clone) -> String {
    match nearest(typed, known.clone()) {
        Some(word) => format!("Did you mean `{word}`?"),
        None => format!("Choose from {}.", known.collect::<Vec<_>>().join(", ")),
    }
}

fn nearest<'a>(typed: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let typed = typed.to_lowercase();
    let alike = known.filter(|word| word.len().abs_diff(typed.len()) <= 4);
    let (distance, word) = alike.map(|word| (strsim::damerau_levenshtein(&typed, word), word)).min()?;
    (distance <= 2 && distance * 2 < word.len()).then_some(word)
}
