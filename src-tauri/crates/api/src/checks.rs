//! Checking a server against the protocol, by probing it or from its recorded traffic.

use chrono::Utc;
pub use scry_checks::{Report, Reported, Severity, rules};
use scry_home::{DataDir, Settings};
pub use scry_host::{Direct, Probe};
use scry_host::{Launch, Launcher};
use scry_query::findings;

use crate::{Context, Error, Result, Selection, session};

/// Starts the server once for each era, and saves the report as that server's latest. It blocks.
pub fn probe(launch: &Launch, launcher: &dyn Launcher, probe: &Probe) -> Result<Report> {
    let (settings, since) = (Settings::load(&launch.data)?, Utc::now());
    let mut report = session::block_on(probe.run(launch, launcher))??;
    let mut context = Context::new(&launch.data);
    // Only the record has the bridge's HTTP.
    if let (Some(server), Some(_)) = (&report.server, &launch.remote) {
        context.writer_mut()?.index_readable()?;
        report.merge(findings::of_probe(context.db()?, server, since)?);
    }
    report.mute(|server, rule| settings.is_muted(server, rule));
    context.writer()?.save_probe(launch.env.get("CLAUDE_PROJECT_DIR").map_or("", String::as_str), &report)?;
    Ok(report)
}

pub fn last_probe(context: &Context, server: &str, project: Option<&str>) -> Result<Option<Report>> {
    Ok(findings::last_probe(context.db()?, server, project)?)
}

pub fn recorded(context: &Context, server: Option<&str>, selection: &Selection) -> Result<Report> {
    Ok(findings::recorded(context.db()?, server, selection)?)
}

pub fn of_call(context: &Context, call: i64) -> Result<Report> {
    Ok(findings::of_call(context.db()?, call)?)
}

/// Mutes `rules` in this report alone, beside those that are muted for good.
pub fn ignore(data: &DataDir, report: &mut Report, rules: &[&str]) -> Result<()> {
    let settings = Settings::load(data)?;
    report.mute(|server, rule| settings.is_muted(server, rule) || rules.contains(&rule));
    Ok(())
}

pub fn set_muted(data: &DataDir, server: &str, rule: &str, muted: bool) -> Result<()> {
    let rule = rules::find(rule).map_err(Error::refused)?.id;
    Settings::update(data, |settings| {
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
