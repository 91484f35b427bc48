//! Getting calls out of Scry: to a file or an endpoint now, or to a collector as they come.

use std::{collections::BTreeMap, io::Write, path::Path};

use scry_share::collector::{self, Urgency};
pub use scry_share::{
    Endpoint, Export, ExportFormat, Exported, Header,
    collector::{Collector, CollectorChange, CollectorState, PAUSE},
};

use crate::{Context, Result, Selection, context::open_writer};

pub enum Destination<'a> {
    File(&'a Path),
    Endpoint(&'a Endpoint),
    /// If its reader leaves, the export fails with [`crate::ErrorCode::Cancelled`].
    Stream(&'a mut dyn Write),
}

pub fn export(context: &Context, selection: &Selection, export: Export, to: Destination) -> Result<Exported> {
    let db = context.db()?;
    Ok(match to {
        Destination::File(path) => export.save(db, selection, path),
        Destination::Endpoint(endpoint) => export.send(db, selection, endpoint),
        Destination::Stream(out) => export.write(db, selection, out),
    }?)
}

/// One call as a bug report in Markdown.
pub fn bug_report(context: &Context, call: i64) -> Result<String> {
    let selection = crate::filter::select(&format!("id:{call}"), crate::Scope::default())?;
    let report =
        Export { format: ExportFormat::Markdown, payloads: true, conversation: false, lead_up: false };
    let mut text = Vec::new();
    export(context, &selection, report, Destination::Stream(&mut text))?;
    String::from_utf8(text).map_err(crate::Error::internal)
}

/// The collector that is set up lends its headers and attributes to an export to the same host.
pub fn endpoint(
    context: &Context,
    address: &str,
    headers: Option<Vec<Header>>,
    attributes: Option<BTreeMap<String, String>>,
) -> Result<Endpoint> {
    let saved =
        Collector::load(context.data()).unwrap_or_default().filter(|saved| saved.shares_origin(address));
    let headers = match (headers, &saved) {
        (None, Some(saved)) => saved.saved_headers(context.data())?,
        (given, _) => given.unwrap_or_default(),
    };
    let attributes = attributes.or(saved.map(|saved| saved.attributes)).unwrap_or_default();
    Ok(Endpoint::new(context.data(), address, headers, attributes)?)
}

pub fn collector_state(context: &Context) -> Result<CollectorState> {
    Ok(collector::state(context.data(), open_writer)?)
}

pub fn start_collector(context: &Context, change: CollectorChange) -> Result<()> {
    collector::turn_on(context.data(), open_writer, change)?;
    // What had been waiting for an earlier address has nobody else to send it.
    scry_relay::BackgroundJobs::new(Some(context.data().clone())).index();
    Ok(())
}

/// Saves what the user changed in a form that showed `shown`, and keeps what was changed elsewhere. `None` turns
/// sending off.
pub fn edit_collector(
    context: &Context,
    shown: Option<&Collector>,
    change: Option<CollectorChange>,
) -> Result<()> {
    let Some(change) = change else { return stop_collector(context) };
    Ok(collector::save_form(context.data(), open_writer, shown, change)?)
}

/// Forgets the collector, its headers and what was waiting for it.
pub fn stop_collector(context: &Context) -> Result<()> {
    Ok(collector::turn_off(context.data(), open_writer)?)
}

/// Sends all that waits, turns that may not be over included. A refusal is no error here: it shows in the state.
pub fn send_everything(context: &Context) -> Result<()> {
    match collector::send(context.data(), open_writer, Urgency::Everything) {
        Ok(_) | Err(scry_share::Error::Send { .. }) => Ok(()),
        Err(error) => Err(error.into()),
    }
}

/// Sends what is due, even in the pause after a failure.
pub fn send_now(context: &Context) -> Result<()> {
    Ok(collector::send(context.data(), open_writer, Urgency::Asked).map(drop)?)
}

/// For a process that a relay started, which stays a while for what still waits.
pub fn send_for_relay(context: &Context) -> Result<()> {
    Ok(collector::send_in_background(context.data(), open_writer)?)
}

/// Sends what is due, and says whether to come back after a [`PAUSE`].
pub fn send_due(context: &Context) -> bool {
    collector::send(context.data(), open_writer, Urgency::Routine).unwrap_or_else(|error| {
        tracing::info!("spans are waiting for the collector: {error}");
        Collector::load(context.data()).is_ok_and(|collector| collector.is_some())
    })
}
