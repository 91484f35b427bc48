//! What a private copy does when Claude Code starts it.
//!
//! One local scope serves every branch, worktree and subfolder of a repository, and it hides the shared
//! entry even after a teammate has changed that. So the copy looks at the shared entry each time.

use std::path::{Path, PathBuf};

use scry_home::{DataDir, files};

use super::{Approval, StateFile, scope_folder};
use crate::{
    Error, Machine, Plan, Request, WrapAction, WrapMode,
    clients::{PROJECT_FILE, Policy},
    discovery::{Source, definition::variables},
    entry::Entry,
    system::shell_word,
};

/// It may hold secrets, so it can be neither printed nor serialised.
pub enum CopyStart {
    /// Start the copy's own server.
    AsCopied { notice: Option<String> },
    /// Start what Claude Code would start without the copy. Variables are left to the caller to expand.
    Instead {
        command: Vec<String>,
        env: Vec<(String, String)>,
        /// The variables that only the copy sets.
        unset: Vec<String>,
        notice: String,
    },
    /// Claude Code would start nothing here, and nothing is wrong.
    Nothing { notice: String },
    /// Start nothing, and have the client show why.
    Refused { reason: String },
}

/// For the copy of `name` from the file `origin`, started in `folder`. It removes a copy whose shared entry is gone.
pub fn start_copy(data: &DataDir, name: &str, origin: &Path, folder: &Path) -> CopyStart {
    // A file in mid-edit must not stop a server.
    decide(data, name, origin, folder).unwrap_or_else(|error| CopyStart::AsCopied {
        notice: Some(format!("cannot compare this private copy with its shared entry: {error}")),
    })
}

fn decide(data: &DataDir, name: &str, origin: &Path, folder: &Path) -> Result<CopyStart, Error> {
    let machine = Machine::current(data)?;
    let as_copied = CopyStart::AsCopied { notice: None };
    let Some((state, copy)) = find_copy(&machine, name, origin, folder)? else { return Ok(as_copied) };
    let origin_folder = origin.parent().unwrap_or(origin);
    // Somebody may try the entry by hand, from anywhere.
    let is_inside = !origin_folder.is_dir() || scope_folder(folder) == scope_folder(origin_folder);
    let folder = if is_inside { folder } else { origin_folder };
    let copied = machine.copied(origin, &state.file.path, name);
    let is_edited = copied != copy.fingerprint().as_deref();
    let word = shell_word(name);

    let mut shared = None;
    for file in folder.ancestors().map(|above| above.join(PROJECT_FILE)) {
        if let Some(entry) = entry_in(&machine, &file, name)? {
            shared = Some((file, entry));
            break;
        }
    }
    let Some((file, shared)) = shared else {
        let is_gone = entry_in(&machine, origin, name)?.is_none();
        let what = match is_gone {
            true => format!(
                "`{name}` is gone from {}, so {}",
                origin.display(),
                remove(data, name, origin, is_edited)
            ),
            false => {
                format!("`{name}` belongs to {}, so it is not started in this folder", origin.display())
            }
        };
        return Ok(match entry_in(&machine, &state.file.path, name)? {
            Some(own) => instead(&machine, &state.file.path, &own, &copy, what)?,
            None if is_gone => CopyStart::Refused { reason: what },
            None => CopyStart::Nothing { notice: what },
        });
    };

    let approvals = state.approvals.with_settings(&machine.claude_settings(&state.file.path), folder);
    if approvals.of(name) == Approval::Refused {
        return Ok(CopyStart::Nothing { notice: format!("`{name}` is turned off in Claude Code") });
    }
    if let Some(reason) = denial(&machine, &file, &copy.unwrapped()) {
        let way_out = format!("Take the private copy out with: scry unwrap --server {word}");
        return Ok(CopyStart::Refused { reason: format!("`{name}` was not started. {reason}. {way_out}") });
    }
    let now = shared.fingerprint();
    if now.is_some() && (now == copy.fingerprint() || now.as_deref() == copied) {
        return Ok(as_copied);
    }
    let changed = format!("`{name}` has changed in {} since your private copy was made", file.display());
    let review = format!(
        "Review it with: scry wrap {} --server {word} --dry-run",
        shell_word(&file.to_string_lossy())
    );
    if is_edited {
        return Ok(CopyStart::AsCopied { notice: Some(format!("{changed}. {review}")) });
    }
    if !approvals.starts_unasked(name) {
        return Ok(CopyStart::Refused {
            reason: format!("{changed}, and you have not approved it. {review}"),
        });
    }
    instead(&machine, &file, &shared, &copy, format!("{changed}, and starts as it is there. {review}"))
}

/// Whether the shared entry in `origin` is gone, or has changed while `copy` has not.
pub fn is_outdated(machine: &Machine, copy: &Entry, origin: &Path, state: &Path) -> bool {
    entry_in(machine, origin, &copy.name).is_ok_and(|shared| {
        let own = copy.fingerprint();
        let is_edited = machine.copied(origin, state, &copy.name) != own.as_deref();
        shared.is_none_or(|shared| !is_edited && shared.fingerprint() != own)
    })
}

fn find_copy(
    machine: &Machine,
    name: &str,
    origin: &Path,
    folder: &Path,
) -> Result<Option<(StateFile, Entry)>, Error> {
    // A worktree that was deleted no longer tells which repository it was of.
    let near: PathBuf =
        if origin.parent().is_some_and(Path::is_dir) { origin.into() } else { folder.join(PROJECT_FILE) };
    for path in machine.claude_states(origin) {
        let state = StateFile::read(&path, &near)?;
        let copy = state.scopes[0].copies_of(origin).find(|entry| entry.name == name).cloned();
        if let Some(copy) = copy {
            return Ok(Some((state, copy)));
        }
    }
    Ok(None)
}

/// The entry that Claude Code reads at the top of `file`.
fn entry_in(machine: &Machine, file: &Path, name: &str) -> Result<Option<Entry>, Error> {
    let entries = Source::of(machine, file).entries_if_any()?;
    Ok(entries.into_iter().find(|entry| entry.name == name && entry.table == ["mcpServers"]))
}

/// A deny rule may be newer than the copy, and Claude Code sees only the relay's command.
fn denial(machine: &Machine, file: &Path, plain: &Entry) -> Option<String> {
    Policy::read(machine, &Source::of(machine, file), &[], WrapMode::Private).denial(plain)
}

fn instead(
    machine: &Machine,
    file: &Path,
    entry: &Entry,
    copy: &Entry,
    notice: String,
) -> Result<CopyStart, Error> {
    let plain = entry.unwrapped();
    // Nobody has chosen the bridge for a server that has turned remote, or accepted a new risk.
    let is_alike = (!plain.is_remote() || copy.is_remote())
        && (plain.caution().is_none() || plain.caution() == copy.unwrapped().caution());
    let wrapped =
        entry.wrapped(&machine.relay()?).filter(|_| is_alike && denial(machine, file, &plain).is_none());
    let Some((launch, mut env)) =
        wrapped.as_ref().and_then(|wrapped| Some((wrapped.launch()?, variables(wrapped))))
    else {
        let (name, file, word) = (&entry.name, file.display(), shell_word(&entry.name));
        let reason = format!(
            "Your private copy hides `{name}` in {file}, and cannot stand in for it. Take the copy out with: scry unwrap --server {word}"
        );
        return Ok(CopyStart::Refused { reason });
    };
    // Claude Code has set these already. Expanded again, a value that names its own variable would grow.
    let (same, own): (Vec<_>, Vec<_>) = variables(copy).into_iter().partition(|it| env.contains(it));
    env.retain(|it| !same.contains(it));
    // A value with a variable in it may only repeat what the server would inherit anyway.
    let own = own.into_iter().filter(|(name, value)| !value.contains(&format!("${{{name}")));
    let unset = own.map(|(name, _)| name).filter(|name| !matches!(name.as_str(), "PATH" | "HOME")).collect();
    Ok(CopyStart::Instead { command: launch.words(), env, unset, notice })
}

/// Says what became of the copy.
fn remove(data: &DataDir, name: &str, origin: &Path, is_edited: bool) -> String {
    let request =
        Request { servers: Some(vec![name.into()]), ..Request::new(WrapAction::Unwrap, origin.into()) };
    // Claude Code starts all its servers at once, and one copy's removal would outdate the plan for another's.
    let _turn = files::lock(&data.lock_file("private-copies"));
    let unwrap = || Plan::new(&Machine::current(data)?, &request)?.apply(data);
    if !is_edited
        && unwrap().inspect_err(|error| tracing::warn!("cannot remove a private copy: {error}")).is_ok()
    {
        return "your private copy was removed".into();
    }
    let command =
        format!("scry wrap {} --server {}", shell_word(&origin.to_string_lossy()), shell_word(name));
    format!("your private copy was not started. Remove it with: {command}")
}
