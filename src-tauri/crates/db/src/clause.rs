use rusqlite::{Connection, types::Value};

use crate::Error;

/// A `WHERE` clause. What the user typed only ever travels as a parameter.
#[derive(Debug, Clone, Default)]
pub struct Where {
    conditions: Vec<String>,
    values: Vec<Value>,
}

impl Where {
    /// For any table with a `server` and a `project`.
    pub fn of_server(server: Option<&str>, project: Option<&str>) -> Self {
        let clause =
            server.into_iter().fold(Self::default(), |all, name| all.and("server = ?", name.to_owned()));
        clause.within(project)
    }

    /// Adds a condition with one `?`.
    pub fn and(self, condition: &str, value: impl Into<Value>) -> Self {
        self.and_with(condition.to_owned(), [value.into()])
    }

    /// Adds a condition with a `?` for each value.
    pub fn and_with(mut self, condition: String, values: impl IntoIterator<Item = Value>) -> Self {
        self.conditions.push(condition);
        self.values.extend(values);
        self
    }

    /// Narrows to exactly this tool. The index on tools ignores case.
    pub fn and_tool(self, name: &str) -> Self {
        self.and("tool = ? COLLATE NOCASE", name.to_owned()).and("tool = ?", name.to_owned())
    }

    /// Narrows to a project, in any table with a `project`.
    pub fn within(self, project: Option<&str>) -> Self {
        project.into_iter().fold(self, |all, folder| all.and("in_project(project, ?)", folder.to_owned()))
    }

    /// Visits the ids that `sql` gives with this clause's values, one at a time.
    pub fn each_id<E: From<Error>>(
        &self,
        db: &Connection,
        sql: &str,
        mut visit: impl FnMut(i64) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut query = db.prepare(sql).map_err(Error::from)?;
        let mut ids = query.query_map(self.params(), |row| row.get(0)).map_err(Error::from)?;
        ids.try_for_each(|id| visit(id.map_err(Error::from)?))
    }

    pub fn is_empty(&self) -> bool {
        self.conditions.is_empty()
    }

    pub fn sql(&self) -> String {
        if self.conditions.is_empty() { "TRUE".to_owned() } else { self.conditions.join(" AND ") }
    }

    pub fn params(&self) -> impl rusqlite::Params {
        rusqlite::params_from_iter(&self.values)
    }
}
