//! A damaged page of `library.db` costs only its own rows.

use std::fs;

use scry_home::DataDir;
use scry_library::{ContentType, Error, ItemQuery, Library};

use crate::draft;

const PAGE: usize = 4096;
const NOTES: usize = 30;

fn text(number: usize) -> String {
    format!("note{number} {}end", "word ".repeat(150))
}

/// The texts of the notes that a search finds.
fn texts(library: &Library) -> Result<Vec<String>, Error> {
    let list = library.list(&ItemQuery { text: "word".into(), limit: 100, ..ItemQuery::default() })?;
    list.items.iter().map(|item| Ok(library.get(&item.head.id)?.fields.content)).collect()
}

#[test]
fn no_note_is_lost_whole_and_the_repaired_file_takes_more() {
    let dir = tempfile::tempdir().unwrap();
    let sound = DataDir::at(dir.path().join("sound"));
    let library = Library::open(&sound).unwrap();
    for number in 0..NOTES {
        library
            .create(ContentType::Note, draft(&format!("Title {number}"), &text(number), &["tea"]))
            .unwrap();
    }
    drop(library);
    let db = rusqlite::Connection::open(sound.library_db()).unwrap();
    for (table, kind, told) in [
        ("sqlite_schema", "internal", "Nothing was lost"),
        ("item_bodies", "internal", "Nothing was lost"),
        ("item_bodies", "leaf", "Only the start is left of `Title 0`"),
        ("items", "leaf", "now notes called `Recovered text`"),
    ] {
        let sql = "SELECT pageno, ncell FROM dbstat WHERE name = ? AND pagetype = ? ORDER BY path";
        let (page, cells): (u32, u32) = db.query_row(sql, [table, kind], |row| row.try_into()).unwrap();
        let data = DataDir::at(dir.path().join(format!("{table}-{kind}")));
        data.create().unwrap();
        let mut bytes = fs::read(sound.library_db()).unwrap();
        bytes[(page as usize - 1) * PAGE..][..PAGE].fill(0xa5);
        fs::write(data.library_db(), &bytes).unwrap();

        let read = || texts(&Library::open(&data)?);
        let found = read().or_else(|_| read()).unwrap();
        let whole = (0..NOTES).filter(|number| found.contains(&text(*number))).count();
        let shortened = if (table, kind) == ("item_bodies", "leaf") { cells as usize } else { 0 };
        assert_eq!((found.len(), whole), (NOTES, NOTES - shortened), "{table}");
        let report = scry_store::report::read(&data.library_db()).unwrap().0;
        assert!(report.contains(told), "{report}");
        assert!(fs::read(report.rsplit_once(" kept in ").unwrap().1).unwrap() == bytes);

        Library::open(&data).unwrap().create(ContentType::Note, draft("Later", "a word", &[])).unwrap();
        assert_eq!(read().unwrap().len(), NOTES + 1);
    }
}
