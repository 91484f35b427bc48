//! What `wrap` and `unwrap` share: choosing files and servers, and going through them.

use std::{collections::BTreeSet, path::PathBuf, process::ExitCode};

use scry_configs::{Applied, Error, Machine, Plan, Preview, Request, ServerState, WrapAction, WrapMode};
use scry_home::DataDir;

use super::report;
use crate::terminal;

#[derive(clap::Args)]
pub struct Selection {
    /// Config files with an "mcpServers" object; a folder means its .mcp.json [default: ./.mcp.json]
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Every config that Scry knows: this folder's, known projects' and those wrapped before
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

/// What became of one file.
#[derive(Default)]
pub struct Outcome {
    pub preview: Option<Preview>,
    pub applied: Option<Applied>,
    pub error: Option<Error>,
}

impl Selection {
    pub fn run(self, data: &DataDir, action: WrapAction, mode: Option<WrapMode>) -> anyhow::Result<ExitCode> {
        let machine = Machine::current(data)?;
        let servers = (!self.servers.is_empty()).then(|| self.servers.clone());
        let plan = |file| {
            let request = Request { action, file, servers: servers.clone(), mode };
            (Plan::new(&machine, &request).map(|plan| plan.preview), request)
        };
        let mut previews: Vec<_> = self.files(&machine, action).into_iter().map(plan).collect();
        // A known file that no longer lists servers is no fault, unless the user asked for it.
        previews.retain(|(preview, request)| {
            let named = self.files.iter().any(|file| scry_configs::config_path(file) == request.file);
            !self.all || named || !matches!(preview, Err(Error::NoServers { .. }))
        });
        if previews.is_empty() && action == WrapAction::Wrap {
            anyhow::bail!(
                "Scry knows no config yet, and this folder has no .mcp.json. Name a file or a project"
            );
        }
        // A misspelt name stops everything, but it may well be in a file that could not be read.
        if previews.iter().all(|(preview, _)| preview.is_ok()) {
            self.check_names(previews.iter().filter_map(|(preview, _)| preview.as_ref().ok()))?;
        }
        if previews.is_empty() && !self.json {
            terminal::say("Nothing is wrapped.")?;
        }

        let (mut failed, mut objects) = (false, Vec::new());
        for (preview, request) in previews {
            let outcome = match preview {
                Ok(preview) => self.carry_out(data, &request, preview),
                Err(error) => Outcome { error: Some(error), ..Outcome::default() },
            };
            if self.json {
                objects.push(report::json(&request, &outcome)?);
            } else {
                // A reader that has left must not stop the work between two files.
                let _ = report::summary(action, &outcome);
            }
            report::warnings(action, &outcome);
            failed |= outcome.error.is_some() | self.refuse_named(action, &outcome);
        }
        if self.json {
            terminal::json(&objects)?;
        }
        Ok(if failed { ExitCode::from(2) } else { ExitCode::SUCCESS })
    }

    fn files(&self, machine: &Machine, action: WrapAction) -> Vec<PathBuf> {
        let mut files: Vec<_> = self.files.iter().map(|file| scry_configs::config_path(file)).collect();
        if self.all {
            files.extend(scry_configs::known_files(machine, Some(".".as_ref()), action));
        } else if files.is_empty() {
            files.push(scry_configs::config_path(".".as_ref()));
        }
        let mut seen = BTreeSet::new();
        files.retain(|file| seen.insert(file.clone()));
        files
    }

    fn check_names<'a>(&self, previews: impl Iterator<Item = &'a Preview>) -> anyhow::Result<()> {
        let known: BTreeSet<_> =
            previews.flat_map(|preview| &preview.servers).map(|row| &*row.name).collect();
        let Some(name) = self.servers.iter().find(|name| !known.contains(name.as_str())) else {
            return Ok(());
        };
        if known.is_empty() {
            anyhow::bail!("there is no server called `{name}`, nor any other. Nothing was changed");
        }
        let known = Vec::from_iter(known).join(", ");
        anyhow::bail!("there is no server called `{name}`, so nothing was changed. Choose from: {known}")
    }

    /// Shows the diff and applies it. If somebody writes meanwhile, shows the new diff and applies that.
    fn carry_out(&self, data: &DataDir, request: &Request, mut preview: Preview) -> Outcome {
        const TRIES: usize = 3;
        let mut tries = 1;
        loop {
            if !self.json {
                let _ = preview.diffs.iter().try_for_each(|diff| terminal::say(diff.unified() + "\n"));
            }
            if self.dry_run {
                return Outcome { preview: Some(preview), ..Outcome::default() };
            }
            match Plan::apply_previewed(data, request, &preview.fingerprint) {
                Ok(applied) => {
                    return Outcome { preview: Some(preview), applied: Some(applied), error: None };
                }
                Err(Error::ChangedMeanwhile { path }) if tries < TRIES => {
                    terminal::warn(format_args!("{} changed meanwhile; reading it again", path.display()));
                }
                Err(error) => return Outcome { error: Some(error), ..Outcome::default() },
            }
            tries += 1;
            preview = match Machine::current(data).and_then(|machine| Plan::new(&machine, request)) {
                Ok(plan) => plan.preview,
                Err(error) => return Outcome { error: Some(error), ..Outcome::default() },
            };
        }
    }

    /// Whether the user named a server that cannot be wrapped.
    fn refuse_named(&self, action: WrapAction, outcome: &Outcome) -> bool {
        let rows = outcome.preview.iter().flat_map(|preview| &preview.servers);
        let mut refused = false;
        for row in rows.filter(|row| action == WrapAction::Wrap && self.servers.contains(&row.name)) {
            let reason = match row.state {
                ServerState::Remote => "It is remote, and only stdio servers can be wrapped",
                ServerState::Invalid | ServerState::Shadowed => row.note.as_deref().unwrap_or_default(),
                _ => continue,
            };
            terminal::warn(format_args!("`{}` was not wrapped. {reason}", row.name));
            refused = true;
        }
        refused
    }
}
