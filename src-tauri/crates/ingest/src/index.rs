//! One run of the indexer: journals, then transcripts, in bounded batches, and retention at the end.

use scry_home::Settings;
use serde::Serialize;

use crate::{
    Error, Writer, blocks,
    calls::{timeouts, tokens},
    deletion, ids, journals, masking, retention, search,
    transcripts::{self, Backlog, ImportProgress, Transcripts},
};

/// What a run of the indexer added.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Indexed {
    pub frames: u64,
    pub calls: u64,
    /// Lines of transcripts that were read.
    pub lines: u64,
}

impl Writer {
    /// Indexes all that was recorded before this call.
    pub fn index(&mut self) -> Result<Indexed, Error> {
        run(self, &Transcripts::All, |_| {})
    }

    /// The same for a caller who needs only its own traffic, and to whom another's unreadable journal is no failure.
    pub fn index_readable(&mut self) -> Result<(), Error> {
        self.index().map(drop).or_else(|error| if error.concerns_one_item() { Ok(()) } else { Err(error) })
    }
}

/// Indexes every journal and these transcripts. `report` is called after each batch, so that a long backlog shows as
/// it lands.
pub fn run(
    writer: &mut Writer,
    transcripts: &Transcripts,
    mut report: impl FnMut(ImportProgress),
) -> Result<Indexed, Error> {
    // Before any new traffic, which the deletion was not about. None of the three waits for another to work.
    let finished = deletion::finish(writer);
    let indexed = Run::new(transcripts).finish(writer, true, &mut report);
    let retained = retention::apply(writer);
    if retained.as_ref().is_ok_and(|taken| taken.calls + taken.shortened_calls > 0) {
        report(ImportProgress::default());
    }
    if search::has_started_over(writer)? {
        masking::apply(writer, |_| {})?;
    }
    // If it met damage, that has been repaired since.
    let finished = finished.or_else(|_| deletion::finish(writer));
    indexed.and_then(|indexed| retained.and(finished).map(|()| indexed))
}

/// Indexes what waits, since a deletion means that too. It rewrites no stored call, for which there may be no room.
pub fn before_deleting(writer: &mut Writer) -> Result<(), Error> {
    deletion::finish(writer)?;
    Run::new(&Transcripts::All).finish(writer, false, &mut |_| {}).map(drop)
}

struct Run<'a> {
    started: i64,
    transcripts: &'a Transcripts,
    /// Listed by the first batch.
    backlog: Option<Backlog>,
    indexed: Indexed,
}

impl<'a> Run<'a> {
    fn new(transcripts: &'a Transcripts) -> Self {
        Self { started: scry_journal::wall_us(), transcripts, backlog: None, indexed: Indexed::default() }
    }

    fn finish(
        mut self,
        writer: &mut Writer,
        rewrites: bool,
        report: &mut dyn FnMut(ImportProgress),
    ) -> Result<Indexed, Error> {
        let mut met_damage = false;
        loop {
            let masked = if rewrites { masking::apply(writer, |_| {}) } else { Ok(()) };
            let lock = writer.take_turn()?;
            let batch = masked.and_then(|()| self.batch(writer, rewrites));
            let noted = ids::keep_rising(writer).map_err(Error::from);
            let more = match batch.and_then(|more| noted.map(|()| more)) {
                Err(Error::Db(scry_db::Error::Corrupt)) if !met_damage => {
                    (self.backlog, met_damage) = (None, true);
                    writer.reconnect()?;
                    true
                }
                more => more?,
            };
            drop(lock);
            report(self.backlog.as_ref().map(|backlog| backlog.progress).unwrap_or_default());
            if !more {
                let Indexed { frames, calls, lines } = self.indexed;
                tracing::debug!(frames, calls, lines, "indexed");
                return Ok(self.indexed);
            }
        }
    }

    /// One bounded batch of each connection, and one of transcripts. Says whether more from before the start is waiting.
    fn batch(&mut self, writer: &mut Writer, rewrites: bool) -> Result<bool, Error> {
        let data = writer.data();
        ids::keep_rising(writer)?;
        timeouts::upgrade(writer)?;
        // With unreadable rules nothing is indexed, because the user's secrets would get through.
        let (dirs, redactor) = (transcripts::followed(&Settings::load(data)?), scry_home::redactor(data)?);
        journals::adopt_gap_notes(writer)?;
        let listed = scry_journal::connections(data).map_err(scry_home::Error::io("list", data.journal()))?;
        // A header that cannot be read is reported when its journal's turn comes.
        let headers = Vec::from_iter(listed.iter().filter_map(|files| files.header().ok()?));
        let informed = journals::remember_secrets(data, &headers, &redactor);
        let (mut more, mut unreadable) = (false, None);
        let mut take = |outcome: Result<bool, Error>| {
            match outcome {
                Ok(waiting) => more |= waiting,
                // One journal that cannot be read, or deleted, holds up nothing else.
                Err(error)
                    if error.concerns_one_item() || matches!(error, Error::Db(scry_db::Error::Home(_))) =>
                {
                    tracing::warn!("going on with the rest: {error}");
                    unreadable = Some(error)
                }
                Err(error) => return Err(error),
            }
            Ok(())
        };
        take(journals::end_vanished(writer, &redactor, &listed).map(|()| false))?;
        for files in &listed {
            take(journals::index(writer, &redactor, files, self.started, &mut self.indexed))?;
        }
        let backlog = match &mut self.backlog {
            Some(backlog) => backlog,
            unlisted => unlisted.insert(Backlog::list(writer, &dirs, self.transcripts, &headers)?),
        };
        take(backlog.import(writer, &informed, &dirs, &mut self.indexed))?;
        if rewrites {
            take(tokens::count_waiting(writer))?;
        }
        take(blocks::seal(&mut writer.db))?;
        unreadable.filter(|_| !more).map_or(Ok(more), Err)
    }
}
