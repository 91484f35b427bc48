//! What rules did to a call. [`delivered`] is what its client got.
//!
//! A call with an [`Intervention`] is listed like any other, and left out of whatever judges or measures a server.

pub mod delivered;

use rusqlite::{
    Connection, ToSql,
    types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef},
};
use scry_wire::{AppliedAction, AppliedRule};
use serde::{Deserialize, Serialize};

use crate::calls::CallRow;

/// In a query of `calls` or of its labels: the outcome is the server's own.
pub const BY_SERVER: &str = "intervention IS NULL";
/// The error type of a call that was cut off by a planned restart.
pub const RESTARTED: &str = "restarted";
/// And of one that keep-alive turned away while no server ran.
pub const SERVER_DOWN: &str = "server_down";

/// How a call's outcome is Scry's doing.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum Intervention {
    /// Scry gave the reply: to a hidden tool, as a planned failure, to read on, or for a restart.
    Answered,
    Delayed,
}

#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct CallEdit {
    pub rules: Vec<AppliedRule>,
    /// If it is set, the call is in none of the server's statistics or checks.
    pub intervention: Option<Intervention>,
    /// Estimates for the server's reply, and for the one that the client got in its place.
    pub sent_tokens: Option<i64>,
    pub delivered_tokens: Option<i64>,
    /// What the first has more than the second.
    pub tokens_kept_out: i64,
    /// For a call that reads on in a capped result: what it got, and the call that was capped.
    pub tokens_read_back: i64,
    pub continues: Option<i64>,
}

impl CallEdit {
    pub(crate) fn of(row: &CallRow) -> Option<Self> {
        if row.rules.is_none() && row.intervention.is_none() {
            return None;
        }
        let rules = row.rules.clone().unwrap_or_default().0;
        let reads_on = rules.iter().any(|rule| rule.action == AppliedAction::ReadOn);
        let kept_out = row.sent_tokens.zip(row.delivered_tokens).map(|(sent, delivered)| sent - delivered);
        Some(Self {
            rules,
            intervention: row.intervention.as_ref().map(|word| word.0),
            sent_tokens: row.sent_tokens,
            delivered_tokens: row.delivered_tokens,
            tokens_kept_out: kept_out.unwrap_or(0).max(0),
            tokens_read_back: row.delivered_tokens.filter(|_| reads_on).unwrap_or(0),
            continues: row.continues,
        })
    }
}

/// What to append to a figure's filter so that it lists only the calls that were counted. It is empty in a store
/// where that makes no difference.
pub fn by_server_terms(db: &Connection) -> rusqlite::Result<&'static str> {
    let sql = "SELECT 1 FROM calls INDEXED BY intervened_calls WHERE intervention IS NOT NULL";
    Ok(if db.prepare_cached(sql)?.exists([])? { " -scry:any" } else { "" })
}

/// Stored as `,ID:ACTION,ID:ACTION,`, in which a filter finds either by its marks.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct AppliedRules(pub Vec<AppliedRule>);

impl AppliedRules {
    const MAX_RULES: usize = 64;
    const MAX_ID: usize = 64;

    pub fn add(&mut self, rule: &AppliedRule) {
        let rule = AppliedRule { id: plain_id(&rule.id), action: rule.action };
        if self.0.len() < Self::MAX_RULES && !self.0.contains(&rule) {
            self.0.push(rule);
        }
    }

    pub(crate) fn parse(text: &str) -> Option<Self> {
        let rule = |item: &str| {
            let (id, action) = item.split_once(':').filter(|(id, _)| plain_id(id) == *id)?;
            Some(AppliedRule { id: id.to_owned(), action: AppliedAction::named(action) })
        };
        text.strip_prefix(',')?.split_terminator(',').map(rule).collect::<Option<_>>().map(Self)
    }
}

/// A rule's id as it is stored. The file of rules may have been edited by hand.
pub fn plain_id(id: &str) -> String {
    id.chars().filter(|c| c.is_alphanumeric() || "-_.".contains(*c)).take(AppliedRules::MAX_ID).collect()
}

impl ToSql for AppliedRules {
    fn to_sql(&self, to: Assign) -> rusqlite::Result<()> {
        let items = self.0.iter().map(|rule| [&rule.id, ":", rule.action.word(), ","].concat());
        to.assign_transient_text(&(",".to_owned() + &String::from_iter(items)))
    }
}

impl FromSql for AppliedRules {
    fn column_result(value: ValueRef) -> FromSqlResult<Self> {
        Self::parse(value.as_str()?).ok_or(FromSqlError::InvalidType)
    }
}
