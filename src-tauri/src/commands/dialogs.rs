//! The system's file dialogs. Each waits for the user, and gives nothing if they cancel.

use chrono::Local;
use scry_api::{
    Context, Result, Selection,
    export::{self, Destination, Export, Exported},
    rules::{self, RulesExport},
};
use serde::Serialize;
use tauri::{AppHandle, Manager, Wry};
use tauri_plugin_dialog::{DialogExt, FileDialogBuilder};

#[derive(Serialize, specta::Type)]
pub struct SavedExport {
    path: String,
    exported: Exported,
}

pub fn folder(handle: &AppHandle, title: String) -> Option<String> {
    picker(handle, title).blocking_pick_folder().map(|path| path.to_string())
}

pub fn files(handle: &AppHandle, title: String) -> Vec<String> {
    picker(handle, title).blocking_pick_files().iter().flatten().map(ToString::to_string).collect()
}

pub fn export(
    handle: &AppHandle,
    context: &Context,
    calls: &Selection,
    options: Export,
) -> Result<Option<SavedExport>> {
    let name = format!("scry-{}.{}", Local::now().format("%Y-%m-%d-%H%M"), options.format.extension());
    let chosen = picker(handle, "Export calls".into()).set_file_name(name).blocking_save_file();
    let Some(path) = chosen.map(|path| path.to_string()) else { return Ok(None) };
    let exported = export::export(context, calls, options, Destination::File(path.as_ref()))?;
    Ok(Some(SavedExport { path, exported }))
}

pub fn export_rules(handle: &AppHandle, context: &Context) -> Result<Option<RulesExport>> {
    let chosen = picker(handle, "Export rules".into()).set_file_name("scry-rules.json").blocking_save_file();
    chosen.map(|path| rules::export(context.data(), path.to_string().as_ref())).transpose()
}

fn picker(handle: &AppHandle, title: String) -> FileDialogBuilder<Wry> {
    let picker = handle.dialog().file().set_title(title);
    handle.webview_windows().values().fold(picker, FileDialogBuilder::set_parent)
}
