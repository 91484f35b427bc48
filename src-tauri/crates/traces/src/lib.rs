//! The old names of `db`, `ingest`, `query` and `insight`, until their users have moved.

use chrono::{DateTime, Utc};
use scry_checks::{Report, Reported, drift::Change};
pub use scry_db::{Call, Cause, InterruptHandle, OWN_NAME, Source, not_own};
pub use scry_filter as filter;
use scry_home::DataDir;
pub use scry_home::project;
pub use scry_ingest::{Error as IngestError, Writer, captures::Imported, transcripts::ImportProgress};
use scry_insight as insight;
pub use scry_insight::{cost::Cost, diagnosis::Diagnosis, imports::ImportStatus, notices::*, runs::Run};
use scry_query as query;
pub use scry_query::{
    Scope, Selection,
    calls::*,
    connections::{Connection, Recording},
    definitions::Drift,
    detail::{CallDetail, PROGRESS_UPDATES},
    frames::Frame,
    handshakes::Handshake,
    reports::SeenServer,
    turn::{ServerUse, ToolStatus},
};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Filter(#[from] filter::BadFilter),
    #[error(transparent)]
    Db(#[from] scry_db::Error),
    #[error(transparent)]
    Ingest(#[from] scry_ingest::Error),
    #[error(transparent)]
    Rule(#[from] scry_checks::rules::UnknownRule),
    #[error(transparent)]
    Home(#[from] scry_home::Error),
}

pub struct Traces(pub Writer);

impl std::ops::Deref for Traces {
    type Target = Writer;

    fn deref(&self) -> &Writer {
        &self.0
    }
}

impl std::ops::DerefMut for Traces {
    fn deref_mut(&mut self) -> &mut Writer {
        &mut self.0
    }
}

macro_rules! forward {
    ($($name:ident($($argument:ident: $kind:ty),*) -> $answer:ty = $to:path;)*) => {
        $(pub fn $name(&self, $($argument: $kind),*) -> Result<$answer, Error> {
            Ok($to(&self.0, $($argument),*)?)
        })*
    };
}

impl Traces {
    pub fn open(data: &DataDir) -> Result<Self, Error> {
        Ok(Self(Writer::open(data)?))
    }

    pub fn index_readable(&mut self) -> Result<(), Error> {
        Ok(self.0.index_readable()?)
    }

    forward! {
        save_probe(project: &str, report: &Report) -> () = Writer::save_probe;
        is_imported(id: i64) -> bool = Writer::is_imported;
        accept(id: i64) -> () = Writer::accept;
        call(id: i64) -> Call = query::calls::get;
        call_detail(id: i64) -> CallDetail = query::detail::get;
        call_findings(id: i64) -> Report = query::findings::of_call;
        calls(selection: &Selection, page: Page) -> Vec<Call> = query::calls::page;
        changes(id: i64) -> Vec<Change> = query::definitions::changes;
        connection(id: i64) -> Connection = query::connections::get;
        cost(server: &str, selection: &Selection) -> Cost = insight::cost::of;
        diagnose(run: &Connection) -> Option<Diagnosis> = insight::runs::diagnose;
        count(selection: &Selection) -> Counts = query::calls::count;
        performance(selection: &Selection) -> Vec<query::reports::Performance> = query::reports::performance;
        import_status() -> ImportStatus = insight::imports::status;
        server_meant(typed: &str) -> String = query::connections::server_meant;
        drifts(server: Option<&str>, project: Option<&str>) -> Vec<Drift> = query::definitions::drifts;
        frame_text(id: i64) -> String = query::frames::text;
        frames(id: i64) -> Vec<Frame> = query::frames::of_call;
        handshake(id: i64) -> Option<Handshake> = query::handshakes::of_connection;
        handshakes() -> Vec<Handshake> = query::handshakes::latest;
        last_probe(server: &str, project: Option<&str>) -> Option<Report> = query::findings::last_probe;
        latest_runs(project: Option<&str>) -> Vec<Run> = insight::runs::latest;
        probe_findings(server: &str, since: DateTime<Utc>) -> Vec<Reported> = query::findings::of_probe;
        projects() -> Vec<String> = query::projects::list;
        recorded_findings(server: Option<&str>, selection: &Selection) -> Report = query::findings::recorded;
        recording() -> Recording = query::connections::recording;
        runs(server: Option<&str>, project: Option<&str>, limit: u32) -> Vec<Run> = insight::runs::list;
        seen_servers() -> Vec<SeenServer> = query::reports::seen_servers;
        servers() -> Vec<String> = query::connections::servers;
    }
}

/// Mutes a rule for a server, or unmutes it. Its findings are still kept, but count for nothing.
pub fn set_muted(data: &DataDir, server: &str, rule: &str, muted: bool) -> Result<(), Error> {
    let rule = scry_checks::rules::find(rule)?.id;
    scry_home::Settings::update(data, |settings| {
        let rules = settings.muted_rules.entry(server.to_owned()).or_default();
        if muted {
            rules.insert(rule.to_owned())
        } else {
            rules.remove(rule)
        };
        settings.muted_rules.retain(|_, rules| !rules.is_empty());
    })?;
    Ok(())
}
