use scry_db::{Call, Db, Error, columns};

use crate::{
    Selection,
    calls::{self, Page},
};

/// A place in the stream of calls. Each is handed out once, when it has ended and so has its status and size.
#[derive(Debug, Clone, Default)]
pub struct Follower {
    last: i64,
    pending: Vec<i64>,
}

impl Follower {
    /// The matching calls that have ended since this was last asked, oldest first: the latest `limit`, or all for 0.
    pub fn ended(&mut self, db: &Db, selection: &Selection, limit: u32) -> Result<Vec<Call>, Error> {
        let _snapshot = db.unchecked_transaction()?;
        let last = db.last_call()?;
        if last < self.last {
            // The whole data directory was cleared, and the ids have started again.
            *self = Self::default();
        }
        let unseen = format!(
            "id IN (SELECT id FROM calls WHERE id > {} UNION SELECT value FROM json_each(?))",
            self.last
        );
        let pending = serde_json::Value::from(self.pending.as_slice()).to_string();
        let ended =
            selection.matching().and(&unseen, pending.clone()).and("status != ?", "pending".to_owned());
        let mut calls = calls::matching(db, &ended, Page::newest(limit))?;
        calls.reverse();
        let sql = format!("SELECT id FROM calls WHERE status = 'pending' AND {unseen}");
        self.pending = columns::all(db, &sql, [pending], |row| row.get(0))?;
        self.last = last;
        Ok(calls)
    }
}
