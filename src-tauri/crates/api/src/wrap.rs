//! Putting the relay into clients' configs, and taking it out again.
//!
//! Nothing is written that was not shown: a plan's [`Preview`] has a fingerprint, and applying takes that.

use std::{
    collections::{BTreeSet, HashSet},
    path::{Path, PathBuf},
};

pub use scry_configs::{
    Applied, ConfigProblem, CopyStart, Preview, Request, ServerRow, ServerState, Step, WrapAction, WrapMode,
};
use scry_configs::{Error as ConfigError, Machine, Plan, requests_for, requests_for_all, requests_in_reach};
use scry_home::DataDir;
pub use scry_redact::MASK;
use serde::Serialize;

use crate::{Context, Error, Result};

/// A request with either its preview or what is wrong with its file.
#[derive(Serialize, specta::Type)]
pub struct FilePlan {
    pub request: Request,
    pub preview: Option<Preview>,
    pub problem: Option<ConfigProblem>,
}

impl FilePlan {
    fn new(request: Request, plan: Result<Plan, ConfigError>) -> Self {
        let problem = plan.as_ref().err().map(ConfigProblem::from);
        Self { request, preview: plan.ok().map(|plan| plan.preview), problem }
    }

    pub fn rows(&self) -> &[ServerRow] {
        self.preview.as_ref().map_or(&[], |preview| &preview.servers)
    }
}

/// Which servers of which configs the user means.
#[derive(Default)]
pub struct Choice {
    /// The folder that the user is in, whose configs are meant if no others are.
    pub folder: Option<PathBuf>,
    /// Configs, or folders for theirs.
    pub files: Vec<PathBuf>,
    /// Every config that Scry knows of, too.
    pub all: bool,
    /// With none, Scry takes those that it safely can.
    pub servers: Vec<String>,
    pub mode: Option<WrapMode>,
    pub remote: bool,
}

impl Choice {
    /// Whether the user named this very file, and not only its folder.
    pub fn names_file(&self, file: &Path) -> bool {
        self.files.iter().any(|given| given.is_file() && scry_configs::config_path(given) == file)
    }

    /// Each with whether the user named it.
    fn requests(&self, machine: &Machine, action: WrapAction) -> Vec<(Request, bool)> {
        let here = self.folder.as_ref().filter(|_| self.files.is_empty() && !self.all);
        let named = self.files.iter().chain(here).flat_map(|given| requests_for(machine, given, action));
        let everything = self.all && action == WrapAction::Unwrap;
        let mut requests: Vec<_> = named.map(|request| (Request { everything, ..request }, true)).collect();
        let unnamed = |request| (request, false);
        if self.all {
            // The whole file is about to come, and a second plan for it would be out of date.
            requests.retain(|(request, _)| request.scope.is_none());
            requests
                .extend(requests_for_all(machine, self.folder.as_deref(), action).into_iter().map(unnamed));
        }
        // An error that names a server does not know its file.
        let can_unwrap = |name: &String| {
            let mut plans = requests.iter().filter_map(|(request, _)| Plan::new(machine, request).ok());
            plans.any(|plan| plan.preview.servers.iter().any(|row| row.name == *name && row.offer.is_some()))
        };
        if let Some(here) =
            here.filter(|_| action == WrapAction::Unwrap && !self.servers.iter().all(can_unwrap))
        {
            requests = requests_in_reach(machine, here, action).into_iter().map(unnamed).collect();
        }
        let mut seen = HashSet::new();
        requests.retain(|(request, _)| seen.insert((request.file.clone(), request.project.clone())));
        requests
    }

    /// A misspelt name stops everything, unless it may be in a file that could not be read.
    fn check_names(&self, plans: &[FilePlan]) -> Result<()> {
        let known: BTreeSet<_> = plans.iter().flat_map(FilePlan::rows).map(|row| &*row.name).collect();
        let unknown = self.servers.iter().find(|name| !known.contains(name.as_str()));
        let Some(name) = unknown.filter(|_| plans.iter().all(|plan| plan.problem.is_none())) else {
            return Ok(());
        };
        Err(Error::refused(match Vec::from_iter(known).as_slice() {
            [] => format!("there is no server called `{name}`, nor any other. Nothing was changed"),
            known => format!(
                "there is no server called `{name}`, so nothing was changed. Choose from: {}",
                known.join(", ")
            ),
        }))
    }
}

pub fn plan(context: &Context, request: Request) -> Result<FilePlan> {
    let plan = Plan::new(&Machine::current(context.data())?, &request);
    Ok(FilePlan::new(request, plan))
}

/// A plan for each file that the user named, and for each other that has something to tell.
pub fn plan_choice(context: &Context, action: WrapAction, choice: &Choice) -> Result<Vec<FilePlan>> {
    let machine = Machine::current(context.data())?;
    let servers = Some(&choice.servers).filter(|names| !names.is_empty());
    let is_worth_showing = |plan: &Plan| {
        plan.is_of_interest(&machine)
            || plan.preview.servers.iter().any(|row| choice.servers.contains(&row.name))
    };
    let mut plans = Vec::new();
    for (request, is_named) in choice.requests(&machine, action) {
        let mut request =
            Request { servers: servers.cloned(), mode: choice.mode, remote: choice.remote, ..request };
        let mut plan = Plan::new(&machine, &request);
        // The user's own configs are theirs alone already.
        if !is_named && matches!(plan, Err(ConfigError::PrivateNeedsProject { .. })) {
            request.mode = None;
            plan = Plan::new(&machine, &request);
        }
        if is_named || plan.as_ref().map_or_else(|error| !error.means_no_servers(), is_worth_showing) {
            plans.push(FilePlan::new(request, plan));
        }
    }
    if plans.is_empty() && action == WrapAction::Wrap {
        return Err(Error::refused(
            "no client has a config with servers, here or in your home. Name a file or a project",
        ));
    }
    choice.check_names(&plans)?;
    Ok(plans)
}

/// What would take the bridge out of the entries called `name` that `project` uses.
pub fn plan_unwrapping_remote(
    context: &Context,
    name: &str,
    project: Option<PathBuf>,
) -> Result<Vec<FilePlan>> {
    let machine = Machine::current(context.data())?;
    let folder = project.map_or_else(scry_home::user_home, Ok)?;
    let (mut plans, mut written) = (Vec::new(), HashSet::new());
    for request in requests_in_reach(&machine, &folder, WrapAction::Unwrap) {
        let request = Request { servers: Some(vec![name.into()]), ..request };
        let Ok(plan) = Plan::new(&machine, &request) else { continue };
        // A private copy is reached both through its shared file and through the file that holds it.
        let is_new = plan.preview.diffs.iter().any(|diff| !written.contains(&diff.file));
        if is_new && plan.preview.servers.iter().any(|row| row.picked && row.remote) {
            written.extend(plan.preview.diffs.iter().map(|diff| diff.file.clone()));
            plans.push(FilePlan::new(request, Ok(plan)));
        }
    }
    Ok(plans)
}

/// Writes the change that `fingerprint` stands for, or nothing.
pub fn apply(context: &Context, request: &Request, fingerprint: &str) -> Result<Applied> {
    Ok(Plan::apply_previewed(context.data(), fingerprint, |machine| Plan::new(machine, request))?)
}

/// For a caller that asks no questions. If somebody has written meanwhile, this plans again, calls `show` with that
/// file and the new plan, and applies that. `None` leaves the reason in `plan`.
pub fn apply_latest(
    context: &Context,
    plan: &mut FilePlan,
    show: impl Fn(&Path, &FilePlan),
) -> Option<Applied> {
    const TRIES: usize = 3;
    let request = plan.request.clone();
    let make = |machine: &Machine| Plan::new(machine, &request);
    for tries in 1..=TRIES {
        match Plan::apply_previewed(context.data(), &plan.preview.as_ref()?.fingerprint, make) {
            Ok(applied) => return Some(applied),
            Err(ConfigError::ChangedMeanwhile { path }) if tries < TRIES => {
                *plan =
                    FilePlan::new(request.clone(), Machine::current(context.data()).and_then(|it| make(&it)));
                show(&path, plan);
            }
            Err(error) => *plan = FilePlan::new(request.clone(), Err(error)),
        }
    }
    None
}

/// Why previews hide every value, if they do.
pub fn unreadable_rules(context: &Context) -> Option<Error> {
    scry_home::redactor(context.data()).err().map(Error::from)
}

/// What the private copy of `name` from the file `origin` is to do, started in `folder` with this environment.
pub fn start_copy(data: &DataDir, name: &str, origin: &Path, folder: &Path) -> CopyStart {
    let mut start = scry_configs::start_copy(data, name, origin, folder);
    if let CopyStart::Instead { command, env, .. } = &mut start {
        // As in Claude Code, a variable without a value stays as it is written.
        for text in command[1..].iter_mut().chain(env.iter_mut().map(|(_, value)| value)) {
            *text = scry_host::expand(text, &|name| std::env::var(name).ok(), &mut Vec::new());
        }
    }
    start
}
