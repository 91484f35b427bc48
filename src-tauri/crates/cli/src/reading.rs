//! What every reading command does first: index, and say on stderr what is missing from its answer.

use std::time::{Duration, Instant};

use scry_api::{
    Context, Selection,
    filter::BadFilter,
    notices::{self, Notice},
    reports::{Subject, Uncounted},
};
use scry_home::DataDir;
use unicode_width::UnicodeWidthStr;

use crate::{terminal, units};

const GAPS_SHOWN: usize = 3;

/// Opens the store with all that is recorded in it. If indexing fails, what was there before is still read.
pub fn context(data: &DataDir, selection: &Selection) -> anyhow::Result<Context> {
    refresh_relay();
    let mut context = Context::new(data);
    context.open(masking_notes()).inspect_err(|_| warn_of_gaps(&notices::unstored_gaps(data)))?;
    context.catch_up().unwrap_or_else(warn_of_backlog);
    warn_of_losses(&context, selection)?;
    notices::problems(&context)?.iter().for_each(|notice| terminal::warn(&notice.message));
    Ok(context)
}

/// Explains a long wait.
fn masking_notes() -> impl FnMut(f64) {
    let mut next = Instant::now() + Duration::from_secs(2);
    move |share| {
        if Instant::now() >= next {
            terminal::warn(format_args!(
                "applying the redaction rules to the stored calls: {:.0}%",
                share * 100.0
            ));
            next = Instant::now() + Duration::from_secs(10);
        }
    }
}

/// Without the window, this is how an upgrade reaches the wrapped servers.
pub fn refresh_relay() {
    if let Err(error) = scry_home::stable_copy::refresh() {
        terminal::warn(error);
    }
}

pub fn warn_of_backlog(cause: scry_api::Error) {
    terminal::warn(format_args!(
        "there is a gap: the latest traffic is missing below, and waits on disk until this is fixed: {cause}"
    ));
}

pub fn warn_of_gaps(gaps: &[Notice]) {
    for gap in gaps.iter().take(GAPS_SHOWN) {
        let server = gap.server.as_ref().map_or(String::new(), |server| format!(" of `{server}`"));
        let until =
            gap.until.filter(|until| *until != gap.at).map(|until| format!(" to {}", units::time(until)));
        let from = if gap.until == Some(gap.at) { "at" } else { "from" };
        let (at, until) = (units::time(gap.at), until.unwrap_or_default());
        terminal::warn(format_args!(
            "there is a gap in the recording{server} {from} {at}{until}: {}",
            gap.message
        ));
    }
    if gaps.len() > GAPS_SHOWN {
        terminal::warn(format_args!(
            "and {} before that",
            units::count((gaps.len() - GAPS_SHOWN) as u64, "gap")
        ));
    }
    if gaps.iter().any(|gap| gap.id.is_some()) {
        terminal::warn("`scry index --dismiss-gaps` stops this reminder");
    }
}

/// Says on stderr that a list stopped at `--limit`. `of` counts all that there are, if that is known.
pub fn warn_of_limit(listed: usize, of: Option<i64>, noun: &str) {
    let shown = match of {
        Some(all) => format!("{listed} of {}", units::count(all as u64, noun)),
        None => format!("only the latest {}", units::count(listed as u64, noun)),
    };
    terminal::warn(format_args!("this lists {shown}; `--limit 0` lists all"));
}

/// Says on stderr which tool calls are in no figure: the older ones, and Scry's own.
pub fn warn_of_uncounted(context: &Context, subject: &Subject) -> anyhow::Result<()> {
    let Uncounted { older, own } = subject.uncounted(context)?;
    if older > 0 {
        let (calls, days) = (units::count(older, "tool call"), units::count(subject.days.into(), "day"));
        terminal::warn(format_args!(
            "this leaves out {calls} from before the last {days}; `--days` goes further back"
        ));
    }
    if own > 0 {
        terminal::warn(format_args!(
            "this leaves out {} that Scry made itself",
            units::count(own, "tool call")
        ));
    }
    Ok(())
}

/// Gaps in the recording, and what retention or a repair has taken or is about to.
pub fn warn_of_losses(context: &Context, selection: &Selection) -> anyhow::Result<()> {
    warn_of_gaps(&notices::gaps(context, selection)?);
    for notice in notices::losses(context)? {
        terminal::warn(format_args!("{}. `scry index --dismiss` stops this reminder", notice.message));
    }
    Ok(())
}

/// Parses a filter. An error draws a line under the term at fault.
pub fn select(query: &str) -> anyhow::Result<Selection> {
    Selection::of(query).map_err(|error| {
        let (BadFilter { filter, span, .. }, shown) = (&error, terminal::one_line);
        let indent = " ".repeat(shown(&filter[..span.start]).width());
        let mark = "^".repeat(shown(&filter[span.start..span.end]).width().max(1));
        anyhow::anyhow!("{error}\n  {}\n  {indent}{mark}", shown(filter))
    })
}
