//! What `wrap` and `unwrap` share: their options, and going through the files.

use std::{path::PathBuf, process::ExitCode};

use scry_api::{
    Context,
    wrap::{self, Choice, FilePlan, WrapAction, WrapMode},
};
use scry_home::DataDir;

use super::report;
use crate::terminal;

#[derive(clap::Args)]
pub struct Selection {
    /// Any client's config files; a folder means its .mcp.json [default: ./.mcp.json]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Every client's configs: your own, this folder's, known projects' and those wrapped before
    #[arg(long)]
    all: bool,
    /// Only this server; repeat it for several
    #[arg(long = "server", value_name = "NAME", allow_hyphen_values = true)]
    servers: Vec<String>,
    /// Show the diff and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Print a JSON array with an object per file
    #[arg(long)]
    json: bool,
}

impl Selection {
    pub fn run(
        self,
        data: &DataDir,
        action: WrapAction,
        mode: Option<WrapMode>,
        remote: bool,
    ) -> anyhow::Result<ExitCode> {
        let Self { files, all, servers, dry_run, json } = self;
        let (context, choice) =
            (Context::new(data), Choice { folder: Some(".".into()), files, all, servers, mode, remote });
        if let Some(error) = wrap::unreadable_rules(&context) {
            terminal::warn(format_args!(
                "every value is hidden, because the redaction rules cannot be read: {error}"
            ));
        }
        let plans = wrap::plan_choice(&context, action, &choice)?;
        if plans.is_empty() && !json {
            terminal::say("Nothing is wrapped.")?;
        }

        // A reader that has left must not stop the work between two files, so what cannot be printed is dropped.
        let show_diffs = |plan: &FilePlan| {
            let mut diffs = plan.preview.iter().flat_map(|preview| &preview.diffs).filter(|_| !json);
            let _ = diffs.try_for_each(|diff| terminal::say(diff.unified() + "\n"));
        };
        let (mut failed, mut objects) = (false, Vec::new());
        for mut plan in plans {
            show_diffs(&plan);
            let applied = (!dry_run)
                .then(|| {
                    wrap::apply_latest(&context, &mut plan, |changed, plan| {
                        terminal::warn(format_args!(
                            "{} changed meanwhile; reading it again",
                            changed.display()
                        ));
                        show_diffs(plan);
                    })
                })
                .flatten();
            if json {
                objects.push(report::json(&plan, applied.as_ref())?);
            } else if let Some(preview) = &plan.preview {
                let _ = report::summary(action, preview, applied.as_ref());
            }
            report::warnings(&plan, applied.as_ref());
            let failures = report::failures(&choice, &plan, dry_run);
            failures.iter().for_each(terminal::warn);
            failed |= !failures.is_empty();
        }
        if json {
            terminal::json(&objects)?;
        }
        Ok(if failed { ExitCode::from(2) } else { ExitCode::SUCCESS })
    }
}
