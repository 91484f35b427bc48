//! The versions of a server's tools and instructions, and how they differ.

use std::collections::BTreeSet;

use chrono::{DateTime, Utc};
use scry_checks::drift::{self, Change};
use scry_db::{
    Db, Error, Part, Where,
    body::Body,
    columns::{self, Word, time},
};
use scry_wire::json::{Json, Object};
use serde::Serialize;

/// A version that differs from one that the same client got before.
#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct Drift {
    pub id: i64,
    pub server: String,
    pub part: Part,
    pub client: Option<String>,
    pub first_seen: DateTime<Utc>,
    pub last_seen: DateTime<Utc>,
    pub accepted: bool,
    /// The version that it is compared with: the last accepted one before it.
    pub baseline: i64,
}

/// Newest first, with those that wait to be accepted before the rest.
pub fn drifts(db: &Db, server: Option<&str>, project: Option<&str>) -> Result<Vec<Drift>, Error> {
    drifts_where(db, &Where::of_server(server, project))
}

/// What one version changed, tool by tool.
pub fn changes(db: &Db, drift: i64) -> Result<Vec<Change>, Error> {
    let found = drifts_where(db, &Where::default().and("id = ?", drift))?;
    let found = found.first().ok_or(Error::NotFound { what: "change", id: drift })?;
    let (before, after) = (text(db, found.baseline)?, text(db, found.id)?);
    Ok(match found.part {
        Part::Tools => drift::of_tools(&before, &after),
        Part::Instructions => vec![drift::of_instructions(&before, &after)],
    })
}

pub fn text(db: &Db, id: i64) -> Result<String, Error> {
    let mut query = db.prepare_cached("SELECT body FROM definitions WHERE id = ?")?;
    Ok(query.query_row([id], |row| row.get::<_, Body<String>>(0))?.0)
}

/// The servers in a project whose tools have been listed or called.
pub fn servers_with_tools(db: &Db, project: Option<&str>) -> Result<Vec<String>, Error> {
    let clause = Where::of_server(None, project).and("part = ?", "tools".to_owned());
    let sql = format!("SELECT DISTINCT server FROM definitions WHERE {} ORDER BY 1", clause.sql());
    Ok(columns::all(db, &sql, clause.params(), |row| row.get(0))?)
}

/// The version that any client last got, be it the workbench.
pub fn latest(db: &Db, server: &str, project: Option<&str>, part: Part) -> Result<Option<i64>, Error> {
    let clause = Where::of_server(Some(server), project);
    let sql = format!("SELECT id, part FROM definitions WHERE {} ORDER BY last_seen DESC", clause.sql());
    let versions: Vec<(i64, Word<Part>)> = columns::all(db, &sql, clause.params(), |row| row.try_into())?;
    Ok(versions.into_iter().find(|(_, found)| found.0 == part).map(|(id, _)| id))
}

/// The tools that a server last listed in a project.
pub fn listed_tools(db: &Db, server: &str, project: Option<&str>) -> Result<BTreeSet<String>, Error> {
    let list = latest(db, server, project, Part::Tools)?.map(|id| text(db, id)).transpose()?;
    Ok(named_tools(&list.unwrap_or_default()).into_iter().map(|(name, _)| name).collect())
}

fn drifts_where(db: &Db, clause: &Where) -> Result<Vec<Drift>, Error> {
    // Clients that saw the same change are one row, which names the first of them.
    let sql = format!(
        "SELECT min(id), server, part, client, first_seen, last_seen, accepted, baseline FROM (
            SELECT id, server, project, part, digest, client, first_seen, last_seen, accepted, (
                SELECT max(id) FROM definitions earlier WHERE accepted AND id < this.id
                AND (server, project, viewer, part) = (this.server, this.project, this.viewer, this.part)
            ) AS baseline FROM definitions this WHERE {}
         ) WHERE baseline IS NOT NULL GROUP BY server, project, part, digest
         ORDER BY accepted, 1 DESC",
        clause.sql()
    );
    Ok(columns::all(db, &sql, clause.params(), |row| {
        let (id, server, Word(part), client, first, last, accepted, baseline) = row.try_into()?;
        Ok(Drift {
            id,
            server,
            part,
            client,
            first_seen: time(first),
            last_seen: time(last),
            accepted,
            baseline,
        })
    })?)
}

pub fn named_tools(list: &str) -> Vec<(String, Object<'_>)> {
    let tools = Json::parse(list).map(Json::items).unwrap_or_default().into_iter().map(Json::object);
    tools.filter_map(|tool| Some((tool.string("name")?.into_owned(), tool))).collect()
}
