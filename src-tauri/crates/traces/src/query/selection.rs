use chrono::{DateTime, Local, Utc};
use serde::Deserialize;

use super::{clock, own};
use crate::{
    Error,
    filter::{self, Filter, sql::Where},
    project,
};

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
    pub(crate) filter: Filter,
    pub(crate) scope: Scope,
    pub(crate) now: DateTime<Local>,
    range: Filter,
}

impl Selection {
    pub fn new(query: &str, scope: Scope, now: DateTime<Local>) -> Result<Self, Error> {
        let since = scope.since.as_deref().map(|since| filter::term("since", since)).unwrap_or_default();
        let range = Filter::parse(&since, &clock::last_step(scope.since.as_deref(), now))?;
        let filter = Filter::parse(query, &now)?.and(range.clone());
        Ok(Self { filter, scope, now, range })
    }

    /// `query` over the whole store, now.
    pub fn of(query: &str) -> Result<Self, Error> {
        Self::new(query, Scope::default(), Local::now())
    }

    /// Less the calls that Scry made itself.
    pub fn without_own(&self) -> Self {
        Self { scope: Scope { without_own: true, ..self.scope.clone() }, ..self.clone() }
    }

    pub fn since(&self) -> Option<DateTime<Utc>> {
        self.filter.time_range().0.map(crate::columns::time)
    }

    pub(crate) fn matching(&self) -> Where {
        self.within_scope(&self.filter)
    }

    /// The stretch of the same length just before this one, if this one has a start.
    pub(crate) fn previous(&self) -> Option<Self> {
        let (since, until) = self.filter.time_range();
        let length = until.unwrap_or(i64::MAX).min(self.now.timestamp_micros()).checked_sub(since?)?;
        Some(Self { filter: self.filter.moved_to(since?.checked_sub(length)?, since?), ..self.clone() })
    }

    /// Every call in the scope, whatever the query.
    pub(crate) fn scoped(&self) -> Where {
        self.within_scope(&self.range)
    }

    /// The same, as a selection.
    pub(crate) fn whole_scope(&self) -> Self {
        Self { filter: self.range.clone(), ..self.clone() }
    }

    pub(crate) fn within_scope(&self, filter: &Filter) -> Where {
        let clause = self.narrow_callers(Where::of(filter));
        match self.scope.last_call {
            // The plus keeps SQLite from preferring the primary key to the time index.
            Some(last) => clause.and("+id <= ?", last),
            None => clause,
        }
    }

    /// In any table with a `project` and a `client`.
    pub(crate) fn narrow_callers(&self, clause: Where) -> Where {
        let clause = project::within(clause, self.scope.project.as_deref());
        if self.scope.without_own { own::left_out(clause) } else { clause }
    }
}
