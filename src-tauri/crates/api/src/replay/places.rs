//! Where the folders of a recording are now: the two commands' paths, their working folders and their roots.
//!
//! A capture only says which of its paths to replace. What takes their place is always the user's own.

use std::path::{Component, Path, PathBuf};

use scry_db::capture::CapturedConnection;
use scry_host::Launch;
use scry_wire::json::{Json, Object};
use url::Url;

use super::runner::Script;

const SCRIPTS: [&str; 9] = ["js", "mjs", "cjs", "ts", "py", "rb", "jar", "dll", "sh"];

/// Each recorded path with its new place. The first for a path holds.
pub(super) fn moves(
    connection: &CapturedConnection,
    script: &Script,
    launch: &Launch,
    roots: &[String],
) -> Vec<(String, String)> {
    let given = roots.iter().map(|root| folder_of(root).unwrap_or_else(|| resolved(&launch.cwd, root)));
    let mut moves: Vec<_> = roots_of(script.roots.as_deref()).into_iter().zip(given.map(real)).collect();

    let cwd = PathBuf::from(connection.cwd.as_deref().unwrap_or_default());
    let olds = values(&connection.command).map(|word| (is_absolute(word), resolved(&cwd, word)));
    let olds: Vec<_> = olds.filter(|(is_absolute, path)| *is_absolute || mentions(script, path)).collect();
    let command = launch.command();
    let news = values(&command).map(|word| (is_absolute(word), resolved(&launch.cwd, word)));
    let news: Vec<_> = news.filter(|(is_absolute, path)| *is_absolute || path.exists()).collect();
    // What comes first is how the server is run, which may be by `npx` here and by `node` there.
    let pairs = olds.into_iter().rev().zip(news.into_iter().rev());
    moves.extend(pairs.map(|((_, old), (_, new))| if old == new { (old, new) } else { (old, real(new)) }));

    if !mentions(script, &launch.cwd) {
        let folders = connection.cwd.iter().chain(&connection.project).map(PathBuf::from);
        moves.extend(folders.map(|folder| (folder, launch.cwd.clone())));
    }
    moves.retain(|(old, _)| old.parent().is_some() && mentions(script, old));
    moves.into_iter().map(|(old, new)| (old.display().to_string(), new.display().to_string())).collect()
}

/// The first of these roots that lies in none of the folders that the user has named. A server may open it to
/// every call, so a capture must not choose it.
pub(super) fn foreign_root(
    roots: &str,
    launch: &Launch,
    named: impl Iterator<Item = String>,
) -> Option<PathBuf> {
    let command = launch.command();
    let words = values(&command).map(String::from).chain(named).chain([".".to_owned()]);
    let folders: Vec<_> =
        words.map(|it| real(folder_of(&it).unwrap_or_else(|| resolved(&launch.cwd, &it)))).collect();
    let roots = roots_of(Some(roots)).into_iter().map(|root| real(launch.cwd.join(root)));
    roots.into_iter().find(|root| !folders.iter().any(|folder| root.starts_with(folder)))
}

/// Servers take a root that is no URI for a path.
fn roots_of(result: Option<&str>) -> Vec<PathBuf> {
    let roots =
        result.and_then(Object::parse).and_then(|it| it.get("roots")).map(Json::objects).unwrap_or_default();
    let uris = roots.into_iter().filter_map(|root| root.string("uri"));
    let local = uris.filter(|uri| !uri.contains("://") || uri.to_lowercase().starts_with("file:"));
    local.map(|uri| folder_of(&uri).unwrap_or_else(|| resolved(Path::new("/"), &uri))).collect()
}

fn folder_of(uri: &str) -> Option<PathBuf> {
    Some(resolved(Path::new(""), Url::parse(uri).ok()?.to_file_path().ok()?.to_str()?))
}

/// A command's arguments and its flags' values, but for scripts.
fn values(command: &[String]) -> impl Iterator<Item = &str> {
    let words = command.iter().skip(1).filter_map(|word| match word.starts_with('-') {
        true => word.split_once('=').map(|(_, value)| value),
        false => Some(word.as_str()),
    });
    words.filter(|word| {
        !word.is_empty() && !word.rsplit_once('.').is_some_and(|(_, end)| SCRIPTS.contains(&end))
    })
}

/// On either kind of system.
fn is_absolute(word: &str) -> bool {
    word.starts_with('/') || word.get(1..3) == Some(":\\")
}

/// Without looking at the disk, since the path may be another machine's.
fn resolved(base: &Path, word: &str) -> PathBuf {
    let mut path = PathBuf::new();
    for part in if is_absolute(word) { word.into() } else { base.join(word) }.components() {
        match part {
            Component::ParentDir => _ = path.pop(),
            part => path.push(part),
        }
    }
    path
}

fn real(path: PathBuf) -> PathBuf {
    dunce::canonicalize(&path).unwrap_or(path)
}

fn mentions(script: &Script, path: &Path) -> bool {
    let quoted = serde_json::Value::from(path.display().to_string()).to_string();
    let spellings = [quoted.trim_matches('"').to_owned(), quoted.trim_matches('"').replace(' ', "%20")];
    let calls = script.cases.iter().map(|case| &case.recorded);
    let texts = calls.flat_map(|call| [&call.frame, &call.outcome.result, &call.outcome.error]);
    let mut texts =
        texts.chain([&script.roots]).flatten().chain(script.definitions.iter().map(|it| &it.tools));
    let goes_on = |rest: &str| rest.starts_with(|c: char| c.is_alphanumeric() || "-_".contains(c));
    texts.any(|text| {
        spellings.iter().any(|it| text.match_indices(it).any(|(at, _)| !goes_on(&text[at + it.len()..])))
    })
}
