//! What the user has accepted or dismissed, and the probe's reports.

use rusqlite::params;
use scry_checks::Report;
use scry_db::{
    RetentionNotice,
    columns::{AsJson, Word},
};

use crate::{Error, Writer};

impl Writer {
    /// Accepts a version for every client that got it. It goes by id, so nothing that came since is accepted unseen.
    pub fn accept(&self, drift: i64) -> Result<(), Error> {
        let sql =
            "UPDATE definitions SET accepted = TRUE, reviewed = TRUE WHERE (server, project, part, digest) =
                   (SELECT server, project, part, digest FROM definitions WHERE id = ?)";
        match self.edit(sql, [drift])? {
            0 => Err(Error::Db(scry_db::Error::NotFound { what: "change", id: drift })),
            _ => Ok(()),
        }
    }

    /// Replaces the last report on that server in that folder.
    pub fn save_probe(&self, project: &str, report: &Report) -> Result<(), Error> {
        let at = report.checked_at.unwrap_or_default().timestamp_micros();
        let values = params![report.server, project, at, AsJson(report)];
        self.edit("INSERT OR REPLACE INTO probes VALUES (?, ?, ?, ?)", values).map(drop)
    }

    /// Without an id, all of them.
    pub fn dismiss_gap(&self, id: Option<i64>) -> Result<(), Error> {
        self.edit("UPDATE gaps SET dismissed = TRUE WHERE id = coalesce(?, id)", [id]).map(drop)
    }

    pub fn dismiss_failure(&self, connection: i64) -> Result<(), Error> {
        self.edit("UPDATE connections SET dismissed = TRUE WHERE id = ?", [connection]).map(drop)
    }

    /// Those of the connection's server, so far.
    pub fn dismiss_findings(&self, connection: i64) -> Result<(), Error> {
        let sql = "UPDATE findings SET dismissed = TRUE WHERE connection_id IN (
                   SELECT id FROM connections WHERE server = (SELECT server FROM connections WHERE id = ?))";
        self.edit(sql, [connection]).map(drop)
    }

    /// Those of that rule and server, so far.
    pub fn dismiss_rule_problem(&self, id: i64) -> Result<(), Error> {
        let sql = "UPDATE rule_problems SET dismissed = TRUE WHERE (rule, (SELECT server FROM connections WHERE id = connection_id)) =
                   (SELECT rule, server FROM rule_problems it JOIN connections run ON run.id = it.connection_id WHERE it.id = ?)";
        self.edit(sql, [id]).map(drop)
    }

    pub fn dismiss_retention_notice(&self, about: RetentionNotice) -> Result<(), Error> {
        let sql = "UPDATE retention_notices SET dismissed = TRUE WHERE kind = ?1 OR (?1, kind) = ('size', 'near_size')";
        self.edit(sql, [Word(about)]).map(drop)
    }
}
