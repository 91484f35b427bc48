//! Telling the user what `wrap` or `unwrap` did to one file.

use std::io;

use scry_api::wrap::{
    Applied, Choice, FilePlan, Preview, ServerRow, ServerState, Step, WrapAction, WrapMode,
};
use serde_json::json;
use unicode_width::UnicodeWidthStr;

use crate::terminal::{self, say};

const NEEDS_REMOTE: &str = "A remote server is wrapped only with --remote, because the bridge then takes sign-in over from the client";

const NEEDS_SHARED: &str = "Git tracks it, so it changes only with --shared";

pub fn json(plan: &FilePlan, applied: Option<&Applied>) -> serde_json::Result<serde_json::Value> {
    let mut object = match &plan.preview {
        Some(preview) => serde_json::to_value(preview)?,
        None => json!({ "file": plan.request.file.display().to_string(), "servers": [], "diffs": [] }),
    };
    let diffs = plan.preview.iter().flat_map(|preview| &preview.diffs);
    object["diffs"] = diffs
        .map(|diff| json!({ "file": diff.file, "added": diff.added, "removed": diff.removed, "unified": diff.unified() }))
        .collect();
    object["written"] = (applied.is_some() && object["diffs"] != json!([])).into();
    object["backups"] = applied.iter().flat_map(|applied| applied.backups.clone()).collect();
    object["error"] = serde_json::to_value(&plan.problem)?;
    Ok(object)
}

pub fn summary(action: WrapAction, preview: &Preview, applied: Option<&Applied>) -> io::Result<()> {
    let is_private =
        action == WrapAction::Wrap && preview.mode == WrapMode::Private && preview.can_be_private;
    say(format_args!(
        "{}{}",
        preview.file,
        if is_private { " (only for you; this file is not edited)" } else { "" }
    ))?;
    servers(action, preview, applied.is_some())?;

    if let Some(reason) = &preview.locked {
        say(format_args!("Scry does not edit this file. {reason}."))?;
        return snippets(preview);
    }
    snippets(preview)?;

    let is_left = |row: &&ServerRow| row.offer.is_some() && !row.picked;
    let needs_name = |row: &&ServerRow| is_left(row) && row.note.is_some();
    if let Some(row) = preview.servers.iter().find(needs_name).filter(|_| action == WrapAction::Wrap) {
        let other_way = if is_private { ", or edit the file itself with --shared" } else { "" };
        say(format_args!(
            "To go ahead with a server that was left, name it (--server {}){other_way}.",
            row.name
        ))?;
    }
    if preview.servers.iter().any(|row| row.needs_shared) {
        say(format_args!("This file is left alone. {NEEDS_SHARED}."))?;
    }
    match applied {
        _ if preview.servers.is_empty() => say("It lists no servers."),
        _ if preview.diffs.is_empty()
            && preview.servers.iter().any(|row| row.needs_shared || row.snippet.is_some()) =>
        {
            Ok(())
        }
        _ if preview.diffs.is_empty() => say("Nothing to change."),
        None => say("Dry run: nothing was written."),
        Some(applied) => {
            applied.backups.iter().try_for_each(|backup| say(format_args!("Backup: {backup}")))?;
            say(match action {
                WrapAction::Wrap => format!("{} to start recording. Undo with: scry unwrap", preview.restart),
                WrapAction::Unwrap => format!("{} to stop recording.", preview.restart),
            })
        }
    }?;
    match preview
        .servers
        .iter()
        .filter(is_left)
        .any(|row| row.state == ServerState::Remote && row.note.is_none())
    {
        true => say(format_args!("{NEEDS_REMOTE}.")),
        false => Ok(()),
    }
}

fn snippets(preview: &Preview) -> io::Result<()> {
    for (row, snippet) in preview.servers.iter().filter_map(|row| Some((row, row.snippet.as_ref()?))) {
        say(format_args!("In `{}`, put this in place of {}:", row.name, snippet.replaces.join(", ")))?;
        snippet.text.lines().try_for_each(|line| say(format_args!("    {line}")))?;
        if row.state == ServerState::Remote {
            say("The bridge then takes sign-in over from the client.")?;
        }
        if snippet.text.contains(scry_api::wrap::MASK) {
            say(format_args!("Where it says {}, keep the value that the file has.", scry_api::wrap::MASK))?;
        }
    }
    Ok(())
}

pub fn warnings(plan: &FilePlan, applied: Option<&Applied>) {
    if let Some(preview) = &plan.preview
        && plan.request.action == WrapAction::Wrap
        && preview.tracked
        && preview.diffs.iter().any(|diff| diff.file == preview.file)
    {
        let other_way = if preview.can_be_private { ", or use --private" } else { "" };
        terminal::warn(format_args!(
            "warning: {} is tracked by git, and with your paths in it these servers will not start for \
             teammates. Run `scry unwrap` before you commit it{other_way}",
            preview.file
        ));
    }
    for warning in applied.iter().flat_map(|applied| &applied.warnings) {
        terminal::warn(format_args!("warning: {warning}"));
    }
}

/// What the user asked for and did not get. Any of it makes the exit code 2.
pub fn failures(choice: &Choice, plan: &FilePlan, dry_run: bool) -> Vec<String> {
    let Some(preview) = &plan.preview else {
        return plan.problem.iter().map(|it| it.message.clone()).collect();
    };
    let (is_wrap, by_name) = (plan.request.action == WrapAction::Wrap, !choice.servers.is_empty());
    let meant = || preview.servers.iter().filter(|row| !by_name || choice.servers.contains(&row.name));
    let mut failures = Vec::new();
    for row in meant().filter(|_| is_wrap && by_name) {
        let reason = match (row.state, &row.note) {
            _ if row.picked || row.snippet.is_some() || row.needs_shared => continue,
            (ServerState::Remote, _) if row.offer.is_some() => NEEDS_REMOTE,
            (ServerState::Wrapped | ServerState::Private, _) | (_, None) => continue,
            (_, Some(note)) => note,
        };
        failures.push(format!("`{}` was not wrapped. {reason}", row.name));
    }
    let needs_hand = |row: &ServerRow| match row.state {
        _ if is_wrap => row.snippet.is_some() && (by_name || !choice.all),
        ServerState::Wrapped | ServerState::Misdirected => row.offer.is_none() && !row.needs_shared,
        _ => false,
    };
    if !dry_run && meant().any(needs_hand) {
        let reason = preview.locked.as_deref().unwrap_or("Scry cannot edit one of its entries");
        failures.push(format!("{} has to be edited by hand. {reason}", preview.file));
    }
    // Of a whole folder, it is usual that some files are tracked.
    let is_named = by_name || choice.names_file(&plan.request.file);
    if !dry_run && is_named && meant().any(|row| row.needs_shared && !row.picked) {
        failures.push(format!("{} was left alone. {NEEDS_SHARED}", preview.file));
    }
    failures
}

fn servers(action: WrapAction, preview: &Preview, done: bool) -> io::Result<()> {
    let one_line = |text: &str| terminal::inert(text).replace('\n', "\\n").replace('\t', "\\t");
    let cells = |row: &ServerRow| (one_line(&row.id), status(action, row, done));
    let cells: Vec<_> = preview.servers.iter().map(cells).collect();
    let name_width = cells.iter().map(|(name, _)| name.width()).max().unwrap_or(0);
    let status_width = cells.iter().map(|(_, status)| status.len()).max().unwrap_or(0);
    for (row, (name, status)) in preview.servers.iter().zip(&cells) {
        let pad = " ".repeat(name_width - name.width());
        say(format!("  {name}{pad}  {status:status_width$}  {}", one_line(&row.launch)).trim_end())?;
        if let Some(note) = &row.note {
            say(format_args!("  {:name_width$}  {note}.", ""))?;
        }
    }
    Ok(())
}

fn status(action: WrapAction, row: &ServerRow, done: bool) -> &'static str {
    if let Some(step) = row.offer.filter(|_| row.picked) {
        let (planned, past) = match step {
            Step::Wrap => ("would wrap", "wrapped"),
            Step::Repair => ("would repair", "repaired"),
            Step::Refresh => ("would refresh", "refreshed"),
            Step::Remove => ("would remove copy", "copy removed"),
            Step::Unwrap => ("would unwrap", "unwrapped"),
            Step::Add => ("would add", "added"),
            Step::Delete => ("would delete", "deleted"),
        };
        return if done { past } else { planned };
    }
    match row.state {
        ServerState::Unwrapped => "not wrapped",
        ServerState::Wrapped | ServerState::Private if action == WrapAction::Unwrap => "still wrapped",
        ServerState::Wrapped | ServerState::Private => "already wrapped",
        ServerState::Misdirected => "needs repair",
        ServerState::Stale | ServerState::Orphaned => "stale",
        ServerState::Unapproved => "not approved",
        ServerState::Disabled => "disabled",
        ServerState::Shadowed => "shadowed",
        ServerState::Remote => "remote, left alone",
        ServerState::Invalid => "invalid, left alone",
    }
}
