//! The versions of a server's tools and instructions, and how they differ.

use chrono::{DateTime, Utc};
use scry_checks::drift::{self, Change};
use serde::{Deserialize, Serialize};

use super::findings::of_server;
use crate::{
    Error, Traces,
    body::Body,
    columns::{self, Word, time},
    filter::sql::Where,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, specta::Type)]
#[serde(rename_all = "lowercase")]
pub enum Part {
    Tools,
    Instructions,
}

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

impl Traces {
    /// Newest first, with those that wait to be accepted before the rest.
    pub fn drifts(&self, server: Option<&str>, project: Option<&str>) -> Result<Vec<Drift>, Error> {
        self.drifts_where(&of_server(server, project))
    }

    /// What one version changed, tool by tool.
    pub fn changes(&self, drift: i64) -> Result<Vec<Change>, Error> {
        let found = self.drifts_where(&Where::default().and("id = ?", drift))?;
        let found = found.first().ok_or(Error::NotFound { what: "change", id: drift })?;
        let (before, after) = (self.definition(found.baseline)?, self.definition(found.id)?);
        Ok(match found.part {
            Part::Tools => drift::of_tools(&before, &after),
            Part::Instructions => vec![drift::of_instructions(&before, &after)],
        })
    }

    /// Accepts a version for every client that got it. It goes by id, so nothing that came since is accepted unseen.
    pub fn accept(&self, drift: i64) -> Result<(), Error> {
        let sql =
            "UPDATE definitions SET accepted = TRUE, reviewed = TRUE WHERE (server, project, part, digest) =
                   (SELECT server, project, part, digest FROM definitions WHERE id = ?)";
        match self.edit(sql, [drift])? {
            0 => Err(Error::NotFound { what: "change", id: drift }),
            _ => Ok(()),
        }
    }

    pub(super) fn definition(&self, id: i64) -> Result<String, Error> {
        let mut query = self.db.prepare_cached("SELECT body FROM definitions WHERE id = ?")?;
        Ok(query.query_row([id], |row| row.get::<_, Body<String>>(0))?.0)
    }

    fn drifts_where(&self, clause: &Where) -> Result<Vec<Drift>, Error> {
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
        Ok(columns::all(&self.db, &sql, clause.params(), |row| {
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
}
