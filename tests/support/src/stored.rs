use std::{fs, io::Read, path::Path};

use rusqlite::{Connection, types::ValueRef};

use crate::Sandbox;

const DICTIONARY: &[u8] = include_bytes!("../../../src-tauri/crates/db/migrations/dictionary.bin");
const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];

impl Sandbox {
    /// All that the data directory holds, to search for what must not be there: the bytes of every file, and
    /// every compressed value in `traces.db` unpacked. An export would not do, since it is redacted again.
    pub fn stored_text(&self) -> String {
        let mut bytes = Vec::new();
        read_files(&self.data, &mut bytes);
        unpack_values(&self.data.join("traces.db"), &mut bytes).unwrap();
        String::from_utf8_lossy(&bytes).into_owned()
    }
}

/// An indexer may delete a file meanwhile.
fn read_files(path: &Path, into: &mut Vec<u8>) {
    match fs::read_dir(path) {
        Ok(entries) => entries.flatten().for_each(|entry| read_files(&entry.path(), into)),
        Err(_) => into.extend(fs::read(path).unwrap_or_default()),
    }
}

fn unpack_values(path: &Path, into: &mut Vec<u8>) -> rusqlite::Result<()> {
    let db = Connection::open(path)?;
    let mut tables = db.prepare("SELECT name FROM pragma_table_list WHERE type = 'table'")?;
    for table in tables.query_map([], |row| row.get::<_, String>(0))? {
        let mut all = db.prepare(&format!("SELECT * FROM {}", table?))?;
        let (columns, mut rows) = (all.column_count(), all.query([])?);
        while let Some(row) = rows.next()? {
            for column in 0..columns {
                if let ValueRef::Blob(blob) = row.get_ref(column)?
                    && blob.starts_with(&ZSTD_MAGIC)
                {
                    zstd::Decoder::with_dictionary(blob, DICTIONARY).unwrap().read_to_end(into).unwrap();
                }
            }
        }
    }
    Ok(())
}
