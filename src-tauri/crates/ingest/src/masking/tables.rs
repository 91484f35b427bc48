//! Every column that holds text from traffic or from a transcript.

use std::sync::LazyLock;

use scry_db::calls::{self, Masking};

/// How a column is masked.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Text,
    /// A JSON list of words.
    Command,
    Progress,
    /// A check's report.
    Report,
    /// What a response has under `result`.
    Result,
    Frame,
    /// It is read or set by its table's [`Shape`].
    Part,
}

/// What must be done with a table's row as a whole.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Plain,
    Frame,
    Call,
    Definition,
}

pub(super) struct Table {
    pub name: &'static str,
    pub shape: Shape,
    pub columns: Vec<(&'static str, Kind)>,
}

fn plain(name: &'static str, columns: &[(&'static str, Kind)]) -> Table {
    Table { name, shape: Shape::Plain, columns: columns.to_vec() }
}

fn of_call(column: &calls::Column) -> Option<(&'static str, Kind)> {
    let kind = match column.masking {
        Masking::Kept | Masking::Key => return None,
        Masking::Text => Text,
        Masking::Progress => Progress,
        Masking::Summary => Part,
    };
    Some((column.name, kind))
}

use Kind::{Command, Part, Progress, Report, Text};

/// Calls come after results and frames, from which their summaries are made.
#[rustfmt::skip]
pub(super) static TABLES: LazyLock<Vec<Table>> = LazyLock::new(|| vec![
    plain("results", &[("body", Kind::Result)]),
    Table { name: "frames", shape: Shape::Frame, columns: vec![
        ("own", Part), ("result_at", Part), ("role", Part), ("connection_id", Part), ("call_id", Part),
    ] },
    Table { name: "calls", shape: Shape::Call, columns: calls::TABLE.iter().filter_map(of_call).collect() },
    plain("connections", &[
        ("server", Text), ("command", Command), ("agent", Text), ("client", Text), ("client_version", Text),
        ("server_name", Text), ("server_version", Text), ("capabilities", Text), ("start_error", Text),
        ("http_error", Text),
    ]),
    Table { name: "definitions", shape: Shape::Definition, columns: vec![
        ("server", Text), ("viewer", Text), ("client", Text), ("body", Text), ("part", Part), ("digest", Part),
    ] },
    plain("findings", &[("message", Text)]),
    plain("rule_problems", &[("cause", Text)]),
    plain("probes", &[("server", Text), ("report", Report)]),
    plain("gaps", &[("server", Text), ("cause", Text)]),
    plain("servers", &[("name", Text)]),
    plain("server_names", &[("name", Text)]),
    plain("turns", &[("client", Text), ("prompt", Text), ("agent", Text), ("model", Text), ("shortfall", Text)]),
    plain("agents", &[("type", Text), ("description", Text)]),
    plain("received", &[("frame", Kind::Frame)]),
    plain("steps", &[("text", Text)]),
    plain("tool_uses", &[("server", Text), ("name", Text), ("error", Text), ("preview", Text)]),
]);

#[cfg(test)]
mod tests {
    use super::TABLES;

    /// Scry's own words, and the ids and folders that it joins rows by.
    #[rustfmt::skip]
    const UNMASKED: &[&str] = &[
        "transport", "state", "source", "direction", "status", "error_type", "result_type", "evidence", "mark", "rule",
        "side", "kind", "origin", "protocol_version", "http_fault", "journal_id", "open_journal", "key", "id",
        "session_hint", "session_id", "agent_id", "parent_id", "spawned_by", "tool_use_id", "project", "cwd",
        "start_cause", "result_changes", "notice", "client_id", "rules", "intervention", "continues",
        "continues_first", "restart_cause",
    ];
    /// These are made from other tables, or tell of Scry's own work.
    #[rustfmt::skip]
    const OTHER_TABLES: &[&str] = &[
        "callers", "subjects", "outcomes", "contexts", "masking", "originals", "outbox", "transcripts", "transcript_problems",
        "upgrades", "deletions", "retention_notices",
    ];

    #[test]
    fn every_column_of_text_is_masked_or_known_to_hold_no_traffic() {
        let db = rusqlite::Connection::open_in_memory().unwrap();
        scry_db::SCHEMA.migrations.iter().for_each(|sql| db.execute_batch(sql).unwrap());
        let sql = "SELECT t.name, c.name FROM pragma_table_list t, pragma_table_info(t.name) c
                   WHERE t.strict AND c.type IN ('TEXT', 'ANY')";
        let mut columns: Vec<(String, String)> =
            scry_db::columns::all(&db, sql, [], |row| row.try_into()).unwrap();
        assert!(columns.len() > 80);
        columns.retain(|(table, column)| {
            let listed =
                TABLES.iter().filter(|listed| listed.name == table).flat_map(|listed| &listed.columns);
            !listed.map(|(name, _)| name).chain(UNMASKED).any(|name| name == column)
                && !OTHER_TABLES.contains(&table.as_str())
        });
        assert_eq!(columns, []);
    }
}
