//! What the user should know without asking.

pub use scry_insight::notices::{Notice, NoticeId, NoticeKind, unstored_gaps};
use scry_insight::{imports, notices, retention};

use crate::{Context, Result, Selection, rules};

/// All that there are. This works without the store too, because then it has the most to say.
pub fn list(context: &Context, selection: &Selection, index_failure: Option<String>) -> Vec<Notice> {
    let stored = context.db().and_then(|db| Ok(notices::list(db, selection)?));
    let failure = index_failure.or(stored.as_ref().err().map(ToString::to_string));
    let failure = failure.map(|message| Notice::standing(NoticeKind::IndexFailed, None, message));
    let mut all = Vec::from_iter(failure);
    all.extend(unstored_gaps(context.data()));
    all.extend(library_repair(context));
    let of_rules = rules::notices(context.data());
    all.extend(of_rules.clone());
    if let Ok(stored) = stored {
        // A relay reports a rule that cannot be read too.
        let cause = |notice: &Notice| notice.message.split_once(": ").map(|(_, cause)| cause.to_owned());
        let is_told =
            |notice: &Notice| of_rules.iter().any(|it| it.kind == notice.kind && cause(it) == cause(notice));
        all.extend(stored.into_iter().filter(|notice| !is_told(notice)));
        all.extend(unread_transcripts(context).unwrap_or_default());
    }
    all.extend(stale_copies(context));
    all
}

/// The stretches of the selection's time that were relayed but not recorded.
pub fn gaps(context: &Context, selection: &Selection) -> Result<Vec<Notice>> {
    Ok([unstored_gaps(context.data()), notices::gaps(context.db()?, selection)?].concat())
}

/// What retention or a repair has taken, or is about to.
pub fn losses(context: &Context) -> Result<Vec<Notice>> {
    Ok(retention::notices(context.db()?)?.into_iter().chain(library_repair(context)).collect())
}

/// Why recording or importing may be incomplete from now on, and why clients may not get what is expected.
pub fn problems(context: &Context) -> Result<Vec<Notice>> {
    Ok(stale_copies(context)
        .chain(unread_transcripts(context)?)
        .chain(rules::notices(context.data()))
        .collect())
}

pub fn dismiss(context: &Context, notice: NoticeId) -> Result<()> {
    let writer = context.writer()?;
    Ok(match notice {
        NoticeId::Gap(id) => writer.dismiss_gap(Some(id)),
        NoticeId::Connection(id) => writer.dismiss_failure(id),
        NoticeId::Findings(id) => writer.dismiss_findings(id),
        NoticeId::RuleProblem(id) => writer.dismiss_rule_problem(id),
        NoticeId::Retention(about) => writer.dismiss_retention_notice(about),
        NoticeId::LibraryRepair => return Ok(scry_store::report::dismiss(&context.data().library_db())?),
    }?)
}

/// Dismisses all [`gaps`] and [`losses`] so far.
pub fn dismiss_losses(context: &Context) -> Result<()> {
    context.writer()?.dismiss_gap(None)?;
    losses(context)?.iter().filter_map(|notice| notice.id).try_for_each(|id| dismiss(context, id))
}

fn unread_transcripts(context: &Context) -> Result<Vec<Notice>> {
    let problems = imports::problems(context.db()?)?.into_iter();
    Ok(problems.map(|problem| Notice::standing(NoticeKind::ImportFailed, None, problem)).collect())
}

fn stale_copies(context: &Context) -> impl Iterator<Item = Notice> {
    let stale = scry_configs::stale_private_entries(context.data()).into_iter();
    stale.map(|entry| Notice::standing(NoticeKind::StaleEntry, Some(entry.server), entry.message))
}

fn library_repair(context: &Context) -> Option<Notice> {
    let (report, at) = scry_store::report::read(&context.data().library_db())?;
    let notice = Notice::standing(NoticeKind::LibraryRepaired, None, report);
    Some(Notice { at, id: Some(NoticeId::LibraryRepair), ..notice })
}
