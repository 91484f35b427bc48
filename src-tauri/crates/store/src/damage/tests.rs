use std::collections::BTreeMap;

use rusqlite::types::Value;

use super::*;

const PAGE: usize = 4096;
const SCHEMA: Schema = Schema {
    migrations: &[
        "CREATE TABLE notes (id INTEGER PRIMARY KEY AUTOINCREMENT, text TEXT NOT NULL, weight REAL) STRICT;
         CREATE INDEX notes_by_weight ON notes (weight);
         CREATE TABLE tags (count INTEGER NOT NULL, tag TEXT PRIMARY KEY) STRICT, WITHOUT ROWID;
         CREATE VIRTUAL TABLE words USING fts5 (text, content = '');
         WITH RECURSIVE n (i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 3)
         INSERT INTO notes SELECT i, 'early', -i * 1e9 FROM n",
        "ALTER TABLE notes ADD COLUMN size INTEGER NOT NULL DEFAULT 7;
         CREATE TRIGGER counted AFTER INSERT ON notes BEGIN INSERT INTO tags VALUES (-new.id, printf('%050d', new.id)); END",
    ],
};

fn open(path: &Path) -> Connection {
    crate::open(path, &SCHEMA, || Ok(())).unwrap()
}

/// Has leaves, interior pages, overflow pages, and free pages with deleted rows in them.
fn fill(path: &Path) -> Connection {
    let db = open(path);
    db.execute_batch(
        "WITH RECURSIVE n (i) AS (VALUES (4) UNION ALL SELECT i + 1 FROM n WHERE i < 260)
         INSERT INTO notes SELECT i, printf('é%.*c', iif(i % 70, 150, 9000), 'x'), i / 3.0, i << 40 FROM n;
         INSERT INTO words (rowid, text) SELECT id, id FROM notes;
         DELETE FROM notes WHERE id > 160 OR id = 2",
    )
    .unwrap();
    db
}

fn rows(db: &Connection) -> BTreeMap<&'static str, Vec<Vec<Value>>> {
    let read = |table| {
        let values = |row: &rusqlite::Row| (0..row.as_ref().column_count()).map(|at| row.get(at)).collect();
        (table, all(db, &format!("SELECT * FROM {table}"), [], values).unwrap())
    };
    ["notes", "tags", "sqlite_sequence"].map(read).into()
}

/// The tables that it says may have lost rows.
fn repaired(path: &Path) -> Option<BTreeSet<String>> {
    note_in_use(path);
    suspect("a.db");
    let mut incomplete = None;
    let mend = |_: &Connection, repair: Repair| {
        incomplete = Some(repair.incomplete);
        Ok(())
    };
    repair(path, &SCHEMA, |_| Ok(true), mend).unwrap();
    assert!(!is_suspected(path));
    incomplete
}

#[test]
fn each_page_costs_only_its_own_rows_and_nothing_deleted_comes_back() {
    let dir = tempfile::tempdir().unwrap();
    let db = fill(&dir.path().join("whole.db"));
    let sql = "SELECT pageno, name, iif(pagetype = 'overflow', 1, iif(pagetype = 'leaf' OR name = 'tags', ncell, 0))
               FROM dbstat";
    let held: BTreeMap<u32, (String, u32)> =
        BTreeMap::from_iter(all(&db, sql, [], |row| Ok((row.get(0)?, (row.get(1)?, row.get(2)?)))).unwrap());
    let before = rows(&db);
    drop(db);
    let whole = fs::read(dir.path().join("whole.db")).unwrap();
    assert!(whole.len() / PAGE > held.len() + 3, "some pages are free");

    for (page, number) in (0..whole.len()).step_by(PAGE).zip(1..) {
        let dir = tempfile::tempdir().unwrap();
        let (path, mut damaged) = (dir.path().join("a.db"), whole.clone());
        damaged[page..page + PAGE].fill(0xa5);
        fs::write(&path, &damaged).unwrap();
        let incomplete = repaired(&path);
        let db = open(&path);
        assert_eq!(db.query_row("PRAGMA integrity_check", [], |row| row.get(0)), Ok("ok".to_owned()));
        for (table, after) in rows(&db).into_iter().filter(|(table, _)| *table != "sqlite_sequence") {
            let lost = held.get(&number).filter(|(name, _)| name == table).map_or(0, |(_, rows)| *rows);
            // With the first page goes the list of free pages, and here the schema too.
            if number > 1 {
                assert!(after.iter().all(|row| before[table].contains(row)), "page {number}, {table}");
                assert_eq!(before[table].len() - after.len(), lost as usize, "page {number}, {table}");
                assert_eq!(incomplete.iter().flatten().any(|name| name == table), lost > 0, "page {number}");
            } else {
                assert!(before[table].iter().all(|row| after.contains(row)), "{table}");
            }
        }
        let files = fs::read_dir(dir.path()).unwrap().map(|file| fs::read(file.unwrap().path()).unwrap());
        assert!(files.into_iter().any(|bytes| bytes == damaged), "page {number} is kept");
    }
}

#[test]
fn commits_in_the_wal_are_kept_and_an_open_connection_knows_that_it_is_out_of_date() {
    let dir = tempfile::tempdir().unwrap();
    let (path, live) = (dir.path().join("a.db"), dir.path().join("live.db"));
    let db = fill(&live);
    db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE); UPDATE notes SET text = 'later' WHERE id = 1")
        .unwrap();
    let sql = "SELECT rootpage FROM sqlite_schema WHERE name = 'notes_by_weight'";
    let index: u32 = db.query_row(sql, [], |row| row.get(0)).unwrap();
    let before = rows(&db);
    // A small cache spills pages to the WAL before their commit.
    db.execute_batch("PRAGMA cache_size = 1; BEGIN; UPDATE notes SET text = hex(zeroblob(900))").unwrap();
    let mut bytes = fs::read(&live).unwrap();
    bytes[(index as usize - 1) * PAGE..][..PAGE].fill(0);
    fs::write(&path, bytes).unwrap();
    fs::copy(with_suffix(&live, "-wal"), with_suffix(&path, "-wal")).unwrap();

    let earlier = open(&path);
    assert!(!is_replaced(&earlier));
    assert_eq!(repaired(&path), Some(BTreeSet::new()));
    assert_eq!((rows(&open(&path)), is_replaced(&earlier)), (before, cfg!(unix)));
}

#[test]
fn an_older_file_without_its_header_is_recognised_and_upgraded() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("a.db");
    drop(crate::open(&path, &Schema { migrations: &SCHEMA.migrations[..1] }, || Ok(())).unwrap());
    let mut bytes = fs::read(&path).unwrap();
    bytes[..100].fill(0);
    fs::write(&path, bytes).unwrap();
    assert_eq!(repaired(&path), Some(BTreeSet::new()));
    assert_eq!(open(&path).query_row("SELECT sum(size) FROM notes", [], |row| row.get(0)), Ok(21));
}

#[test]
fn a_sound_file_is_left_as_it_is() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("a.db");
    drop(fill(&path));
    let before = fs::read(&path).unwrap();
    assert_eq!((repaired(&path), fs::read(&path).unwrap() == before), (None, true));
}
