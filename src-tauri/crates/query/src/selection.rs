use chrono::{DateTime, DurationRound, Local, TimeDelta, Utc};
use scry_db::{Where, columns, edit, own};
use scry_filter::{BadFilter, Condition, Field, Filter, Test};
use serde::Deserialize;

use crate::sql;

/// What the window's top bar chooses, for every screen. The default is everything.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct Scope {
    /// A folder. If it is the root of a project, the folders inside it count too.
    pub project: Option<String>,
    /// A value of `since:`, such as `3h` or `today`.
    pub since: Option<String>,
    /// Leaves out the calls that were indexed after this one, which is how the window pauses.
    pub last_call: Option<i64>,
    /// Leaves out the calls that Scry made itself.
    #[serde(default)]
    pub without_own: bool,
}

/// The calls that a filter picks within a scope, at one moment.
#[derive(Debug, Clone)]
pub struct Selection {
    pub filter: Filter,
    pub scope: Scope,
    pub now: DateTime<Local>,
    range: Filter,
    by_server: bool,
}

impl Selection {
    pub fn new(query: &str, scope: Scope, now: DateTime<Local>) -> Result<Self, BadFilter> {
        let since = scope.since.as_deref().map(|since| scry_filter::term("since", since)).unwrap_or_default();
        let range = Filter::parse(&since, &last_step(scope.since.as_deref(), now))?;
        let filter = Filter::parse(query, &now)?.and(range.clone());
        Ok(Self { filter, scope, now, range, by_server: false })
    }

    /// `query` over the whole store, now.
    pub fn of(query: &str) -> Result<Self, BadFilter> {
        Self::new(query, Scope::default(), Local::now())
    }

    /// Every call in the store.
    pub fn all() -> Self {
        Self {
            filter: Filter::default(),
            scope: Scope::default(),
            now: Local::now(),
            range: Filter::default(),
            by_server: false,
        }
    }

    /// Those of its calls that `query` picks too.
    pub fn narrowed(self, query: &str) -> Result<Self, BadFilter> {
        Ok(Self { filter: self.filter.and(Filter::parse(query, &self.now)?), ..self })
    }

    /// Those of its calls that meet one more condition.
    pub fn with(&self, field: Field, condition: Condition) -> Self {
        Self { filter: self.filter.clone().with(field, condition), ..self.clone() }
    }

    /// Less the calls that Scry made itself, and [those that it answered](Self::by_server).
    pub fn without_own(&self) -> Self {
        self.by_agents().by_server()
    }

    /// Less only the calls that Scry made itself. A model reads the rest, whoever answered them.
    pub fn by_agents(&self) -> Self {
        Self { scope: Scope { without_own: true, ..self.scope.clone() }, ..self.clone() }
    }

    /// Less the calls that Scry answered or delayed, unless the filter asks for what rules did.
    pub fn by_server(&self) -> Self {
        let asks = self.filter.clauses.iter().any(|clause| {
            !clause.negated
                && matches!(clause.test, Test::Field(Field::Rule | Field::Action | Field::Intervention, _))
        });
        Self { by_server: !asks, ..self.clone() }
    }

    /// What a figure's terms need in order to list no call that [`Self::by_server`] has left out.
    pub fn by_server_terms(&self, db: &rusqlite::Connection) -> rusqlite::Result<&'static str> {
        if self.by_server { edit::by_server_terms(db) } else { Ok("") }
    }

    /// In `calls` or its `outcomes`.
    pub(crate) fn narrow_outcomes(&self, clause: Where) -> Where {
        if self.by_server { clause.and_with(edit::BY_SERVER.to_owned(), Vec::new()) } else { clause }
    }

    pub fn since(&self) -> Option<DateTime<Utc>> {
        self.filter.time_range().0.map(columns::time)
    }

    pub fn matching(&self) -> Where {
        self.within_scope(&self.filter)
    }

    /// The stretch of the same length just before this one, if this one has a start.
    pub fn previous(&self) -> Option<Self> {
        let (since, until) = self.filter.time_range();
        let length = until.unwrap_or(i64::MAX).min(self.now.timestamp_micros()).checked_sub(since?)?;
        Some(Self {
            filter: self.filter.clone().moved_to(since?.checked_sub(length)?, since?),
            ..self.clone()
        })
    }

    /// Every call in the scope, whatever the query.
    pub fn scoped(&self) -> Where {
        self.within_scope(&self.range)
    }

    /// The same, as a selection.
    pub fn whole_scope(&self) -> Self {
        Self { filter: self.range.clone(), ..self.clone() }
    }

    pub fn within_scope(&self, filter: &Filter) -> Where {
        let clause = self.narrow_outcomes(self.narrow_callers(sql::of(filter)));
        match self.scope.last_call {
            // The plus keeps SQLite from preferring the primary key to the time index.
            Some(last) => clause.and("+id <= ?", last),
            None => clause,
        }
    }

    /// In any table with a `project` and a `client`.
    pub fn narrow_callers(&self, clause: Where) -> Where {
        let clause = clause.within(self.scope.project.as_deref());
        if self.scope.without_own { own::left_out(clause) } else { clause }
    }
}

/// The length of a range that follows the clock, and of its steps.
pub fn rolling(since: &str) -> Option<(TimeDelta, TimeDelta)> {
    let length = TimeDelta::microseconds(scry_filter::span(since)?);
    Some((length, TimeDelta::seconds(if length <= TimeDelta::hours(1) { 5 } else { 60 })))
}

/// The moment that a scope's range is measured back from.
fn last_step(since: Option<&str>, now: DateTime<Local>) -> DateTime<Local> {
    let stepped = since.and_then(rolling).and_then(|(_, step)| now.to_utc().duration_trunc(step).ok());
    stepped.map_or(now, Into::into)
}
