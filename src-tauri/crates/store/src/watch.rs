//! Telling a watcher's writes from its reads.

use std::path::PathBuf;

use notify::{
    Event, EventKind,
    event::{AccessKind, AccessMode},
};

/// A watcher's handler that passes on each path that was written, or `None` if events were lost.
pub fn on_writes(
    written: impl Fn(Option<PathBuf>) + Clone + Send + 'static,
) -> impl Fn(notify::Result<Event>) + Clone + Send + 'static {
    move |event| match event {
        Ok(event) if !event.need_rescan() => {
            if is_write(event.kind) {
                event.paths.into_iter().for_each(|path| written(Some(path)));
            }
        }
        _ => written(None),
    }
}

/// Those who watch files also read them. A killed writer writes nothing more, but its files are closed.
fn is_write(kind: EventKind) -> bool {
    !matches!(kind, EventKind::Access(access) if access != AccessKind::Close(AccessMode::Write))
}
