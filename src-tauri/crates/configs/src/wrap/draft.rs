//! Going through a config's entries, and collecting what is decided for each.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    path::{Path, PathBuf},
};

use scry_home::PrivateCopy;

use super::decide::{Facts, LocalEdit, Offer};
use crate::{
    Machine, Request, ServerRow, Snippet, Step, WrapAction, WrapMode,
    claude_code::{Approvals, LocalScope},
    clients::Policy,
    discovery::Source,
    edit::{self, Edit, tables},
    entry::{Entry, Kind, Original, Relay, bridge},
    format::{Format, Notation},
};

const BRIDGE_SIGNS_IN: &str =
    "The bridge takes sign-in over from the client, so you may have to sign in again";

#[derive(Clone, Copy)]
pub struct Inputs<'a> {
    pub machine: &'a Machine,
    pub request: &'a Request,
    pub source: &'a Source,
    pub text: &'a str,
    pub mode: WrapMode,
    pub relay: &'a Relay,
    pub approvals: &'a Approvals,
    pub policy: &'a Policy,
    /// Whether git tracks the file, and the user has not chosen to edit it.
    pub is_protected: bool,
}

#[derive(Default)]
pub struct Draft {
    pub rows: Vec<ServerRow>,
    /// By its id, where a server's row is.
    row_of: HashMap<String, usize>,
    /// Each entry's new text, by where it starts. In TOML that is the whole file, so there is at most one.
    texts: BTreeMap<usize, Edit>,
    /// The keys that lead to each entry that is deleted.
    removed: BTreeSet<Vec<String>>,
    /// The names of the entries that change in the file itself.
    pub edited: Vec<String>,
    pub records: Records,
}

/// What Scry has to remember of a file once it is written.
#[derive(Default)]
pub struct Records {
    /// Whether any of its entries names Scry, in the file or privately.
    pub names_scry: bool,
    /// `None` leaves the records of its private copies as they are.
    pub copies: Option<Vec<PrivateCopy>>,
    /// The copies from other files that are replaced or removed, each by its file and its server.
    pub displaced: Vec<(PathBuf, String)>,
    /// By entry, what to keep of a remote one, or `None` when that is no longer needed.
    pub originals: Vec<(String, Option<Original>)>,
}

impl Draft {
    /// Decides on each shared entry, and on each private copy that has none.
    /// `local` is a local scope, with the `.claude.json` that it is in.
    pub fn cover(&mut self, inputs: Inputs, entries: &[Entry], local: Option<(&Path, &mut LocalScope)>) {
        let Inputs { machine, request, source, mode, relay, approvals, policy, .. } = inputs;
        let (state, mut scope) = local.map_or((Path::new(""), None), |(state, scope)| (state, Some(scope)));
        let with_origin = |scope: &LocalScope| -> Vec<(Entry, PathBuf)> {
            let origin = |local| scope.origin_of(local).unwrap_or_else(|| source.path.clone());
            scope.entries.iter().map(|local| (local.clone(), origin(local))).collect()
        };
        let mut locals = scope.as_deref().map(with_origin).unwrap_or_default();
        // The plan for its own file takes such a copy out.
        locals.retain(|(_, origin)| !request.everything || *origin == source.path);

        let lone = locals.iter().filter(|(local, origin)| {
            *origin == source.path && entries.iter().all(|shared| shared.name != local.name)
        });
        for (shared, subject) in
            entries.iter().map(|entry| (Some(entry), entry)).chain(lone.map(|(local, _)| (None, local)))
        {
            let (name, shared) = (&subject.name, shared.map(|shared| self.up_to_date(shared)));
            let own = locals.iter().find(|(local, _)| local.name == *name);
            let copied_from = own.map_or(&source.path, |(_, origin)| origin);
            let facts = Facts {
                shared: shared.as_ref(),
                local: own.map(|(local, _)| local),
                copied: machine.copied(copied_from, state, name),
                // The copy from a worktree that was deleted passes to whichever checkout is wrapped next.
                is_borrowed: *copied_from != source.path && copied_from.exists(),
                approval: approvals.of(name),
                policy,
                relay,
                file: &source.path,
            };
            if shared.is_none() && facts.private_copy().is_none() {
                continue;
            }
            let decision = match request.action {
                WrapAction::Wrap => facts.wrap(mode),
                WrapAction::Unwrap => facts.unwrap(request.everything),
            };
            let mut row = describe(machine, subject, decision.state);
            row.note = decision.note;
            let offer = choose(inputs, &mut row, subject, decision.offer);

            let mut after = shared.clone();
            if let (Some(shared), Some(offer)) = (&shared, &offer) {
                after = self.change(inputs, shared, offer);
            }
            self.records.names_scry |= after.is_some_and(|after| after.is_wrapped() || after.is_built_in());
            self.add_row(row);

            let (Some(scope), local) = (scope.as_deref_mut(), offer.and_then(|offer| offer.local)) else {
                continue;
            };
            match &local {
                Some(LocalEdit::Copy(value)) => scope.copy_in(name, value),
                Some(LocalEdit::Repoint(text) | LocalEdit::Release(text)) => scope.set(name, text),
                Some(LocalEdit::Remove) => scope.remove(name),
                None => {}
            }
            if *copied_from != source.path {
                match local {
                    Some(_) => self.records.displaced.push((copied_from.clone(), name.clone())),
                    None => continue,
                }
            }
            let origin = match local {
                Some(LocalEdit::Copy(_)) => shared.as_ref().and_then(Entry::fingerprint),
                Some(LocalEdit::Remove | LocalEdit::Release(_)) => None,
                // A copy of unknown origin is remembered too, so that it is reported as stale.
                Some(LocalEdit::Repoint(_)) | None => {
                    facts.private_copy().map(|_| facts.origin().unwrap_or_default())
                }
            };
            self.records.copies.get_or_insert_default().extend(origin.map(|fingerprint| PrivateCopy {
                file: source.path.clone(),
                server: name.clone(),
                kept_in: state.into(),
                fingerprint,
            }));
        }
    }

    /// What has been decided, as edits to the file's `text`.
    pub fn edits(&self, format: Format, text: &str) -> Vec<Edit> {
        let (edits, removed) =
            (Vec::from_iter(self.texts.values().cloned()), Vec::from_iter(self.removed.clone()));
        if format != Format::Toml {
            return [edits, tables::remove_json(text, &removed)].concat();
        }
        let after =
            removed.iter().fold(edit::apply(text, &edits), |text, path| tables::remove_toml(text, path));
        Vec::from_iter((after != text).then(|| edit::between(text, &after)))
    }

    /// A TOML entry's text has to hold the edits to the entries before it.
    fn up_to_date(&self, entry: &Entry) -> Entry {
        match (&entry.notation, self.texts.get(&0)) {
            (Notation::Toml(_), Some(edit)) => Entry { text: edit.text.clone(), ..entry.clone() },
            _ => entry.clone(),
        }
    }

    /// Takes the offer's edit to the shared entry, and returns that entry as it will be.
    fn change(&mut self, inputs: Inputs, entry: &Entry, offer: &Offer) -> Option<Entry> {
        if offer.step == Step::Delete {
            self.removed.insert([&entry.table[..], std::slice::from_ref(&entry.name)].concat());
            return None;
        }
        let Some(new) = &offer.shared else { return Some(entry.clone()) };
        self.edited.push(entry.name.clone());
        if Format::of(&inputs.source.path) == Format::FrontMatter {
            let edits = inputs.source.front_matter_edits(inputs.text, entry, new).into_iter().flatten();
            self.texts.extend(edits.map(|edit| (edit.range.start, edit)));
            return Some(new.clone());
        }
        let mut text = new.text.clone();
        match (&entry.kind, &new.kind) {
            (Kind::Remote(_), _) => {
                self.records.originals.push((entry.id.clone(), Original::new(entry, new)))
            }
            (_, Kind::Remote(_)) => {
                let original = Original::load(&inputs.machine.data, &inputs.source.path, &entry.id);
                text = original.and_then(|original| original.restore(entry)).unwrap_or(text);
                self.records.originals.push((entry.id.clone(), None));
            }
            _ => {}
        }
        self.texts.insert(entry.range.start, Edit::replace(entry.range.clone(), text));
        Some(new.clone())
    }

    /// A server seen in several scopes gets one row: the one with something to do.
    fn add_row(&mut self, row: ServerRow) {
        let at = *self.row_of.entry(row.id.clone()).or_insert(self.rows.len());
        match self.rows.get_mut(at) {
            Some(known) if known.offer.is_none() => *known = row,
            Some(_) => {}
            None => self.rows.push(row),
        }
    }
}

/// Shows the offer in `row`, and returns it if the request takes it.
fn choose(inputs: Inputs, row: &mut ServerRow, entry: &Entry, offer: Option<Offer>) -> Option<Offer> {
    let (Inputs { machine, request, source, text, relay, is_protected, .. }, mut offer) = (inputs, offer?);
    let format = Format::of(&source.path);
    let is_beyond_edits = format == Format::FrontMatter
        && offer.shared.as_ref().and_then(|new| source.front_matter_edits(text, entry, new)).is_none();
    if is_beyond_edits || source.read_only_reason().is_some() {
        row.snippet = Snippet::between(entry, &offer.shared?, format, machine.redactor());
        return None;
    }
    // An entry that names this user's relay is their own edit, and taking it back needs no second choice.
    let is_own = request.action == WrapAction::Unwrap
        && entry.launch().is_some_and(|launch| launch.command == relay.program);
    if is_protected && !is_own && (offer.shared.is_some() || offer.step == Step::Delete) {
        row.needs_shared = true;
        offer = Offer { step: Step::Unwrap, shared: None, ..offer };
        offer.local.as_ref().filter(|_| request.action == WrapAction::Unwrap)?;
    }
    row.risky = offer.is_risky;
    let starts_bridging = offer.step == Step::Wrap && matches!(entry.kind, Kind::Remote(_));
    row.offer = Some(offer.step);
    row.picked = (request.remote || !starts_bridging)
        && match &request.servers {
            Some(names) => names.contains(&row.name) || names.contains(&row.id),
            None => !offer.only_by_name,
        };
    if row.picked && starts_bridging {
        row.note =
            Some(row.note.take().map_or(BRIDGE_SIGNS_IN.into(), |note| format!("{note}. {BRIDGE_SIGNS_IN}")));
    }
    row.picked.then_some(offer)
}

fn describe(machine: &Machine, entry: &Entry, state: crate::ServerState) -> ServerRow {
    let launch = match (&entry.kind, bridge::server(entry)) {
        (_, Some(server)) => machine.mask_url(&server.url),
        (Kind::Remote(remote), _) => machine.mask_url(&remote.server.url),
        (Kind::Stdio(launch), _) => machine.mask_command(&launch.server_words()).join(" "),
        (Kind::Invalid(_), _) => String::new(),
    };
    ServerRow {
        name: entry.name.clone(),
        launch,
        state,
        id: entry.id.clone(),
        project: entry.project.clone(),
        remote: entry.is_remote(),
        disabled: entry.disabled,
        built_in: entry.is_built_in(),
        ..ServerRow::default()
    }
}
