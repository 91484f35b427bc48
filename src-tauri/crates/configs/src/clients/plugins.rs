//! What the files around a plugin or an extension say about its servers.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Os, locate::searched_os};
use crate::{ConfigScope, discovery::Source, format};

/// The folder of the plugin that `source` belongs to.
pub fn root(source: &Source) -> Option<&Path> {
    let root = source.path.ancestors().skip(1).find(|folder| !folder.ends_with(".claude-plugin"));
    root.filter(|_| source.location.scope == ConfigScope::Plugin)
}

/// Whether it is a version that Claude Code has replaced or uninstalled, and keeps for a while.
pub fn is_left_over(source: &Source) -> bool {
    let Some((plugins, own)) = root(source).and_then(in_cache) else { return false };
    // A home folder may be mounted at another path than the one that was saved.
    let is_this = |install: &Value| {
        install["installPath"]
            .as_str()
            .and_then(|path| in_cache(path.as_ref()))
            .is_some_and(|(_, it)| it == own)
    };
    let registry = read(&plugins.join("installed_plugins.json"));
    match registry["plugins"].as_object() {
        // The first version of the file has one install for each plugin, and later ones a list.
        Some(installed) => !installed.values().any(|installs| {
            installs.as_array().map_or(std::slice::from_ref(installs), Vec::as_slice).iter().any(is_this)
        }),
        None => plugins.join("cache").join(own).join(".orphaned_at").exists(),
    }
}

pub fn is_turned_off(source: &Source) -> bool {
    let in_claude_code = || {
        let (plugins, own) = in_cache(root(source)?)?;
        let mut names = own.iter().map(|name| name.to_string_lossy());
        let (market, plugin) = (names.next()?, names.next()?);
        read(&plugins.with_file_name("settings.json"))["enabledPlugins"][format!("{plugin}@{market}")]
            .as_bool()
    };
    in_claude_code().or_else(|| extension_settings(source)?["isEnabled"].as_bool()) == Some(false)
}

/// An entry's body for this system, with the plugin's own variables filled in.
pub fn filled(source: &Source, body: &Value) -> Value {
    let Some(root) = root(source) else { return body.clone() };
    let folder = Value::from(root.display().to_string());
    let mut variables = Vec::from(
        ["CLAUDE_PLUGIN_ROOT", "extensionPath", "__dirname"].map(|name| (name.to_owned(), folder.clone())),
    );
    let mut body = body.clone();
    if let Some(settings) = extension_settings(source) {
        let system = match searched_os() {
            Os::Linux => "linux",
            Os::Mac => "darwin",
            Os::Windows => "win32",
        };
        for (key, value) in body["platform_overrides"][system].as_object().cloned().unwrap_or_default() {
            match (body[&key].as_object_mut(), value) {
                (Some(general), Value::Object(more)) => general.extend(more),
                (_, value) => body[&key] = value,
            }
        }
        let manifest = read(&source.path);
        // Claude Desktop encrypts a sensitive value, so the user is asked for it.
        let options = manifest["user_config"].as_object().into_iter().flatten();
        for (key, option) in options.filter(|(_, option)| option["sensitive"] != true) {
            let value = settings["userConfig"].get(key).or(option.get("default"));
            variables.extend(value.map(|value| (format!("user_config.{key}"), value.clone())));
        }
        for name in ["Desktop", "Documents", "Downloads"] {
            variables.push((name.to_uppercase(), format!("${{userHome}}/{name}").into()));
        }
    } else if in_cache(root).is_some() && (body["env"].is_null() || body["env"].is_object()) {
        body["env"]["CLAUDE_PLUGIN_ROOT"] = folder;
    }
    for (name, value) in &variables {
        fill(&mut body, &format!("${{{name}}}"), value);
    }
    body
}

/// A list of values takes the place of a whole argument.
fn fill(within: &mut Value, placeholder: &str, value: &Value) {
    match (within, value) {
        (Value::String(text), Value::String(value)) => *text = text.replace(placeholder, value),
        (Value::String(text), Value::Number(_) | Value::Bool(_)) => {
            *text = text.replace(placeholder, &value.to_string())
        }
        (Value::Array(items), Value::Array(values)) => {
            let spread = |item: Value| if item == placeholder { values.clone() } else { vec![item] };
            *items = std::mem::take(items).into_iter().flat_map(spread).collect();
        }
        (Value::Array(items), _) => items.iter_mut().for_each(|item| fill(item, placeholder, value)),
        (Value::Object(members), _) => {
            members.values_mut().for_each(|member| fill(member, placeholder, value))
        }
        _ => {}
    }
}

/// Claude Code's `plugins` folder, and the path to `folder` within the cache there.
fn in_cache(folder: &Path) -> Option<(&Path, PathBuf)> {
    let cache = folder.ancestors().find(|above| above.ends_with("plugins/cache"))?;
    Some((cache.parent()?, folder.strip_prefix(cache).ok()?.into()))
}

/// What the user has set for a Claude Desktop extension. `None` for any other source.
fn extension_settings(source: &Source) -> Option<Value> {
    let root = root(source).filter(|_| source.path.ends_with("manifest.json"))?;
    let name = format!("{}.json", root.file_name()?.to_string_lossy());
    Some(read(&root.parent()?.with_file_name("Claude Extensions Settings").join(name)))
}

/// A file that cannot be read says nothing.
fn read(path: &Path) -> Value {
    format::read_settings(path).unwrap_or_default()
}
