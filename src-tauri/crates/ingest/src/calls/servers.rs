//! The servers' real names, which some clients' tool names only hint at.

use rusqlite::{Connection, params};
use scry_db::columns;
use scry_transcripts::{CLIENTS, ServerNames, Spelling};
use scry_wire::CallId;

pub(crate) fn names(db: &Connection, spelling: Spelling) -> rusqlite::Result<ServerNames> {
    let mut names = ServerNames::new(spelling);
    columns::all(db, "SELECT name FROM server_names", [], |row| row.get::<_, String>(0))?
        .iter()
        .for_each(|name| names.learn(name));
    Ok(names)
}

/// Remembers a server's real name, and corrects the transcript calls that were filed under a guess.
pub(crate) fn learn(db: &Connection, server: &str) -> rusqlite::Result<()> {
    if db.prepare_cached("INSERT OR IGNORE INTO server_names VALUES (?)")?.execute([server])? == 0 {
        return Ok(());
    }
    for (client, spelling) in CLIENTS.iter().filter_map(|client| Some((client.wire_name, client.spelling?))) {
        let prefix = spelling.prefix(server);
        if ServerNames::new(spelling).split(&prefix) == Some((server, "")) {
            continue;
        }
        let names = names(db, spelling)?;
        let sql = "SELECT call_id, name FROM tool_uses WHERE call_id IS NOT NULL AND instr(name, ?) = 1";
        for (call, name) in columns::all(db, sql, [prefix], |row| <(CallId, String)>::try_from(row))? {
            let Some((server, tool)) = names.find(&name) else { continue };
            let sql =
                "UPDATE calls SET server = ?, tool = ? WHERE id = ? AND source = 'transcript' AND client = ?";
            if db.prepare_cached(sql)?.execute(params![server, tool, call, client])? > 0 {
                list(db, server)?;
            }
        }
    }
    Ok(())
}

pub(crate) fn list(db: &Connection, server: &str) -> rusqlite::Result<()> {
    db.prepare_cached("INSERT OR IGNORE INTO servers (name) VALUES (?)")?.execute([server]).map(drop)
}
