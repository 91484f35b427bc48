//! Working out every edit for one config, without writing.

use std::path::Path;

use scry_home::{Digest, PrivateCopy, TextFile};

use super::draft::{Draft, Inputs, Records};
use crate::{
    Error, Machine, Preview, Request, WrapAction, WrapMode,
    claude_code::{Approvals, LocalScope, StateFile},
    clients::{Policy, qwen},
    config_path,
    discovery::Source,
    display::diff,
    edit::{self, Edit},
    entry::Entry,
    format::Format,
    project_of,
    system::{git, is_folder, resolve},
};

pub struct Plan {
    pub preview: Preview,
    pub(crate) action: WrapAction,
    pub(crate) source: Source,
    pub(crate) changes: Vec<Change>,
    pub(crate) records: Records,
    /// Whether it may not be applied, because git tracks the file and the user has not chosen to edit it.
    pub(crate) needs_shared: bool,
}

pub(crate) struct Change {
    pub file: TextFile,
    pub text: String,
}

impl Plan {
    pub fn new(machine: &Machine, request: &Request) -> Result<Self, Error> {
        let path = config_path(&request.file);
        let source = Source::of(machine, &path);
        let mut plan = Self::empty(&source, request.action);
        let project = project_of(&path).filter(|_| source.read_only_reason().is_none());
        let StateFiles { found: mut states, mut unreadable } = match project {
            Some(_) => StateFiles::read(machine, &path, request.action),
            None => StateFiles::default(),
        };
        let was_private = !machine.private_copies(&path).is_empty();
        let is_from_here = |scope: &LocalScope| scope.copies_of(&path).next().is_some();
        let has_copies = was_private || states.iter().flat_map(|state| &state.scopes).any(is_from_here);
        let (file, mut entries) = match source.read() {
            // Private copies outlive the file that they came from.
            Err(Error::NotFound { .. } | Error::NoServers { .. }) if has_copies => (None, Vec::new()),
            read => read.map(|(file, entries)| (Some(file), entries))?,
        };
        // Private copies belong to the plan for the file that they came from.
        entries.retain(|entry| machine.copied_from(entry).is_none());
        let (entries, others): (Vec<_>, Vec<_>) =
            entries.into_iter().partition(|entry| covers(request, &source, entry));
        let is_wrap = request.action == WrapAction::Wrap;
        let is_protected = plan.preview.tracked && request.mode != Some(WrapMode::Shared);
        let usual = if is_protected || was_private { WrapMode::Private } else { WrapMode::Shared };
        let shown_mode = request.mode.filter(|_| source.read_only_reason().is_none()).unwrap_or(usual);
        if is_wrap
            && project.is_none()
            && request.mode == Some(WrapMode::Private)
            && source.read_only_reason().is_none()
        {
            return Err(Error::PrivateNeedsProject { path });
        }
        // Only a `.mcp.json` has another place for its servers.
        let mode = if project.is_some() { shown_mode } else { WrapMode::Shared };

        // A `.claude.json` can be a link into a repository of dotfiles.
        if let Some(state) = states.first().filter(|state| is_wrap && git::tracks(&state.file.path)) {
            unreadable = Some(Error::Tracked { path: state.file.path.clone() });
        }
        plan.preview.can_be_private = project.is_some() && unreadable.is_none();
        match unreadable {
            Some(error) if is_wrap && mode == WrapMode::Private => {
                return Err(Error::LocalScope(error.into()));
            }
            // Going on without the local scope would leave copies behind.
            Some(error) if !is_wrap && was_private => return Err(error),
            _ => {}
        }
        let approvals = match project.zip(states.first()) {
            Some((project, state)) if is_wrap && mode == WrapMode::Private => {
                state.approvals.clone().with_settings(&machine.claude_settings(&state.file.path), project)
            }
            _ => Approvals::default(),
        };
        let policy = if is_wrap { Policy::read(machine, &source, &entries, mode) } else { Policy::default() };

        let relay = machine.relay()?;
        let inputs = Inputs {
            machine,
            request,
            source: &source,
            text: file.as_ref().map_or("", |file| &file.text),
            mode,
            relay: &relay,
            approvals: &approvals,
            policy: &policy,
            is_protected,
        };
        let mut draft = Draft::default();
        // Copies in a `.claude.json` that this plan does not look into are still there.
        let unseen = |copy: &&PrivateCopy| {
            copy.kept_in.exists() && states.iter().all(|state| state.file.path != copy.kept_in)
        };
        draft.records.copies = Some(machine.private_copies(&path).iter().filter(unseen).cloned().collect());
        if states.is_empty() {
            draft.cover(inputs, &entries, None);
        }
        for StateFile { file, scopes, .. } in &mut states {
            for scope in scopes.iter_mut().take(if is_wrap { 1 } else { usize::MAX }) {
                draft.cover(inputs, &entries, Some((&file.path, scope)));
            }
        }

        if let Some(file) = file {
            let edits = draft.edits(Format::of(&path), &file.text);
            plan.push_change(machine, file, &edits, source.location.holds_state())?;
        }
        for state in states {
            let (edits, meaning) = (state.edits()?, state.meaning());
            plan.push_meaning(machine, state.file, &edits, &meaning)?;
        }
        if let Some(restart) = qwen::restart(machine, &source, &draft.edited) {
            plan.preview.restart = restart;
        }
        let elsewhere = others.iter().any(|entry| entry.is_wrapped() || entry.is_built_in());
        let has_copies = draft.records.copies.as_ref().is_some_and(|copies| !copies.is_empty());
        plan.records =
            Records { names_scry: draft.records.names_scry || elsewhere || has_copies, ..draft.records };
        (plan.preview.mode, plan.preview.servers) = (shown_mode, draft.rows);
        plan.preview.scope = request.scope.unwrap_or(source.location.scope);
        tracing::debug!(file = %path.display(), action = ?request.action, ?mode, writes = plan.changes.len(), "planned");
        Ok(plan)
    }

    /// Whether a file that nobody named is worth a mention.
    pub fn is_of_interest(&self, machine: &Machine) -> bool {
        let rows = &self.preview.servers;
        let is_known = machine.settings.wrapped_files.contains(&self.source.path)
            || (project_of(&self.source.path).is_some() && self.source.read_only_reason().is_none());
        is_known
            || rows.iter().any(|row| {
                self.action == WrapAction::Wrap
                    || row.offer.is_some()
                    || row.snippet.is_some()
                    || row.needs_shared
            })
    }

    /// The bytes that [`Self::apply`] would write to each file that changes. Secrets are not masked.
    pub fn new_contents(&self) -> Vec<Vec<u8>> {
        self.changes.iter().map(|change| change.file.encode(&change.text)).collect()
    }

    /// A plan that changes nothing.
    pub(crate) fn empty(source: &Source, action: WrapAction) -> Self {
        let preview = Preview {
            file: source.path.display().to_string(),
            client: source.client.name.map(String::from),
            scope: source.location.scope,
            locked: source.read_only_reason().map(String::from),
            tracked: source.read_only_reason().is_none() && git::tracks(&source.path),
            mode: WrapMode::Shared,
            can_be_private: false,
            servers: Vec::new(),
            diffs: Vec::new(),
            restart: source.client.restart.into(),
            fingerprint: Digest::of(source.path.as_os_str().as_encoded_bytes()),
        };
        Self {
            preview,
            action,
            source: source.clone(),
            changes: Vec::new(),
            records: Records::default(),
            needs_shared: false,
        }
    }

    /// In a file that `holds_state`, what the client saves around the edits does not change the plan.
    pub(crate) fn push_change(
        &mut self,
        machine: &Machine,
        file: TextFile,
        edits: &[Edit],
        holds_state: bool,
    ) -> Result<(), Error> {
        let whole = if holds_state { String::new() } else { Digest::of(&file.bytes) };
        let parts =
            edits.iter().flat_map(|edit| [file.text[edit.range.clone()].to_owned(), edit.text.clone()]);
        let meaning = Vec::from_iter(parts.chain([whole]));
        self.push_meaning(machine, file, edits, &meaning)
    }

    /// Two plans whose edits have the same `meaning` count as the same.
    fn push_meaning(
        &mut self,
        machine: &Machine,
        file: TextFile,
        edits: &[Edit],
        meaning: &[String],
    ) -> Result<(), Error> {
        if edits.is_empty() {
            return Ok(());
        }
        let mut digest = Digest::default();
        digest.add(&self.preview.fingerprint);
        meaning.iter().for_each(|part| digest.add(part));
        self.preview.fingerprint = digest.finish();
        let text = edit::apply(&file.text, edits);
        // Parsing the result for the diff also proves that the edits left it valid.
        self.preview.diffs.push(diff::of_edits(&file, &text, edits, machine.redactor())?);
        self.changes.push(Change { file, text });
        Ok(())
    }
}

fn covers(request: &Request, source: &Source, entry: &Entry) -> bool {
    let projects = entry.project.as_ref().zip(request.project.as_ref());
    request.scope.is_none_or(|scope| scope == source.scope_of(entry))
        && projects.is_none_or(|(own, wanted)| is_folder(own.as_ref(), &resolve(wanted)))
}

/// Each `.claude.json` that concerns a file. There are several only when `CLAUDE_CONFIG_DIR` has changed.
#[derive(Default)]
struct StateFiles {
    found: Vec<StateFile>,
    unreadable: Option<Error>,
}

impl StateFiles {
    fn read(machine: &Machine, file: &Path, action: WrapAction) -> Self {
        let mut states = Self::default();
        let wanted = if action == WrapAction::Wrap { 1 } else { usize::MAX };
        for path in machine.claude_states(file).iter().take(wanted) {
            match StateFile::read(path, file) {
                Ok(state) => states.found.push(state),
                Err(error) => states.unreadable = Some(error),
            }
        }
        states
    }
}
