mod tools;

use std::{path::PathBuf, process::ExitCode};

use scry_api::{
    Context,
    block::{self, BlockState, Playbook as Block},
    contexts::{self, AgentContext, ContextLimits, ContextSubject},
};
use scry_home::DataDir;

use crate::terminal;

/// Print the context that an agent gets, or keep it in AGENTS.md
#[derive(clap::Args)]
#[command(
    subcommand_value_name = "PLAYBOOK",
    subcommand_help_heading = "Playbooks",
    after_help = "Examples:\n  scry playbook content --json\n  scry playbook tools --write AGENTS.md"
)]
pub struct Args {
    #[command(subcommand)]
    playbook: Playbook,
}

#[derive(clap::Subcommand)]
enum Playbook {
    /// Your notes and bookmarks: counts, tags, filters and recent items
    #[command(after_help = "Example:\n  scry playbook content --tag-limit 10 --json")]
    Content(OfLibrary),
    /// Your prompts: counts, tags, filters, recent ones and common arguments
    #[command(after_help = "Example:\n  scry playbook prompts --write CLAUDE.md")]
    Prompts(OfLibrary),
    Tools(tools::Args),
}

#[derive(clap::Args)]
#[command(allow_negative_numbers = true)]
struct OfLibrary {
    /// How many of the top tags to show, from 1 to 100
    #[arg(long, value_name = "N", default_value_t = ContextLimits::default().tag_limit)]
    tag_limit: i64,
    /// How many items each recent list holds, from 1 to 50
    #[arg(long, value_name = "N", default_value_t = ContextLimits::default().recent_limit)]
    recent_limit: i64,
    /// The most characters in a preview, from 50 to 500
    #[arg(long, value_name = "N", default_value_t = ContextLimits::default().preview_length)]
    preview_length: i64,
    #[command(flatten)]
    output: Output,
}

#[derive(clap::Args)]
struct Output {
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Keep it in its own marked block of this file, and leave the rest as it is. No library item is written
    #[arg(long, value_name = "FILE")]
    write: Option<PathBuf>,
    /// With --write: show the diff and write nothing
    #[arg(long, requires = "write")]
    dry_run: bool,
}

impl Args {
    pub fn run(self, data: &DataDir) -> anyhow::Result<ExitCode> {
        match self.playbook {
            Playbook::Content(args) => args.run(ContextSubject::Content, data)?,
            Playbook::Prompts(args) => args.run(ContextSubject::Prompts, data)?,
            Playbook::Tools(args) => args.run(data)?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl OfLibrary {
    fn run(self, subject: ContextSubject, data: &DataDir) -> anyhow::Result<()> {
        let Self { tag_limit, recent_limit, preview_length, output } = self;
        let limits = ContextLimits { tag_limit, recent_limit, preview_length };
        let context = &Context::new(data);
        let AgentContext { markdown, object } = contexts::get(context, subject, limits)?;
        let markdown =
            if output.write.is_some() { contexts::for_file(context, subject, limits)? } else { markdown };
        output.deliver(data, subject.into(), &markdown, &object)
    }
}

impl Output {
    fn deliver(
        &self,
        data: &DataDir,
        playbook: Block,
        markdown: &str,
        object: &impl serde::Serialize,
    ) -> anyhow::Result<()> {
        let preview = match &self.write {
            Some(file) if self.dry_run => Some(block::plan(file, playbook, markdown)?),
            Some(file) => Some(block::write(&Context::new(data), file, playbook, markdown, None)?),
            None => None,
        };
        match preview {
            _ if self.json => terminal::json(object)?,
            None => terminal::say(markdown.trim_end())?,
            Some(preview) if preview.state == BlockState::UpToDate => {
                terminal::say(format_args!("{} is up to date.", preview.file))?
            }
            Some(preview) => {
                terminal::say(preview.diff.unified())?;
                let link = preview.linked_to.map_or(String::new(), |file| format!(", which links to {file}"));
                let verb = if self.dry_run { "Dry run: nothing was written to" } else { "Wrote" };
                terminal::say(format_args!("{verb} {}{link}.", preview.file))?;
            }
        }
        Ok(())
    }
}
