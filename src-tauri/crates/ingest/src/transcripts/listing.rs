//! Which transcripts have changed. It looks at names, sizes and times only, and opens none.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    time::SystemTime,
};

use rusqlite::{Connection, OptionalExtension, params};
use scry_db::{Db, columns};
use scry_home::{DataDir, files};
use scry_journal::{Header, wall_us};
use scry_transcripts::layout::{Kind, Listing, TranscriptFile, nanos};
use xxhash_rust::xxh3::xxh3_128;

use super::{FileState, Followed};

const DAY_NS: i64 = 24 * 3600 * 1_000_000_000;
/// A transcript that has been quiet this long will not get the results that it lacks.
const QUIET_NS: i64 = DAY_NS;
/// A file system's times may be rounded down by this much.
const COARSEST_TIME_NS: i64 = 2_000_000_000;
/// How many of the files that were written last count as recent.
const RECENT_FILES: u32 = 64;

/// Which transcripts a run of the indexer looks at.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Transcripts {
    All,
    /// The new ones, those that were written last, and those of the sessions that have a journal. So the time does not
    /// grow with the history. That can miss an old session that is resumed, so a day's first scan is of all of them.
    /// A reader must ask for [`Self::All`].
    Recent,
    /// These files and folders.
    At(BTreeSet<PathBuf>),
}

/// The start of a scan of all transcripts, or at the recent ones. The last is kept as the time of an empty file.
pub(super) struct Scan(SystemTime);

impl Scan {
    pub fn begin() -> Self {
        Self(SystemTime::now())
    }

    pub fn note(&self, data: &DataDir) {
        if let Err(cause) = files::open_lock(&Self::path(data)).and_then(|file| file.set_modified(self.0)) {
            tracing::warn!("cannot note when transcripts were last looked at: {cause}");
        }
    }

    fn last_today(data: &DataDir) -> Option<i64> {
        let last = nanos(fs::metadata(Self::path(data)).and_then(|file| file.modified()).ok()?);
        let now = nanos(SystemTime::now());
        (now - now % DAY_NS..=now).contains(&last).then_some(last)
    }

    fn path(data: &DataDir) -> PathBuf {
        data.lock_file("transcripts")
    }
}

/// In the order to read them, each with the bytes that it has to give.
pub(super) fn changed(
    db: &Db,
    dirs: &[Followed],
    which: &Transcripts,
    headers: &[Header],
) -> rusqlite::Result<Vec<(TranscriptFile, u64)>> {
    let mut changed = Vec::new();
    for followed @ Followed { client, dir } in dirs {
        let mut listing = Listing::new(client, dir);
        if let Transcripts::At(paths) = which
            && !paths.contains(dir)
        {
            paths.iter().for_each(|path| listing.add(path));
        } else if *which != Transcripts::Recent || !add_recent(db, followed, headers, &mut listing)? {
            listing.add(dir);
            note_problem(db, dir, listing_problem(followed, &listing))?;
        }
        tracing::debug!(files = listing.files.len(), "looked at transcripts");
        for file in listing.in_order() {
            changed.extend(unread_bytes(db, &file)?.map(|unread| (file, unread)));
        }
    }
    Ok(changed)
}

/// Says whether there is an earlier scan to go on from.
fn add_recent(
    db: &Db,
    Followed { client, dir }: &Followed,
    headers: &[Header],
    listing: &mut Listing,
) -> rusqlite::Result<bool> {
    let sql = "SELECT path FROM transcripts WHERE client_id = ? ORDER BY modified DESC LIMIT ?";
    let latest =
        columns::all(db, sql, (client.id, RECENT_FILES), |row| row.get::<_, String>(0).map(PathBuf::from))?;
    let Some(last) = Scan::last_today(db.data()).filter(|_| !latest.is_empty()) else { return Ok(false) };
    listing.add_new(last - COARSEST_TIME_NS);
    let of_session = |header: &Header| {
        Some(dir.join((client.session_file)(header.project.as_ref()?, header.session_hint.as_ref()?)?))
    };
    latest.into_iter().chain(headers.iter().filter_map(of_session)).for_each(|path| listing.add(&path));
    // A sub-agent's start and end are both in its session's file.
    for file in listing.in_order() {
        if let Some(agents) = (client.agents_folder)(&file.path).filter(|_| file.kind == Kind::Session)
            && unread_bytes(db, &file)?.is_some()
        {
            listing.add(&agents);
        }
        listing.files.push(file);
    }
    Ok(true)
}

/// `None` if there is nothing to do for the file.
fn unread_bytes(db: &Connection, file: &TranscriptFile) -> rusqlite::Result<Option<u64>> {
    let sql =
        "SELECT size = ? AND modified = ? AND (settled OR NOT ?), state FROM transcripts WHERE path = ?";
    let values = (file.size as i64, file.modified, is_quiet(file), stored_path(db, &file.path)?);
    let offset = |row: &rusqlite::Row| {
        (!row.get::<_, bool>(0)?).then(|| Ok(row.get::<_, FileState>(1)?.cursor.bookmark.offset)).transpose()
    };
    let read = db.prepare_cached(sql)?.query_row(values, offset).optional()?.unwrap_or(Some(0));
    Ok(read.map(|read| file.size.checked_sub(read).unwrap_or(file.size)))
}

/// What the file goes by in `transcripts`.
pub(super) fn stored_path(db: &Connection, path: &Path) -> rusqlite::Result<String> {
    let (path, sql) = (path.to_string_lossy(), "SELECT 1 FROM transcripts WHERE path = ?");
    let erased = erased_path(&path);
    Ok(if db.prepare_cached(sql)?.exists([&erased])? { erased } else { path.into_owned() })
}

/// Stands for a path that the user has erased. Without its row the file would be read again, deleted calls and all.
pub(crate) fn erased_path(path: &str) -> String {
    format!("{:032x}", xxh3_128(path.as_bytes()))
}

pub(super) fn is_quiet(file: &TranscriptFile) -> bool {
    file.modified < quiet_since()
}

pub(super) fn quiet_since() -> i64 {
    wall_us() * 1000 - QUIET_NS
}

fn listing_problem(Followed { client, dir }: &Followed, listing: &Listing) -> Option<String> {
    let (shown, name) = (dir.display(), client.name);
    if let Some((path, cause)) = listing.unreadable.first() {
        Some(format!("cannot read {}: {cause}", path.display()))
    } else if !dir.is_dir() {
        let is_needed = !client.folders[1..].iter().any(|folder| dir.ends_with(folder));
        is_needed.then(|| {
            format!(
                "there is no folder {shown}; either {name} has not run yet, or it keeps its history elsewhere"
            )
        })
    } else {
        let example = listing.sign_of_new_layout()?.display();
        let what = match listing.files.is_empty() {
            true => format!("{shown} holds no history of {name}, only files"),
            false => format!("{name}'s newest files are"),
        };
        Some(format!("{what} in a layout that Scry does not understand, such as {example}"))
    }
}

pub(super) fn note_problem(db: &Connection, path: &Path, problem: Option<String>) -> rusqlite::Result<()> {
    let path = path.to_string_lossy();
    let mut find = db.prepare_cached("SELECT message FROM transcript_problems WHERE path = ?")?;
    match problem {
        problem if find.query_row([&path], |row| row.get(0)).optional()? == problem => Ok(0),
        Some(message) => {
            db.execute("INSERT OR REPLACE INTO transcript_problems VALUES (?, ?)", params![path, message])
        }
        None => db.execute("DELETE FROM transcript_problems WHERE path = ?", [path]),
    }
    .map(drop)
}
