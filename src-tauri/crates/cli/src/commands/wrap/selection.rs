//! What `wrap` and `unwrap` share: choosing files and servers, and going through them.

use std::{collections::BTreeSet, path::PathBuf, process::ExitCode};

use scry_configs::{
    Applied, Error, Machine, Plan, Preview, Request, ServerRow, ServerState, WrapAction, WrapMode,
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

/// What became of one file.
#[derive(Default)]
pub struct Outcome {
    pub preview: Option<Preview>,
    pub applied: Option<Applied>,
    pub error: Option<Error>,
}

impl Selection {
    pub fn run(
        self,
        data: &DataDir,
        action: WrapAction,
        mode: Option<WrapMode>,
        remote: bool,
    ) -> anyhow::Result<ExitCode> {
        let machine = Machine::current(data)?;
        if let Err(error) = scry_home::redactor(data) {
            crate::terminal::warn(format_args!(
                "every value is hidden, because the redaction rules cannot be read: {error}"
            ));
        }
        let servers = (!self.servers.is_empty()).then(|| self.servers.clone());
        let mut previews = Vec::new();
        for (request, named) in self.requests(&machine, action) {
            // The user's own configs are theirs alone already.
            let is_personal = !named && scry_configs::project_of(&request.file).is_none();
            let mut request = Request { servers: servers.clone(), mode, remote, ..request };
            let mut plan = Plan::new(&machine, &request);
            if is_personal && matches!(plan, Err(Error::PrivateNeedsProject { .. })) {
                request.mode = None;
                plan = Plan::new(&machine, &request);
            }
            match plan {
                Err(error) if !named && error.means_no_servers() => {}
                Ok(plan) if !named && !plan.is_of_interest(&machine) && !self.names_one_of(&plan.preview) => {
                }
                plan => previews.push((plan.map(|plan| plan.preview), request)),
            }
        }
        if previews.is_empty() && action == WrapAction::Wrap {
            anyhow::bail!(
                "no client has a config with servers, here or in your home. Name a file or a project"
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
            failed |= outcome.error.is_some()
                | self.refuse_named(&request, &outcome)
                | self.is_left(&request, &outcome);
        }
        if self.json {
            terminal::json(&objects)?;
        }
        Ok(if failed { ExitCode::from(2) } else { ExitCode::SUCCESS })
    }

    /// Each with whether the user named it.
    fn requests(&self, machine: &Machine, action: WrapAction) -> Vec<(Request, bool)> {
        let here = [PathBuf::from(".")];
        let given = if self.files.is_empty() && !self.all { &here[..] } else { &self.files };
        let named = given.iter().flat_map(|given| scry_configs::requests_for(machine, given, action));
        let everything = self.all && action == WrapAction::Unwrap;
        let mut requests: Vec<_> = named.map(|request| (Request { everything, ..request }, true)).collect();
        if self.all {
            // The whole file is about to come, and a second plan for it would be out of date.
            requests.retain(|(request, _)| request.scope.is_none());
            let all = scry_configs::requests_for_all(machine, Some(&here[0]), action);
            requests.extend(all.into_iter().map(|request| (request, false)));
        }
        if action == WrapAction::Unwrap
            && self.files.is_empty()
            && !self.all
            && !self.is_wrapped_in(machine, &requests)
        {
            let in_reach = scry_configs::requests_in_reach(machine, &here[0], action);
            requests = in_reach.into_iter().map(|request| (request, false)).collect();
        }
        let mut seen = BTreeSet::new();
        requests.retain(|(request, _)| seen.insert((request.file.clone(), request.project.clone())));
        requests
    }

    /// Whether `requests` can unwrap each named server. An error that names a server does not know its file.
    fn is_wrapped_in(&self, machine: &Machine, requests: &[(Request, bool)]) -> bool {
        self.servers.iter().all(|name| {
            let mut plans = requests.iter().filter_map(|(request, _)| Plan::new(machine, request).ok());
            plans.any(|plan| plan.preview.servers.iter().any(|row| row.name == *name && row.offer.is_some()))
        })
    }

    fn names_one_of(&self, preview: &Preview) -> bool {
        preview.servers.iter().any(|row| self.servers.contains(&row.name))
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
    fn refuse_named(&self, request: &Request, outcome: &Outcome) -> bool {
        let rows = outcome.preview.iter().flat_map(|preview| &preview.servers);
        let mut refused = false;
        for row in rows.filter(|row| request.action == WrapAction::Wrap && self.servers.contains(&row.name)) {
            let reason = match (row.state, &row.note) {
                _ if row.picked || row.snippet.is_some() || row.needs_shared => continue,
                (ServerState::Remote, _) if row.offer.is_some() => report::NEEDS_REMOTE,
                (ServerState::Wrapped | ServerState::Private, _) | (_, None) => continue,
                (_, Some(note)) => note,
            };
            terminal::warn(format_args!("`{}` was not wrapped. {reason}", row.name));
            refused = true;
        }
        refused
    }

    /// Whether something that the user asked for is left for them to do by hand.
    fn is_left(&self, request: &Request, outcome: &Outcome) -> bool {
        let Some(preview) = outcome.preview.as_ref().filter(|_| !self.dry_run) else { return false };
        let is_meant = |row: &&ServerRow| self.servers.is_empty() || self.servers.contains(&row.name);
        let is_left = preview.servers.iter().filter(is_meant).any(|row| match request.action {
            WrapAction::Wrap => row.snippet.is_some() && !(self.all && self.servers.is_empty()),
            WrapAction::Unwrap => {
                let is_wrapped = matches!(row.state, ServerState::Wrapped | ServerState::Misdirected);
                is_wrapped && row.offer.is_none() && !row.needs_shared
            }
        });
        if is_left {
            let reason = preview.locked.as_deref().unwrap_or("Scry cannot edit one of its entries");
            terminal::warn(format_args!("{} has to be edited by hand. {reason}", preview.file));
        }
        // Of a whole folder, it is usual that some files are tracked.
        let is_named = !self.servers.is_empty()
            || self
                .files
                .iter()
                .any(|file| file.is_file() && scry_configs::config_path(file) == request.file);
        let is_refused =
            is_named && preview.servers.iter().filter(is_meant).any(|row| row.needs_shared && !row.picked);
        if is_refused {
            terminal::warn(format_args!("{} was left alone. {}", preview.file, report::NEEDS_SHARED));
        }
        is_left || is_refused
    }
}
