//! Adding one of Scry's own servers to a client's config.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{
    ConfigScope, Error, Machine, Plan, ServerRow, Step, WrapAction, claude_code,
    clients::{ANY, Dialect, EACH_PROJECT, Table},
    config_path,
    discovery::{Source, sources},
    edit::{self, Edit, tables},
    entry::{Entry, Launch, Relay},
    format::{self, Format, Object, json},
    system::resolve,
};

#[derive(Debug, Clone, Serialize, Deserialize, specta::Type)]
pub struct Addition {
    /// What follows `scry serve`. The entry is called `scry-` and this.
    pub server: String,
    /// It is created if it does not exist.
    pub file: PathBuf,
    /// With `.claude.json`, the project whose local scope takes the entry. Without it, the user scope does.
    pub project: Option<PathBuf>,
    /// Whether the user has chosen to edit the file although git tracks it.
    pub shared: bool,
}

/// A config that can take a built-in server.
#[derive(Debug, Clone, Serialize, specta::Type)]
pub struct AdditionTarget {
    pub client: String,
    pub scope: ConfigScope,
    /// These two go into an [`Addition`].
    pub file: PathBuf,
    pub project: Option<PathBuf>,
    pub exists: bool,
}

/// For each client that seems to be installed, a config for the user and one for `project`.
pub fn addition_targets(machine: &Machine, project: Option<&Path>) -> Vec<AdditionTarget> {
    let project = project.map(resolve);
    let mut candidates = sources(machine, project.as_slice());
    // A client's folder shows that it is installed, though it has no config yet.
    let has_folder = |source: &&Source| {
        source.path.parent().is_some_and(|folder| folder.is_dir() && folder != resolve(&machine.home))
    };
    candidates.extend(machine.user_sources().iter().filter(has_folder).cloned());
    let installed: Vec<_> = candidates.iter().map(|source| source.client.name).collect();
    let in_project = project.iter().flat_map(|project| Source::candidates(&machine.home, Some(project)));
    candidates.extend(in_project.filter(|source| installed.contains(&source.client.name)));
    // VS Code only still reads servers from its general settings.
    candidates.retain(|source| {
        source.read_only_reason().is_none()
            && source.location.scope != ConfigScope::Agent
            && source.location.tables[0].keys != ["mcp", "servers"]
    });

    let mut targets: Vec<AdditionTarget> = Vec::new();
    for source in candidates {
        let Some(client) = source.client.name else { continue };
        let (file, exists) = (source.path.clone(), source.path.exists());
        let target = AdditionTarget {
            client: client.into(),
            scope: source.location.scope,
            file,
            project: None,
            exists,
        };
        let is_covered = |known: &AdditionTarget| {
            known.file == target.file
                || (!exists && (&known.client, known.scope) == (&target.client, target.scope))
        };
        if targets.iter().any(is_covered) {
            continue;
        }
        if let Some(project) = project.as_ref().filter(|_| source.location.holds_state()) {
            targets.push(AdditionTarget {
                scope: ConfigScope::Local,
                project: Some(project.clone()),
                ..target.clone()
            });
        }
        targets.push(target);
    }
    targets.sort_by_key(|target| (target.client.clone(), target.scope as u8));
    targets
}

impl Plan {
    /// Its preview has one server. If that has no offer, the config has the server already, and it starts.
    pub fn add(machine: &Machine, addition: &Addition) -> Result<Self, Error> {
        let source = Source::of(machine, &config_path(&addition.file));
        let (path, format) = (source.path.clone(), Format::of(&source.path));
        let in_front_matter =
            (format == Format::FrontMatter).then_some("Its servers stand in YAML front matter");
        if let Some(reason) = source.read_only_reason().or(in_front_matter) {
            return Err(Error::NotEditable { path, reason });
        }
        let file = format::read_or_blank(&path, &blank(&source, format))?;
        // Some clients create their config empty.
        let start = match format::parse(&file) {
            Err(error) if error.means_no_servers() => format!("{}{}", file.text, blank(&source, format)),
            _ => file.text.clone(),
        };
        let root = format.parse(&start).map_err(Error::broken(&path))?;
        let (table, keys) = choose_table(&source, &root, addition.project.as_deref());

        let relay = machine.relay()?;
        let name = format!("scry-{}", addition.server);
        let words = [relay.program.as_str(), "serve", &addition.server, "--data-dir", &relay.data_dir]
            .map(String::from);
        let entries = source.entries(&start).unwrap_or_default();
        let present = entries.iter().find(|entry| entry.table == keys && entry.name == name);
        let mut plan = Self::empty(&source, WrapAction::Wrap);
        let launch = present.and_then(Entry::launch).filter(|launch| launch.serves(&addition.server));
        let offer = match present.zip(launch) {
            Some((_, launch)) if can_start(launch, &relay) => None,
            Some((entry, _)) => {
                let repaired = entry.served_by(&relay).ok_or(Error::UnusualLayout { path })?;
                let after = edit::apply(&start, &[Edit::replace(entry.range.clone(), repaired.text)]);
                let edit = edit::between(&file.text, &after);
                plan.push_change(machine, file, &[edit], source.location.holds_state())?;
                Some(Step::Repair)
            }
            None if present.is_some() => return Err(Error::NameTaken { path, name }),
            None => {
                let edit = tables::add(&start, format, &keys, &name, &entry(table.dialect, &words));
                let edit = edit.ok_or(Error::UnusualLayout { path })?;
                let edit = if start == file.text {
                    edit
                } else {
                    edit::between(&file.text, &edit::apply(&start, &[edit]))
                };
                plan.push_change(machine, file, &[edit], source.location.holds_state())?;
                Some(Step::Add)
            }
        };
        // The entry may be right, and the copy of `scry` that it names gone. Applying any plan puts that back.
        let is_gone =
            |launch: &Launch| launch.layers().any(|(it, _)| *it == relay.program && !Path::new(it).is_file());
        let offer = offer.or(launch.is_some_and(is_gone).then_some(Step::Repair));
        let (launch, picked) = (words.join(" "), offer.is_some());
        let row = ServerRow {
            id: name.clone(),
            name,
            launch,
            offer,
            picked,
            built_in: true,
            ..ServerRow::default()
        };
        plan.preview.servers.push(row);
        plan.records.names_scry = true;
        plan.needs_shared = plan.preview.tracked && !plan.changes.is_empty() && !addition.shared;
        Ok(plan)
    }
}

/// Whether each program of an entry is this user's `scry`, or exists, or is left to the client to find.
fn can_start(launch: &Launch, relay: &Relay) -> bool {
    let is_there = |program: &String| {
        *program == relay.program
            || !Path::new(program).has_root()
            || program.contains('$')
            || Path::new(program).is_file()
    };
    launch.layers().all(|(program, _)| is_there(program))
}

fn blank(source: &Source, format: Format) -> String {
    match (format, source.location.tables[0].keys) {
        (Format::Toml, _) => "\n".into(),
        (_, [key]) => format!("{{\n  {}: {{}}\n}}\n", json::quote(key)),
        _ => "{}\n".into(),
    }
}

/// The table that takes the entry, and the keys that lead to it.
fn choose_table(source: &Source, root: &Object, project: Option<&Path>) -> (&'static Table, Vec<String>) {
    let tables = source.location.tables;
    let owned = |table: &Table, project: &str| {
        table.keys.iter().map(|key| if *key == EACH_PROJECT { project } else { key }.to_owned()).collect()
    };
    if let Some((table, project)) =
        tables.iter().find(|table| table.keys.contains(&EACH_PROJECT)).zip(project)
    {
        return (table, owned(table, &claude_code::project_key(root, &resolve(project))));
    }
    let present = tables.iter().filter(|table| json::descend(root, table.keys).is_some());
    let is_unplaced_toml = source.client.name == ANY.name && Format::of(&source.path) == Format::Toml;
    let usual = tables.iter().find(|table| table.dialect.by_variable.is_some() && is_unplaced_toml);
    let table =
        present.min_by_key(|table| std::cmp::Reverse(table.keys.len())).or(usual).unwrap_or(&tables[0]);
    (table, owned(table, ""))
}

fn entry(dialect: &Dialect, words: &[String]) -> Value {
    let mut entry = Map::new();
    if dialect.typed || dialect.type_key != "type" {
        entry.insert(dialect.type_key.into(), dialect.stdio_type.into());
    }
    if dialect.command_list {
        entry.insert("command".into(), json!(words));
    } else {
        entry.extend([("command".into(), json!(words[0])), ("args".into(), json!(words[1..]))]);
    }
    entry.into()
}

#[cfg(test)]
mod tests {
    use std::fs;

    use scry_home::DataDir;

    use super::*;
    use crate::Request;

    /// Plans are not applied here, as that would install this test's program as the user's relay.
    fn write(plan: &Plan) {
        plan.changes.iter().for_each(|change| change.file.replace(&change.text).unwrap());
    }

    fn scratch() -> (tempfile::TempDir, Machine) {
        let dir = tempfile::tempdir().unwrap();
        let mut machine = Machine::current(&DataDir::at(dir.path().join("data"))).unwrap();
        machine.home = resolve(dir.path());
        (dir, machine)
    }

    #[test]
    fn each_client_gets_its_own_shape_once_and_unwrapping_everything_takes_it_out() {
        let (_dir, machine) = scratch();
        let state = json!({ "projects": { machine.home.to_str().unwrap(): {} } }).to_string();
        for (name, text, expected) in [
            (".claude.json", &*state, r#"{"mcpServers" : {"scry-game":{"type":"stdio","#),
            (
                ".zed/settings.json",
                "// mine\n{\n  \"vim_mode\": true,\n}\n",
                "\"context_servers\" : {\n    \"scry-game\": {\n      \"command\"",
            ),
            (
                "opencode.json",
                r#"{"mcp": {"servers": {}}}"#,
                r#"{"servers": {"scry-game":{"type":"local","command":["#,
            ),
            (".codex/config.toml", "a = 1\r\n", "a = 1\r\n\r\n[mcp_servers.scry-game]\r\ncommand = "),
        ] {
            let file = machine.home.join("shop").join(name);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(&file, text).unwrap();
            let addition = Addition {
                server: "game".into(),
                file: file.clone(),
                project: Some(machine.home.clone()),
                shared: false,
            };
            write(&Plan::add(&machine, &addition).unwrap());
            let added = fs::read_to_string(&file).unwrap();
            assert!(added.contains(expected), "{added}");
            assert!(Plan::add(&machine, &addition).unwrap().changes.is_empty());

            write(&Plan::new(&machine, &Request::new(WrapAction::Wrap, file.clone())).unwrap());
            let everything = Request { everything: true, ..Request::new(WrapAction::Unwrap, file.clone()) };
            write(&Plan::new(&machine, &everything).unwrap());
            assert_eq!(fs::read_to_string(&file).unwrap(), text);
        }
    }

    #[test]
    fn an_entry_whose_program_is_gone_is_repaired_and_keeps_the_rest() {
        let (_dir, machine) = scratch();
        let relay = machine.relay().unwrap();
        let (program, data) = (json!(relay.program).to_string(), json!(relay.data_dir).to_string());
        for (name, text) in [
            (
                ".mcp.json",
                r#"{"mcpServers": {"scry-game": {"command": SCRY, "args": ["serve", "game", "--data-dir", DATA], "env": {"A": "1"}}}}"#,
            ),
            (
                ".mcp.json",
                r#"{"mcpServers": {"scry-game": {"command": SCRY, "args": ["relay", "--data-dir", DATA, "--", SCRY, "serve", "game"]}}}"#,
            ),
            (
                "opencode.json",
                r#"{"mcp": {"scry-game": {"type": "local", "command": [SCRY, "serve", "game"]}}}"#,
            ),
            (
                ".codex/config.toml",
                "a = 1\n[mcp_servers.scry-game] # mine\ncommand = SCRY\nargs = [\"serve\", \"game\"]\n",
            ),
        ] {
            let file = machine.home.join("shop").join(name);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            let dead = text
                .replace("SCRY", r#""/home/gone/.local/lib/scry/scry""#)
                .replace("DATA", r#""/home/gone/data""#);
            fs::write(&file, dead).unwrap();
            let addition =
                Addition { server: "game".into(), file: file.clone(), project: None, shared: false };
            let plan = Plan::add(&machine, &addition).unwrap();
            assert_eq!(plan.preview.servers[0].offer, Some(Step::Repair));
            write(&plan);
            assert_eq!(
                fs::read_to_string(&file).unwrap(),
                text.replace("SCRY", &program).replace("DATA", &data)
            );
            assert!(Plan::add(&machine, &addition).unwrap().changes.is_empty());
        }
    }

    #[test]
    fn a_missing_or_empty_config_is_started_and_another_server_of_that_name_is_kept() {
        let (_dir, machine) = scratch();
        let file = machine.home.join("shop/.vscode/mcp.json");
        let addition = Addition { server: "traces".into(), file: file.clone(), project: None, shared: false };
        for _ in ["missing", "empty"] {
            write(&Plan::add(&machine, &addition).unwrap());
            let saved: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
            assert_eq!(saved["servers"]["scry-traces"]["args"][1], "traces");
            fs::write(&file, "").unwrap();
        }
        fs::write(&file, r#"{"servers": {"scry-traces": {"command": "mine"}}}"#).unwrap();
        assert!(matches!(Plan::add(&machine, &addition), Err(Error::NameTaken { .. })));
    }
}
