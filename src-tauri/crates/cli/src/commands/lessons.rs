use std::process::ExitCode;

use scry_api::{
    Scope,
    lessons::{self, LessonDecision, LessonSource},
    playbook::ToolsOptions,
};
use scry_home::DataDir;

use super::advise::calls_command;
use crate::{reading, terminal, units};

/// List what failures teach, or accept, reword, drop or restore a lesson
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  scry lessons\n  scry lessons reword 3f9a1c07be 'Paths must be absolute.'"
)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// The calls to learn from. Without it, all
    #[arg(
        long,
        value_name = "QUERY",
        global = true,
        allow_hyphen_values = true,
        default_value = "",
        hide_default_value = true
    )]
    filter: String,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Keep a lesson when its calls are gone, and let it into files with its values
    #[command(after_help = "Example:\n  scry lessons accept 3f9a1c07be")]
    Accept {
        /// From `scry lessons`
        id: String,
    },
    /// Accept a lesson in your own words
    #[command(after_help = "Example:\n  scry lessons reword 3f9a1c07be 'Paths must be absolute.'")]
    Reword {
        /// From `scry lessons`
        id: String,
        /// What agents should read, in at most 400 characters
        text: String,
    },
    /// Leave a lesson out of the advice and the playbook
    #[command(after_help = "Example:\n  scry lessons drop 3f9a1c07be")]
    Drop {
        /// From `scry lessons`
        id: String,
    },
    /// Put a lesson back as Scry proposed it
    #[command(after_help = "Example:\n  scry lessons restore 3f9a1c07be")]
    Restore {
        /// From `scry lessons`
        id: String,
    },
}

impl Args {
    pub fn run(self, data: &DataDir) -> anyhow::Result<ExitCode> {
        let context = &reading::context(data, &reading::select(&self.filter)?)?;
        let (id, decision, done) = match self.action {
            None => return print(&lessons::list(context, &self.filter, Scope::default())?, self.json),
            Some(Action::Accept { id }) => (id, LessonDecision::Accept, "Accepted"),
            Some(Action::Reword { id, text }) => (id, LessonDecision::Reword { text }, "Reworded"),
            Some(Action::Drop { id }) => (id, LessonDecision::Drop, "Dropped"),
            Some(Action::Restore { id }) => (id, LessonDecision::Restore, "Restored"),
        };
        // Its id may come from this project's playbook.
        let project = Some(scry_home::project::current()?.to_string_lossy().into_owned());
        let sources = [
            LessonSource::Filter { query: self.filter, scope: Scope::default() },
            LessonSource::Playbook { options: ToolsOptions { project, ..ToolsOptions::default() } },
        ];
        lessons::decide(context, &id, decision, &sources)?;
        match self.json {
            true => terminal::json(&serde_json::json!({"id": id}))?,
            false => terminal::say(format_args!("{done} lesson {id}."))?,
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn print(all: &[lessons::Lesson], json: bool) -> anyhow::Result<ExitCode> {
    if json {
        terminal::json(&all)?;
        return Ok(ExitCode::SUCCESS);
    }
    if all.is_empty() {
        terminal::say("No lesson yet. One needs failures with something in common, in several sessions.")?;
    }
    for lesson in all {
        let expired = lesson.expired.as_ref().map_or(String::new(), |why| format!(", expired. {why}"));
        terminal::say(format_args!("{}  {}{expired}", lesson.id, units::word(lesson.state)))?;
        terminal::say(terminal::one_line(&format!("    {}: {}", lesson.server, lesson.text)))?;
        terminal::say(format_args!("    {}\n", calls_command(&lesson.query)))?;
    }
    Ok(ExitCode::SUCCESS)
}
