//! The servers and tools that Scry has seen, and whether rules reach them.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
    sync::mpsc,
    thread,
    time::Duration,
};

use scry_configs::{Definition, Machine};
use scry_db::{Where, own};
use scry_home::{DataDir, Settings};
use scry_insight::playbook::untrusted;
use scry_query::connections;
use scry_rules::Action;

use super::RuleDraft;
use crate::{Context, Result};

/// A remark is not worth a longer wait for a store that is locked, or is being repaired.
const PATIENCE: Duration = Duration::from_millis(1500);

#[derive(Default)]
pub struct Known {
    servers: BTreeMap<String, Server>,
    /// Without the store, a name that is missing may still have been seen.
    has_store: bool,
}

#[derive(Default)]
struct Server {
    wrapped: bool,
    /// The clients with an entry for it that is not wrapped.
    unwrapped: BTreeSet<&'static str>,
    is_remote: bool,
    /// Whether an agent's connection to it has been recorded.
    recorded: bool,
    tools: BTreeSet<String>,
}

impl Known {
    /// All names, and the details of those `wanted`.
    pub(super) fn read<'a>(context: &Context, wanted: impl IntoIterator<Item = &'a str>) -> Self {
        let recorded = context.db().and_then(|db| Ok(scry_query::projects::list(db)?));
        let mut known = Self::of_configs(context.data(), recorded.as_deref().unwrap_or_default());
        known.has_store = recorded.is_ok() && known.add_recorded(context, wanted).is_ok();
        known
    }

    pub(super) fn briefly(data: &DataDir, server: &str) -> Self {
        let (sender, answer) = mpsc::channel();
        let (mut context, wanted) = (Context::new(data), server.to_owned());
        thread::spawn(move || {
            if context.catch_up().is_ok() {
                drop(sender.send(Self::read(&context, [wanted.as_str()])));
            }
        });
        answer.recv_timeout(PATIENCE).unwrap_or_else(|_| Self::of_configs(data, &[]))
    }

    fn of_configs(data: &DataDir, recorded: &[String]) -> Self {
        let mut projects = BTreeSet::from_iter(Settings::load(data).unwrap_or_default().projects);
        projects.extend(recorded.iter().map(PathBuf::from).chain(scry_home::project::current()));
        let projects = Vec::from_iter(projects.into_iter().filter(|folder| folder.is_dir()));
        let entries =
            Machine::current(data).map(|machine| scry_configs::all_servers(&machine, &projects).servers);
        let mut known = Self::default();
        for entry in entries.unwrap_or_default().into_iter().filter(|entry| !entry.disabled) {
            let server = known.servers.entry(entry.name).or_default();
            server.is_remote |= matches!(entry.definition, Definition::Remote(_));
            server.wrapped |= entry.wrapped;
            server.unwrapped.extend((!entry.wrapped).then_some(entry.client.unwrap_or("a config")));
        }
        known
    }

    fn add_recorded<'a>(
        &mut self,
        context: &Context,
        wanted: impl IntoIterator<Item = &'a str>,
    ) -> Result<()> {
        let db = context.db()?;
        for name in connections::servers(db)? {
            self.servers.entry(name).or_default();
        }
        for name in BTreeSet::from_iter(wanted.into_iter().map(|typed| self.server_meant(typed))) {
            let Some(server) = self.servers.get_mut(&name) else { continue };
            let of_agents =
                Where::of_server(Some(&name), None).and(&format!("{} = ?", own::run("connections")), 0);
            if let Some(latest) = connections::matching(db, &of_agents, 1)?.pop() {
                (server.recorded, server.is_remote) = (true, latest.transport != "stdio");
            }
            server.tools = scry_insight::rules::tool_names(db, &name)?;
        }
        Ok(())
    }

    /// The server of that name, or else the only one that differs from it in case.
    pub(super) fn server_meant(&self, typed: &str) -> String {
        match Vec::from_iter(self.servers.keys().filter(|name| name.eq_ignore_ascii_case(typed)))[..] {
            [only] => only.clone(),
            _ => typed.to_owned(),
        }
    }

    /// Why a rule may touch nothing.
    pub(super) fn remarks(&self, draft: &RuleDraft) -> Vec<String> {
        let name = &draft.server;
        let Some(server) = self.servers.get(name) else { return Vec::from_iter(self.never_seen(name)) };
        let mut remarks = Vec::from_iter(server.out_of_reach(name));
        if matches!(&draft.action, Action::KeepAlive { watch } if !watch.is_empty()) && server.is_remote {
            remarks.push(format!(
                "`{name}` is a remote server, so a change to the watched files restarts nothing."
            ));
        }
        let is_new = |tool: &&String| !server.tools.is_empty() && !server.tools.contains(*tool);
        remarks.extend(draft.tool.as_ref().filter(is_new).map(|tool| {
            format!("`{name}` has not been seen to have a tool `{tool}`.{}", nearest(tool, &server.tools))
        }));
        remarks
    }

    pub(super) fn never_seen(&self, name: &str) -> Option<String> {
        (self.has_store && !self.servers.contains_key(name))
            .then(|| format!("Scry has not seen a server `{name}`.{}", nearest(name, self.servers.keys())))
    }
}

impl Server {
    fn out_of_reach(&self, name: &str) -> Option<String> {
        let clients = Vec::from_iter(self.unwrapped.iter().copied()).join(" and ");
        let wrap = "`scry wrap` puts Scry in front of it.";
        match (self.wrapped, self.recorded, self.unwrapped.is_empty()) {
            (true, _, true) => None,
            // A bridge that was written by hand is recorded as the proxy is.
            (false, true, true) if self.is_remote => Some(format!(
                "No wrapped entry for `{name}` was found. If its calls come through `scry proxy`, rules do not reach it."
            )),
            (false, true, false) if self.is_remote => Some(format!(
                "`{name}` is not wrapped in {clients}. Rules do not reach it there, even through `scry proxy`. {wrap}"
            )),
            (false, true, true) => None,
            (true, _, false) | (false, true, false) => Some(format!(
                "An entry for `{name}` in {clients} is not wrapped, so rules do not reach it there. {wrap}"
            )),
            (false, false, _) => Some(format!("`{name}` is not wrapped, so rules do not reach it. {wrap}")),
        }
    }
}

/// A sentence with a space before it, or nothing.
fn nearest<'a>(typed: &str, names: impl IntoIterator<Item = &'a String>) -> String {
    let typed = String::from_iter(typed.to_lowercase().chars().take(200));
    let plain = names.into_iter().filter_map(|name| untrusted::label(name).or(untrusted::tool(name)));
    let nearest = plain.min_by_key(|name| strsim::osa_distance(&typed, &name.to_lowercase()));
    nearest.map_or(String::new(), |name| format!(" The nearest is `{name}`."))
}
