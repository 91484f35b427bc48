use std::ops::RangeInclusive;

use scry_home::project::Project;

use crate::Argument;

/// Clauses that must all hold. The default matches every call.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Filter {
    pub clauses: Vec<Clause>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Clause {
    /// A call that lacks the field fails the test, and so meets its negation. One whose arguments are not
    /// known meets neither.
    pub negated: bool,
    pub test: Test,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Test {
    /// The field meets any of the conditions.
    Field(Field, Vec<Condition>),
    Words(Words),
    /// Lowercase text anywhere in the call's frames.
    Body(String),
}

/// Words in a row in the search index.
#[derive(Debug, Clone, PartialEq)]
pub struct Words {
    pub text: String,
    /// The last may be only the start of one.
    pub prefix: bool,
}

/// What a filter can ask of a call. Times are in microseconds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Field {
    Id,
    Server,
    Tool,
    Method,
    Status,
    ErrorType,
    Cause,
    Fault,
    Shape,
    StartedAt,
    Duration,
    Size,
    Tokens,
    Agent,
    AgentId,
    Client,
    Project,
    Session,
    Turn,
    Connection,
    Transport,
    HttpStatus,
    Direction,
    Source,
    Mark,
    /// How the client changed the result.
    Changed,
    /// The rules that touched it, as `,ID:ACTION,` for each. The two fields differ in what completes them.
    Rule,
    Action,
    /// How its outcome is Scry's doing.
    Intervention,
    /// The `server/tool` that the same agent called just before.
    Previous,
    /// Each `server/tool` that had succeeded in the session when the call was sent.
    Succeeded,
    /// Each `server/tool` that the session was still waiting for when the call was sent.
    Running,
    /// `yes` if the same agent had just made the same call, with the same outcome.
    Repeat,
    /// As a JSON object.
    Arguments,
}

/// Case is that of ASCII letters.
#[derive(Debug, Clone, PartialEq)]
pub enum Condition {
    Exactly(String),
    /// Equal but for case.
    Is(String),
    /// In any case, with `*` for any text.
    Wildcard(String),
    Missing,
    OneOf(Vec<&'static str>),
    Within(RangeInclusive<i64>),
    InProject(Project),
    Argument(Argument),
}

impl Filter {
    pub fn and(mut self, other: Self) -> Self {
        self.clauses.extend(other.clauses);
        self
    }

    pub fn with(mut self, field: Field, condition: Condition) -> Self {
        self.clauses.push(Clause { negated: false, test: Test::Field(field, vec![condition]) });
        self
    }
}
