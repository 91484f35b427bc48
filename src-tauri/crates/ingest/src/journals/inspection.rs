//! Running the checks on the frames of one batch, and keeping what they find.

use std::collections::BTreeMap;

use rusqlite::{Connection, params};
use scry_checks::{Catalog, Finding, HttpContext, Inspector, Observed, Side, rules};
use scry_db::columns::Word;
use scry_journal::Moment;
use scry_wire::{CallId, Direction, Link, Message};
use serde::{Deserialize, Serialize};

use super::definitions::{Listing, Versions};
use crate::{Error, calls::frames::FrameInfo};

/// Past this many different findings of one rule in a connection, the rest are counted as one.
const MAX_PER_RULE: i64 = 100;
const MORE: &str = "More of the same kind, which are not listed one by one";

/// The part that is saved with the checkpoint.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct InspectionState {
    inspector: Inspector,
    versions: Versions,
    /// The client is `scry check`, which breaks rules on purpose and saves a report of its own.
    is_probe: bool,
}

pub(super) struct Inspection<'a> {
    db: &'a Connection,
    connection: i64,
    state: InspectionState,
    /// Loaded when the batch first needs it.
    catalog: Option<Catalog>,
    /// Each finding's row, by rule, side and message.
    rows: BTreeMap<(&'static str, &'static str, String), i64>,
    tallies: BTreeMap<i64, Tally>,
}

#[derive(Default)]
struct Tally {
    count: i64,
    at: i64,
    frame: i64,
    call: Option<CallId>,
}

impl<'a> Inspection<'a> {
    pub fn resume(db: &'a Connection, connection: i64, state: InspectionState) -> Self {
        Self { db, connection, state, catalog: None, rows: BTreeMap::new(), tallies: BTreeMap::new() }
    }

    /// `frame` is the row that holds the message, or its head.
    pub fn message(
        &mut self,
        sent: &Message,
        redacted: &str,
        link: Link,
        seen: FrameInfo,
        http_context: HttpContext,
        frame: i64,
    ) -> Result<(), Error> {
        if !self.state.is_probe && seen.direction == Direction::ClientToServer && sent.is_probing() {
            self.state.is_probe = true;
            self.db.execute("DELETE FROM findings WHERE connection_id = ?", [self.connection])?;
            self.db.execute("UPDATE connections SET probing = TRUE WHERE id = ?", [self.connection])?;
            self.tallies.clear();
        }
        let catalog = match &mut self.catalog {
            Some(catalog) => catalog,
            unloaded => unloaded.insert(self.state.versions.catalog(self.db)?),
        };
        let FrameInfo { direction: from, size, cut, batched, misencoded, bom, .. } = seen;
        let observed = Observed {
            from,
            message: sent,
            redacted,
            link,
            size,
            cut,
            batched,
            misencoded,
            bom,
            http_context,
        };
        let InspectionState { inspector, versions, .. } = &mut self.state;
        let verdict = inspector.message(&observed, catalog);
        let source = Listing { db: self.db, connection: self.connection, inspector, at: seen.at.wall_us };
        if verdict.greeting {
            source.save_instructions(redacted)?;
        }
        if let Some(page) = verdict.tools_page {
            versions.add_page(&source, page, frame)?;
            self.catalog.take_if(|_| page.last);
        }
        self.keep(verdict.findings, seen.at, frame, link.call)
    }

    pub fn noise(&mut self, seen: FrameInfo, is_remote: bool, frame: i64) -> Result<(), Error> {
        let check = if is_remote { Inspector::remote_noise } else { Inspector::noise };
        let findings = check(&mut self.state.inspector, seen.direction);
        self.keep(findings, seen.at, frame, None)
    }

    pub fn inspector(&mut self) -> &mut Inspector {
        &mut self.state.inspector
    }

    pub fn finish(self) -> Result<InspectionState, Error> {
        let sql =
            "UPDATE findings SET count = count + ?, last_at = ?, frame_id = ?, call_id = ? WHERE id = ?";
        for (id, Tally { count, at, frame, call }) in self.tallies {
            self.db.prepare_cached(sql)?.execute(params![count, at, frame, call, id])?;
        }
        Ok(self.state)
    }

    pub fn keep(
        &mut self,
        findings: Vec<Finding>,
        at: Moment,
        frame: i64,
        call: Option<CallId>,
    ) -> Result<(), Error> {
        for Finding { rule, side, message } in findings {
            // The probe judges its messages itself, but only the record shows how they were carried.
            if self.state.is_probe && !(side == Side::Server && rule.id.starts_with("http-")) {
                continue;
            }
            if side == Side::Client && self.is_due_to_restart(rule.id)? {
                continue;
            }
            let key = (rule.id, side.word(), message);
            let id = match self.rows.get(&key) {
                Some(id) => *id,
                None => {
                    let id = self.row(rule.id, side, &key.2)?;
                    *self.rows.entry(key).or_insert(id)
                }
            };
            let tally = self.tallies.entry(id).or_default();
            *tally = Tally { count: tally.count + 1, at: at.wall_us, frame, call };
            if let Some(call) = call {
                let sql = "INSERT OR IGNORE INTO call_findings VALUES (?, ?, ?)";
                self.db.prepare_cached(sql)?.execute([call, id, frame])?;
            }
        }
        Ok(())
    }

    /// Under keep-alive a client goes on with what it began with the server before, and Scry repeats the handshake.
    fn is_due_to_restart(&self, rule: &str) -> rusqlite::Result<bool> {
        let of_order = [rules::HANDSHAKE_SKIPPED.id, rules::REPLY_UNMATCHED.id, rules::PROGRESS_TOKEN.id];
        let sql = "SELECT 1 FROM connections WHERE id = ? AND continues IS NOT NULL";
        Ok(of_order.contains(&rule) && self.db.prepare_cached(sql)?.exists([self.connection])?)
    }

    fn row(&self, rule: &str, side: Side, message: &str) -> rusqlite::Result<i64> {
        let sql = "INSERT INTO findings (connection_id, rule, side, message, count, last_at)
                   SELECT ?1, ?2, ?3, iif(count(*) < ?5 OR sum(message = ?4), ?4, ?6), 0, 0
                   FROM findings WHERE connection_id = ?1 AND rule = ?2
                   ON CONFLICT DO UPDATE SET count = count RETURNING id";
        let values = params![self.connection, rule, Word(side), message, MAX_PER_RULE, MORE];
        self.db.prepare_cached(sql)?.query_row(values, |row| row.get(0))
    }
}
