//! Saving what was read, without a duplicate and without losing an edit.
//!
//! `item_origins` holds a digest of what each file gave last time. Comparing the file and the item with it
//! shows which of them has changed since. If both have, the item stays and the file is named.

use std::{
    collections::HashMap,
    thread,
    time::{Duration, Instant},
};

use rusqlite::{Connection, OptionalExtension};

use super::{FileRemark, Found, Incoming, LibraryImport, Origin, bookmarks, digest};
use crate::{Error, ItemDraft, ItemState, Library, LibraryItem, item::next_version, library::rows, text};

/// How long an import keeps other writers waiting.
const BATCH: Duration = Duration::from_secs(1);
/// A waiting writer tries again every 100 ms.
const PAUSE: Duration = Duration::from_millis(110);

enum Merged {
    Added,
    Updated,
    Unchanged,
    Conflict(Box<LibraryItem>),
}

/// The items that files of this import stand for, by id, with the digest of each file.
type Claims = HashMap<String, String>;

pub fn save(
    library: &Library,
    Found { mut items, filters, mut report }: Found,
) -> Result<LibraryImport, Error> {
    // Items of the same time are listed in the order of their rows. An exported file comes before an edited copy.
    items.sort_by_cached_key(|incoming| match &incoming.origin {
        Origin::Export { order, digest: exported } => (*order, *exported != digest(&incoming.item.fields)),
        _ => (u64::MAX, false),
    });
    let (mut waiting, mut claims) = (items.iter(), Claims::new());
    while waiting.len() > 0 {
        library.write(|db| {
            let start = Instant::now();
            while start.elapsed() < BATCH
                && let Some(incoming) = waiting.next()
            {
                count(merge(db, incoming, &mut claims), incoming, &mut report)?;
            }
            Ok(())
        })?;
        if waiting.len() > 0 {
            thread::sleep(PAUSE);
        }
    }
    if !filters.is_empty() {
        library.write(|db| {
            let known = library.filters()?;
            for filter in filters
                .iter()
                .filter(|new| !known.iter().any(|old| old.id == new.id || old.fields == new.fields))
            {
                filter.save(db)?;
                report.filters_added += 1;
            }
            Ok(())
        })?;
    }
    Ok(report)
}

fn count(
    outcome: Result<Merged, Error>,
    incoming: &Incoming,
    report: &mut LibraryImport,
) -> Result<(), Error> {
    match outcome {
        Ok(Merged::Added) => report.added += 1,
        Ok(Merged::Updated) => report.updated += 1,
        Ok(Merged::Unchanged) => report.unchanged += 1,
        Ok(Merged::Conflict(kept)) => {
            let (kind, label) = (kept.head.kind, kept.fields.label());
            let message = format!(
                "the {kind} \"{label:.80}\" has another version in Scry, which was kept. To take the file's, delete the {kind} for good and import again"
            );
            report.problems.push(FileRemark::new(&incoming.file, message));
        }
        Err(error) if error.is_storage() => return Err(error),
        Err(error) => report.problems.push(FileRemark::new(&incoming.file, error)),
    }
    Ok(())
}

fn merge(db: &Connection, incoming: &Incoming, claims: &mut Claims) -> Result<Merged, Error> {
    let Incoming { item, origin, .. } = incoming;
    let offered = digest(&item.fields);
    if matches!(origin, Origin::Export { .. })
        && *claims.entry(item.head.id.clone()).or_insert(offered.clone()) != offered
    {
        return Err(Error::invalid(
            "id",
            "is also another file's. Remove that line to import this as a new item",
        ));
    }
    let key = match origin {
        Origin::File(path) => format!("file {}", path.display()),
        Origin::Browser => format!("url {}", item.fields.handle(item.head.kind).unwrap_or_default()),
        Origin::Export { .. } => export_key(&item.head.id),
    };
    let (existing, base) = existing(db, incoming, &key, &offered, claims)?.unzip();
    let base = base.flatten();
    let id = existing.as_ref().unwrap_or(item).head.id.clone();
    let outcome = match (existing, origin) {
        (None, _) => rows::save(db, item).map(|()| Merged::Added)?,
        (Some(existing), Origin::Browser) => return merge_bookmark(db, existing, item, &key, base),
        (Some(existing), _) => {
            let present = digest(&existing.fields);
            let exported = if let Origin::Export { digest, .. } = origin { Some(digest) } else { None };
            let is_older_export = exported == Some(&offered)
                && existing.head.id == item.head.id
                && item.head.updated_at <= existing.head.updated_at;
            if present == offered || base.as_ref() == Some(&offered) {
                Merged::Unchanged
            } else if is_older_export {
                return Ok(Merged::Unchanged);
            } else if [base.as_ref(), exported].contains(&Some(&present))
                && existing.head.kind == item.head.kind
            {
                replace(db, existing, item.fields.clone(), (exported == Some(&offered)).then_some(item))?
            } else {
                return Ok(Merged::Conflict(existing.into()));
            }
        }
    };
    remember(db, &key, &id, &offered)?;
    if matches!(origin, Origin::Browser) {
        remember(db, &format!("seen {offered}"), &id, &offered)?;
    }
    claims.insert(id, offered);
    Ok(outcome)
}

/// The library's item that `incoming` stands for, and the digest of what its origin gave last time.
fn existing(
    db: &Connection,
    Incoming { item, origin, .. }: &Incoming,
    key: &str,
    offered: &str,
    claims: &Claims,
) -> Result<Option<(LibraryItem, Option<String>)>, Error> {
    let LibraryItem { head, fields } = item;
    // Two files that were once alike, and so one item, are two items once they differ.
    let is_free = |item: &LibraryItem| {
        !matches!(origin, Origin::File(_))
            || claims.get(&item.head.id).is_none_or(|claimed| claimed == offered)
    };
    if let Some(item) =
        rows::find(db, "id = (SELECT item FROM item_origins WHERE origin = ?)", [key])?.filter(is_free)
    {
        return Ok(Some((item, last_digest(db, key)?)));
    }
    if let Origin::File(_) = origin {
        let moved = rows::find(db, "id IN (SELECT item FROM item_origins WHERE digest = ?)", [offered])?;
        if let Some(item) = moved.filter(is_free) {
            return Ok(Some((item, Some(offered.to_owned()))));
        }
    }
    let found = match (rows::by_id(db, &head.id)?, fields.handle(head.kind), origin) {
        (Some(item), ..) => Some(item),
        (None, Some(handle), _) if head.state != ItemState::Trashed => {
            rows::by_handle(db, head.kind, &handle)?
        }
        (None, None, Origin::File(_)) => {
            let alike = "state IN ('active', 'archived') AND kind = 'note' AND label = ? AND content = ?";
            rows::find(db, alike, (text::sort_key(&fields.title), &fields.content))?
                .filter(|item| item.fields == *fields)
        }
        _ => None,
    };
    Ok(found.map(|item| (item, None)))
}

/// Several browsers may know one URL, so each only adds to it. Just a title that nobody edited is replaced.
fn merge_bookmark(
    db: &Connection,
    existing: LibraryItem,
    offered: &LibraryItem,
    key: &str,
    base: Option<String>,
) -> Result<Merged, Error> {
    let (id, offered_digest) = (existing.head.id.clone(), digest(&offered.fields));
    let seen = format!("seen {offered_digest}");
    if last_digest(db, &seen)?.is_some() {
        return Ok(Merged::Unchanged);
    }
    let (mut fields, is_edited) = (existing.fields.clone(), base != Some(digest(&existing.fields)));
    if !is_edited && !offered.fields.title.is_empty() {
        fields.title.clear();
    }
    bookmarks::complete(&mut fields, &offered.fields);
    remember(db, &seen, &id, &offered_digest)?;
    remember(db, key, &id, &digest(if is_edited { &offered.fields } else { &fields }))?;
    if fields == existing.fields { Ok(Merged::Unchanged) } else { replace(db, existing, fields, None) }
}

/// With `exported`, the item becomes that very version, so that its next export follows on from it.
fn replace(
    db: &Connection,
    mut item: LibraryItem,
    fields: ItemDraft,
    exported: Option<&LibraryItem>,
) -> Result<Merged, Error> {
    let its_own = exported.map(|exported| exported.head.updated_at).filter(|at| *at > item.head.updated_at);
    item.head.updated_at = its_own.unwrap_or(next_version(item.head.updated_at));
    item.fields = fields;
    rows::save(db, &item).map(|()| Merged::Updated)
}

pub fn export_key(id: &str) -> String {
    format!("export {id}")
}

pub fn last_digest(db: &Connection, key: &str) -> rusqlite::Result<Option<String>> {
    db.prepare_cached("SELECT digest FROM item_origins WHERE origin = ?")?
        .query_row([key], |row| row.get(0))
        .optional()
}

fn remember(db: &Connection, key: &str, id: &str, digest: &str) -> rusqlite::Result<()> {
    rows::run(db, "INSERT OR REPLACE INTO item_origins VALUES (?, ?, ?)", (key, id, digest))
}
