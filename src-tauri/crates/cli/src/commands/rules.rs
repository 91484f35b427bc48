mod add;
mod text;

use std::{path::PathBuf, process::ExitCode};

pub(super) use add::{Adding, add};
use scry_api::{
    Context, Selection,
    rules::{self, RuleDraft},
};
use scry_home::DataDir;
use serde_json::json;
pub(super) use text::quoted;

use crate::{reading, terminal, units};

/// List the rules that change what clients get, with what each has done, or add or remove one
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  scry rules\n  scry rules add --server shop --tool search --cap 4000\n  \
    scry rules remove 3"
)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    Add(Box<add::Args>),
    /// Remove rules. Running connections follow at once
    #[command(after_help = "Example:\n  scry rules remove 3 4", group = clap::ArgGroup::new("which").required(true))]
    Remove {
        /// From `scry rules`
        #[arg(value_name = "ID", group = "which")]
        ids: Vec<u32>,
        /// Every rule, also those that cannot be read
        #[arg(long, group = "which")]
        all: bool,
    },
    /// Write the rules as JSON, for `scry rules import`
    #[command(after_help = "Example:\n  scry rules export -o team-rules.json")]
    Export {
        /// Write to this file rather than to stdout
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Show what the rules in a file would do, and with --yes add them
    #[command(
        after_help = "Example:\n  scry rules import team-rules.json\n  scry rules import team-rules.json --yes"
    )]
    Import {
        /// A file from `scry rules export`
        file: PathBuf,
        /// Add them
        #[arg(long)]
        yes: bool,
        /// Only show them, and exit 0
        #[arg(long, conflicts_with = "yes")]
        dry_run: bool,
    },
}

impl Args {
    pub fn run(self, data: &DataDir) -> anyhow::Result<ExitCode> {
        let json = self.json;
        match self.action {
            None => list(data, json),
            Some(Action::Add(args)) => args.run(data, json),
            Some(Action::Remove { ids, all }) => remove(data, (!all).then_some(&ids), json),
            Some(Action::Export { output }) => export(data, output, json),
            Some(Action::Import { file, yes, dry_run }) => return import(data, file, (yes, dry_run), json),
        }?;
        Ok(ExitCode::SUCCESS)
    }
}

/// Rules can be listed and previewed without the store, which the result then tells of.
fn context(data: &DataDir) -> Context {
    let mut context = Context::new(data);
    if context.open(|_| {}).is_ok() {
        context.catch_up().unwrap_or_else(reading::warn_of_backlog);
        let _ = reading::warn_of_losses(&context, &Selection::all());
    }
    context
}

fn list(data: &DataDir, json: bool) -> anyhow::Result<()> {
    let list = rules::with_effects(&context(data));
    if let Some(cause) = list.file_problem {
        anyhow::bail!("no rule is applied: {cause}");
    }
    list.unreadable.iter().map(rules::unreadable_text).for_each(terminal::warn);
    if let Some(cause) = list.store_problem {
        terminal::warn(format_args!("what the rules have done cannot be read: {cause}"));
    }
    if json {
        return Ok(terminal::json(&list.rules)?);
    }
    if list.rules.is_empty() && list.unreadable.is_empty() {
        terminal::say(
            "There are no rules. `scry advise` proposes some, and `scry rules add` adds your own.",
        )?;
    }
    Ok(list.rules.iter().try_for_each(text::rule)?)
}

fn remove(data: &DataDir, ids: Option<&[u32]>, json: bool) -> anyhow::Result<()> {
    let removed = rules::remove(data, ids)?;
    removed.warning.iter().for_each(terminal::warn);
    let count = removed.rules.len() + removed.unreadable;
    if json {
        return Ok(terminal::json(&json!({"removed": count, "rules": removed.rules}))?);
    }
    for rule in &removed.rules {
        terminal::say(format_args!("Removed rule {}: {}", rule.id, RuleDraft::of(rule).summary()))?;
        // The command that undoes it.
        terminal::say(format_args!("    {}", text::command(&RuleDraft::of(rule))))?;
    }
    if removed.unreadable > 0 {
        terminal::say(format_args!(
            "Removed {} that could not be read.",
            units::count(removed.unreadable as u64, "rule")
        ))?;
    } else if count == 0 {
        terminal::say("There were no rules.")?;
    }
    Ok(())
}

fn export(data: &DataDir, output: Option<PathBuf>, json: bool) -> anyhow::Result<()> {
    for rule in rules::list(data).unreadable {
        terminal::warn(format_args!("{}. It is left out", rules::unreadable_text(&rule)));
    }
    let Some(path) = output else { return Ok(terminal::say(rules::exported_text(data)?.0.trim_end())?) };
    let export = rules::export(data, &path)?;
    Ok(match json {
        true => terminal::json(&export),
        false => terminal::say(format_args!(
            "Wrote {} to {}.",
            units::count(export.rules.into(), "rule"),
            path.display()
        )),
    }?)
}

/// Exits 1 if it has added only some of the file's rules.
fn import(
    data: &DataDir,
    file: PathBuf,
    (yes, dry_run): (bool, bool),
    json: bool,
) -> anyhow::Result<ExitCode> {
    let import = rules::preview_import(&context(data), &file)?;
    import.skipped.iter().for_each(terminal::warn);
    anyhow::ensure!(!import.rules.is_empty(), "no rule of {} can be added", file.display());
    let drafts = Vec::from_iter(import.rules.iter().map(|preview| preview.draft.clone()));
    // A reader that leaves early must not pass for an import that was done.
    let added = yes.then(|| rules::add(data, drafts)).transpose()?;
    added.iter().flat_map(|added| &added.warning).for_each(terminal::warn);
    let added = added.map_or(Vec::new(), |added| added.rules);
    if json {
        terminal::json(&json!({"rules": import.rules, "skipped": import.skipped, "added": added}))?;
    } else {
        import.rules.iter().try_for_each(text::preview)?;
        added.iter().try_for_each(text::added)?;
    }
    let new = import.rules.iter().filter(|preview| preview.existing.is_none()).count();
    if !yes && !dry_run && new > 0 {
        let rules = units::count(new as u64, "rule");
        anyhow::bail!(
            "this adds {rules}, whose text a model will read as the server's own. Add --yes to do so"
        );
    }
    Ok(ExitCode::from(u8::from(!import.skipped.is_empty())))
}
