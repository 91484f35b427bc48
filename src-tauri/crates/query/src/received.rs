//! Results that a client changed on their way to the model.

use std::collections::BTreeMap;

use rusqlite::OptionalExtension;
use scry_db::{
    Db, Error, ResultChange, ResultChanges,
    body::{Body, FRAME_TEXT},
    columns, exchange,
};
use scry_filter::term;
use serde::Serialize;

use crate::Selection;

/// What the model got, without the client's own wrapping.
#[derive(Debug, Clone, PartialEq, Serialize, specta::Type)]
pub struct Received {
    pub text: String,
    pub bytes: i64,
    /// Only the start of it is stored.
    pub cut: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, specta::Type)]
pub struct ChangedTool {
    pub server: String,
    pub tool: String,
    /// Its calls of which it is known what the model got.
    pub compared: u32,
    /// Those of them with any change. A call may have several.
    pub changed: u32,
    pub cut: u32,
    pub file: u32,
    pub images: u32,
    pub structured: u32,
    pub text: u32,
    /// The terms that narrow the selection to the changed calls.
    pub query: String,
}

/// It is kept only for a recorded call whose result was changed.
pub(crate) fn of_call(db: &Db, call: i64) -> Result<Option<Received>, Error> {
    let sql = format!("SELECT {FRAME_TEXT}, size, cut FROM frames WHERE call_id = ? AND role = 'received'");
    let found = db.prepare_cached(&sql)?.query_row([call], |row| row.try_into()).optional()?;
    Ok(found.map(|(Body::<String>(frame), bytes, cut)| Received {
        text: exchange::texts(&frame),
        bytes,
        cut,
    }))
}

/// The tools with a changed result, those with the most first.
pub fn by_tool(db: &Db, selection: &Selection) -> Result<Vec<ChangedTool>, Error> {
    let clause = selection.matching();
    let sql = format!(
        "SELECT server, coalesce(tool, ''), result_changes, count(*) FROM calls
         WHERE result_changes IS NOT NULL AND {} GROUP BY 1, 2, 3",
        clause.sql()
    );
    let groups: Vec<(String, String, ResultChanges, u32)> =
        columns::all(db, &sql, clause.params(), |row| row.try_into())?;
    let mut tools = BTreeMap::<_, ChangedTool>::new();
    for (server, tool, ResultChanges(changes), calls) in groups {
        let counts = tools.entry((server, tool)).or_default();
        counts.compared += calls;
        counts.changed += if changes.is_empty() { 0 } else { calls };
        for change in changes {
            *match change {
                ResultChange::Cut => &mut counts.cut,
                ResultChange::File => &mut counts.file,
                ResultChange::Images => &mut counts.images,
                ResultChange::Structured => &mut counts.structured,
                ResultChange::Text => &mut counts.text,
            } += calls;
        }
    }
    let named = |((server, tool), counts): ((String, String), ChangedTool)| {
        let query = format!("{} {} changed:any", term("server", &server), term("tool", &tool));
        ChangedTool { server, tool, query, ..counts }
    };
    let mut tools = Vec::from_iter(tools.into_iter().filter(|(_, counts)| counts.changed > 0).map(named));
    tools.sort_by_key(|tool| std::cmp::Reverse(tool.changed));
    Ok(tools)
}
