mod versions;

use std::{path::PathBuf, process::ExitCode};

use scry_api::{
    Context,
    library::{self, FileRemark, LibraryExport, LibraryImport},
};
use scry_home::DataDir;

use crate::{terminal, units};

/// Import and export notes, bookmarks and prompts, and restore their versions
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  scry library import ~/notes\n  scry library export ~/backup/library")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Add what the library lacks. Exits with 1 if a file could not be imported
    #[command(
        after_help = "Examples:\n  scry library import bookmarks.html\n  scry library import .claude/commands"
    )]
    Import {
        /// A browser's bookmarks as HTML, Markdown files, Claude Code's commands, or an export
        path: PathBuf,
    },
    /// Write a Markdown file for each item, which import reads back whole
    #[command(after_help = "Example:\n  scry library export ~/backup/library")]
    Export {
        /// A new folder, or that of an earlier export
        dir: PathBuf,
    },
    Versions(versions::Versions),
    Restore(versions::Restore),
}

impl Args {
    pub fn run(self, data: &DataDir) -> anyhow::Result<ExitCode> {
        let context = &Context::new(data);
        if let Some(report) = library::last_repair(context)? {
            terminal::warn(format_args!("{report}. `scry index --dismiss` stops this reminder"));
        }
        match self.action {
            Action::Import { path } => {
                let report = library::import(context, &path)?;
                for FileRemark { file, message } in report.warnings.iter().chain(&report.problems) {
                    terminal::warn(terminal::one_line(&format!("{file}: {message}")));
                }
                if self.json { terminal::json(&report) } else { terminal::say(imported(&report)) }?;
                Ok(ExitCode::from(u8::from(!report.problems.is_empty())))
            }
            Action::Export { dir } => {
                let report = library::export(context, &dir)?;
                let summary = format!("Exported {} to {}.", exported(report), dir.display());
                if self.json { terminal::json(&report) } else { terminal::say(summary) }?;
                Ok(ExitCode::SUCCESS)
            }
            Action::Versions(args) => args.run(context, self.json).map(|()| ExitCode::SUCCESS),
            Action::Restore(args) => args.run(context, self.json).map(|()| ExitCode::SUCCESS),
        }
    }
}

fn imported(report: &LibraryImport) -> String {
    let LibraryImport { added, updated, unchanged, .. } = report;
    let mut summary = format!("{added} added, {updated} updated, {unchanged} already there.");
    for (verb, number, noun) in [
        ("Added", report.filters_added, "filter"),
        ("Passed over", report.other_files, "other file"),
        ("Could not import", report.problems.len() as u32, "file"),
    ] {
        if number > 0 {
            summary += &format!(" {verb} {}.", units::count(number.into(), noun));
        }
    }
    summary
}

fn exported(LibraryExport { notes, bookmarks, prompts, filters }: LibraryExport) -> String {
    let [notes, bookmarks, prompts, filters] =
        [(notes, "note"), (bookmarks, "bookmark"), (prompts, "prompt"), (filters, "filter")]
            .map(|(number, noun)| units::count(number.into(), noun));
    format!("{notes}, {bookmarks}, {prompts} and {filters}")
}
