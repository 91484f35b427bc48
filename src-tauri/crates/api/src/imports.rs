//! Importing a client's transcripts, and a teammate's capture.

use std::path::{Path, PathBuf};

pub use scry_ingest::{captures::Imported, transcripts::ImportProgress};
use scry_ingest::{
    captures::{self, BadCapture},
    index,
    transcripts::{self, Transcripts},
};
pub use scry_insight::imports::ImportStatus;

use crate::{Context, Error, ErrorCode, Result, context::open_writer};

pub fn status(context: &Context) -> Result<ImportStatus> {
    Ok(scry_insight::imports::status(context.db()?)?)
}

/// Where Claude Code keeps its files by this environment. Nothing in it is looked at.
pub fn default_dir() -> Result<PathBuf> {
    Ok(transcripts::default_dir()?)
}

/// The user's consent to read the transcripts in a config directory. Whoever indexes next begins with them.
pub fn follow(context: &Context, dir: Option<PathBuf>) -> Result<()> {
    Ok(transcripts::follow(context.data(), &dir.map_or_else(default_dir, Ok)?)?)
}

/// Reads the transcripts that are followed, and returns how many lines were new.
pub fn read(context: &mut Context, report: impl FnMut(ImportProgress)) -> Result<u64> {
    Ok(index::run(context.writer_mut()?, &Transcripts::All, report)?.lines)
}

/// With `forget`, also erases all that was imported.
pub fn stop(context: &Context, forget: bool) -> Result<()> {
    let mut writer = open_writer(context.data())?;
    Ok(if forget { transcripts::forget(&mut writer) } else { transcripts::stop_following(&writer) }?)
}

/// A bad line refuses the whole capture, unless `partial` asks for the lines before it. `advice` ends that refusal.
pub fn capture(context: &Context, path: &Path, partial: bool, advice: &str) -> Result<Imported> {
    match captures::import(&mut open_writer(context.data())?, path, partial) {
        Err(scry_ingest::Error::Capture(bad @ BadCapture::Line { .. })) => {
            Err(Error::new(ErrorCode::Refused, format_args!("{bad}{advice}")))
        }
        imported => Ok(imported?),
    }
}
