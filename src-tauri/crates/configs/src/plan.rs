//! Working out every edit for one config, without writing.

use std::path::{Path, PathBuf};

use scry_home::PrivateCopy;

use crate::{
    Diff, Error, Machine, Preview, Request, ServerRow, WrapAction, WrapMode,
    claude_code::{Approvals, LocalScope},
    clients::Client,
    config_path,
    decide::{Facts, LocalEdit},
    digest::Digest,
    edit::{self, Edit},
    encoding::readable,
    entry::{Entry, Kind},
    file::ConfigFile,
    git, json,
    launch::Relay,
    mask, project_of,
};

pub struct Plan {
    pub preview: Preview,
    pub(crate) action: WrapAction,
    pub(crate) file: PathBuf,
    pub(crate) changes: Vec<Change>,
    /// Whether any of the file's servers is wrapped afterwards, in the file or privately.
    pub(crate) leaves_wrapped: bool,
    pub(crate) private_copies: Vec<PrivateCopy>,
}

pub(crate) struct Change {
    pub file: ConfigFile,
    pub text: String,
}

impl Plan {
    pub fn new(machine: &Machine, request: &Request) -> Result<Self, Error> {
        let path = config_path(&request.file);
        let client = Client::of(&path);
        let project = project_of(&path);
        let Scopes { found: mut scopes, unreadable, visited } =
            Scopes::read(machine, &path, project, request.action);
        let was_private = machine.private_copies(&path).next().is_some();
        let has_copies = was_private || scopes.iter().flat_map(|scope| &scope.entries).any(Entry::is_wrapped);
        let (file, entries) = match read_entries(&path, client) {
            // Private copies outlive the file that they came from.
            Err(Error::NotFound { .. } | Error::NoServers { .. }) if has_copies => (None, Vec::new()),
            read => read.map(|(file, entries)| (Some(file), entries))?,
        };
        let tracked = git::tracks(&path);

        let mode = request.mode.unwrap_or(match (tracked || was_private) && !scopes.is_empty() {
            true => WrapMode::Private,
            false => WrapMode::Shared,
        });

        // Going on without the local scope would leave copies behind, or edit a shared file unasked.
        let needs_scope = match (request.action, request.mode) {
            (WrapAction::Wrap, None) => tracked || was_private,
            (WrapAction::Wrap, Some(mode)) => mode == WrapMode::Private,
            (WrapAction::Unwrap, _) => was_private,
        };
        match (unreadable, request.action) {
            (Some(error), WrapAction::Wrap) if needs_scope => return Err(Error::LocalScope(error.into())),
            (Some(error), WrapAction::Unwrap) if needs_scope => return Err(error),
            _ => {}
        }
        let approvals = match (request.action, mode, project, scopes.first()) {
            (WrapAction::Unwrap, ..) | (_, WrapMode::Shared, ..) => Approvals::default(),
            (_, _, None, _) => return Err(Error::PrivateNeedsProject { path }),
            (_, _, Some(project), None) => {
                return Err(Error::UnknownProject { project: project.into(), state: machine.claude_state() });
            }
            (_, _, Some(project), Some(scope)) => {
                scope.approvals.clone().with_settings(&machine.claude_settings(&scope.file.path), project)
            }
        };

        let relay = machine.relay()?;
        let mut draft = Draft {
            inputs: Inputs { machine, request, path: &path, mode, relay: &relay, approvals },
            rows: Vec::new(),
            edits: Vec::new(),
            leaves_wrapped: false,
            // Copies in a `.claude.json` that this plan does not look into are still there.
            copies: machine
                .private_copies(&path)
                .filter(|copy| copy.kept_in.exists() && !visited.contains(&copy.kept_in))
                .cloned()
                .collect(),
        };
        if scopes.is_empty() {
            draft.cover(&entries, None);
        }
        for scope in &mut scopes {
            draft.cover(&entries, Some(scope));
        }
        let Draft { rows, edits, leaves_wrapped, copies, .. } = draft;

        let mut digest = Digest::default();
        digest.add(path.as_os_str().as_encoded_bytes());
        let can_be_private = !scopes.is_empty();
        let mut planned = Vec::new();
        if let Some(file) = file.filter(|_| !edits.is_empty()) {
            digest.add(&file.bytes);
            digest.add(edit::apply(&file.text, &edits));
            planned.push((file, edits));
        }
        for (edits, scope) in scopes.into_iter().map(|scope| (scope.edits(), scope)) {
            if !edits.is_empty() {
                scope.before_and_after().iter().for_each(|servers| digest.add(servers));
                planned.push((scope.file, edits));
            }
        }
        let (mut changes, mut diffs) = (Vec::new(), Vec::new());
        for (file, edits) in planned {
            let text = edit::apply(&file.text, &edits);
            // Parsing the result for the diff also proves that the edits left it valid.
            diffs.push(Diff::new(&file, &text, &edits, &machine.redactor)?);
            changes.push(Change { file, text });
        }

        let preview = Preview {
            file: path.display().to_string(),
            client: client.name.map(String::from),
            tracked,
            mode,
            can_be_private,
            servers: rows,
            diffs,
            restart: client.restart.into(),
            fingerprint: digest.finish(),
        };
        let leaves_wrapped = leaves_wrapped || !copies.is_empty();
        Ok(Self {
            preview,
            action: request.action,
            file: path,
            changes,
            leaves_wrapped,
            private_copies: copies,
        })
    }
}

pub(crate) fn read_entries(path: &Path, client: &Client) -> Result<(ConfigFile, Vec<Entry>), Error> {
    let file = ConfigFile::read(path)?;
    let root = file.parse()?;
    let servers = json::get(&root, client.servers_key).and_then(json::Value::as_object);
    let servers = servers.ok_or_else(|| Error::NoServers { path: path.into(), key: client.servers_key })?;
    let entries = Entry::all(&file.text, servers);
    Ok((file, entries))
}

/// The project's local scopes. There are several only when `CLAUDE_CONFIG_DIR` has changed.
#[derive(Default)]
struct Scopes {
    found: Vec<LocalScope>,
    unreadable: Option<Error>,
    /// Each `.claude.json` that was read, whether it knows the project or not.
    visited: Vec<PathBuf>,
}

impl Scopes {
    fn read(machine: &Machine, file: &Path, project: Option<&Path>, action: WrapAction) -> Self {
        let mut scopes = Self::default();
        let Some(project) = project else { return scopes };
        let wanted = if action == WrapAction::Wrap { 1 } else { usize::MAX };
        for state in machine.claude_states(file).iter().take(wanted) {
            match LocalScope::read(state, project) {
                Ok(scope) => {
                    scopes.found.extend(scope);
                    scopes.visited.push(state.clone());
                }
                Err(error) => scopes.unreadable = Some(error),
            }
        }
        scopes
    }
}

struct Inputs<'a> {
    machine: &'a Machine,
    request: &'a Request,
    path: &'a Path,
    mode: WrapMode,
    relay: &'a Relay,
    approvals: Approvals,
}

struct Draft<'a> {
    inputs: Inputs<'a>,
    rows: Vec<ServerRow>,
    edits: Vec<Edit>,
    leaves_wrapped: bool,
    copies: Vec<PrivateCopy>,
}

impl Draft<'_> {
    /// Decides on each shared entry, and on each private copy that has none.
    fn cover(&mut self, entries: &[Entry], mut scope: Option<&mut LocalScope>) {
        let Inputs { machine, request, path, mode, relay, .. } = self.inputs;
        let state = scope.as_ref().map(|scope| scope.file.path.clone()).unwrap_or_default();
        let locals = scope.as_ref().map(|scope| scope.entries.clone()).unwrap_or_default();

        let lone = locals.iter().filter(|local| entries.iter().all(|shared| shared.name != local.name));
        for (shared, subject) in
            entries.iter().map(|entry| (Some(entry), entry)).chain(lone.map(|l| (None, l)))
        {
            let name = &subject.name;
            let record =
                machine.private_copies(path).find(|copy| copy.kept_in == state && copy.server == *name);
            let facts = Facts {
                shared,
                local: locals.iter().find(|local| local.name == *name),
                copied: record.map(|record| record.fingerprint.as_str()),
                approval: self.inputs.approvals.of(name),
                relay,
            };
            if shared.is_none() && facts.private_copy().is_none() {
                continue;
            }
            let verdict = match request.action {
                WrapAction::Wrap => facts.wrap(mode),
                WrapAction::Unwrap => facts.unwrap(),
            };
            let step = verdict.offer.as_ref().map(|offer| offer.step);
            let offer = verdict.offer.filter(|offer| match &request.servers {
                Some(names) => names.contains(&readable(name)),
                None => !offer.only_by_name,
            });
            self.add_row(ServerRow {
                name: readable(name),
                launch: self.launch(subject),
                state: verdict.state,
                note: verdict.note,
                offer: step,
                picked: offer.is_some(),
            });

            let (new_shared, local) = offer.map_or((None, None), |offer| (offer.shared, offer.local));
            self.leaves_wrapped |= match new_shared {
                Some(_) => request.action == WrapAction::Wrap,
                None => shared.is_some_and(Entry::is_wrapped),
            };
            if let (Some(shared), Some(text)) = (shared, new_shared)
                && self.edits.iter().all(|edit| edit.range != shared.range)
            {
                self.edits.push(Edit::replace(shared.range.clone(), text));
            }
            let Some(scope) = scope.as_deref_mut() else { continue };
            match &local {
                Some(LocalEdit::Copy(text)) => scope.copy_in(name, text),
                Some(LocalEdit::Repoint(text) | LocalEdit::Release(text)) => scope.set(name, text),
                Some(LocalEdit::Remove) => scope.remove(name),
                None => {}
            }
            let origin = match local {
                Some(LocalEdit::Copy(_)) => shared.and_then(Entry::fingerprint),
                Some(LocalEdit::Remove | LocalEdit::Release(_)) => None,
                // A copy of unknown origin is remembered too, so that it is reported as stale.
                Some(LocalEdit::Repoint(_)) | None => {
                    facts.private_copy().map(|_| facts.origin().unwrap_or_default())
                }
            };
            self.copies.extend(origin.map(|fingerprint| PrivateCopy {
                file: path.into(),
                server: name.clone(),
                kept_in: state.clone(),
                fingerprint,
            }));
        }
    }

    /// A server seen in several scopes gets one row: the one with something to do.
    fn add_row(&mut self, row: ServerRow) {
        match self.rows.iter_mut().find(|known| known.name == row.name) {
            Some(known) if known.offer.is_none() => *known = row,
            Some(_) => {}
            None => self.rows.push(row),
        }
    }

    fn launch(&self, entry: &Entry) -> String {
        let redactor = &self.inputs.machine.redactor;
        readable(&match &entry.kind {
            Kind::Stdio(launch) => mask::words(redactor, &launch.server_words()).join(" "),
            Kind::Remote { url } => redactor.url(url),
            Kind::Invalid(_) => String::new(),
        })
    }
}
