//! Importing the clients' transcripts, and a teammate's capture.

use std::path::{Path, PathBuf};

use scry_db::capture::BadCapture;
use scry_ingest::{
    captures, index,
    transcripts::{self, Client, Transcripts},
};
pub use scry_ingest::{
    captures::Imported,
    transcripts::{CLIENTS, ImportProgress},
};
pub use scry_insight::imports::ImportStatus;
use serde::Serialize;

use crate::{Context, Error, ErrorCode, Result, context::open_writer, indexing, view_state};

/// One client's history, and what Scry has of it.
#[derive(Debug, Clone, Serialize, specta::Type)]
#[serde(rename_all = "camelCase")]
pub struct ClientHistory {
    /// As in `scry import`.
    pub client: &'static str,
    pub name: &'static str,
    /// The `client` of its calls.
    pub wire_name: &'static str,
    /// Where it keeps its files by this environment.
    pub default_dir: Option<String>,
    /// There is history in that folder, by the names of its files.
    pub found: bool,
    #[serde(flatten)]
    pub status: ImportStatus,
}

/// The history of some clients, together and each.
#[derive(Debug, Clone, Serialize, specta::Type)]
pub struct ImportState {
    #[serde(flatten)]
    pub total: ImportStatus,
    pub clients: Vec<ClientHistory>,
}

/// The client with this name in `scry import`, or all for `None`.
fn clients(id: Option<&str>) -> Result<Vec<&'static Client>> {
    let Some(id) = id else { return Ok(CLIENTS.to_vec()) };
    let unknown = || Error::new(ErrorCode::NotFound, format_args!("Scry cannot read the history of `{id}`"));
    Ok(vec![Client::by_id(id).ok_or_else(unknown)?])
}

pub fn state(context: &Context, id: Option<&str>) -> Result<ImportState> {
    let history = |client: &'static Client| {
        let dir = transcripts::default_dir(client).ok();
        Ok(ClientHistory {
            client: client.id,
            name: client.name,
            wire_name: client.wire_name,
            found: dir.as_ref().is_some_and(|dir| transcripts::has_history(client, dir)),
            default_dir: dir.map(|dir| dir.display().to_string()),
            status: scry_insight::imports::status(context.db()?, client)?,
        })
    };
    let clients = clients(id)?.into_iter().map(history).collect::<Result<Vec<_>>>()?;
    Ok(ImportState { total: ImportStatus::total(clients.iter().map(|it| &it.status)), clients })
}

/// The user's consent to read a client's transcripts, in its own folder or in `dir`. For `None` it is for every client
/// that has history here. Whoever indexes next begins with them.
pub fn follow(context: &Context, id: Option<&str>, dir: Option<PathBuf>) -> Result<()> {
    for client in clients(id)? {
        let dir = dir.clone().map_or_else(|| transcripts::default_dir(client), Ok)?;
        if id.is_some() || transcripts::has_history(client, &dir) {
            transcripts::follow(context.data(), client, &dir)?;
        }
    }
    Ok(())
}

/// Reads the transcripts that are followed, and returns how many lines were new.
pub fn read(context: &mut Context, report: impl FnMut(ImportProgress)) -> Result<u64> {
    Ok(index::run(context.writer_mut()?, &Transcripts::All, report)?.lines)
}

/// With `forget`, also erases all that was imported.
pub fn stop(context: &Context, id: Option<&str>, forget: bool) -> Result<()> {
    let (clients, mut writer) = (clients(id)?, open_writer(context.data())?);
    if !forget {
        return Ok(transcripts::stop_following(&writer, &clients)?);
    }
    transcripts::forget(&mut writer, &clients)?;
    indexing::signal_change(context.data());
    view_state::forget_screens(context.data())
}

/// A bad line refuses the whole capture, unless `partial` asks for the lines before it. `advice` ends that refusal.
pub fn capture(context: &Context, path: &Path, partial: bool, advice: &str) -> Result<Imported> {
    match captures::import(&mut open_writer(context.data())?, path, partial) {
        Err(scry_ingest::Error::Capture(bad @ BadCapture::Line { .. })) => {
            Err(Error::new(ErrorCode::Refused, format_args!("{bad}{advice}")))
        }
        imported => Ok(imported.inspect(|_| indexing::signal_change(context.data()))?),
    }
}
