//! The window: thin typed [`commands`] over the API, and an [`indexer`] thread that keeps the store current.
#![cfg(feature = "app")]

mod commands;
mod events;
mod indexer;
mod launcher;
mod memory;
mod opening;
mod sender;
mod state;
mod window;

use std::{fmt::Display, process::ExitCode};

use scry_home::{
    instance::{self, Start},
    log,
};
use state::App;
use tauri::Manager;

/// Opens the window and returns when it closes.
pub fn run() -> ExitCode {
    // SAFETY: this is the first thing that the program does.
    unsafe { memory::set_up() };
    let (data, request) = match opening::from_command_line() {
        Ok(asked) => asked,
        Err(error) => {
            eprintln!("scry-app: {error}");
            return ExitCode::from(2);
        }
    };
    let instance = match instance::start(&data, &request) {
        Ok(Start::First(instance)) => Some(instance),
        Ok(Start::HandedOver) => return ExitCode::SUCCESS,
        Err(error @ scry_home::Error::WindowSilent { .. }) => return fail(error),
        // The window is the best place to say what is wrong with the data directory.
        Err(error) => {
            tracing::error!("{error}");
            None
        }
    };
    if !window::has_display() {
        return fail("cannot open the window: there is no display. The scry commands work without one");
    }
    tracing::info!(target: log::ALWAYS, "started on {} {}", std::env::consts::OS, std::env::consts::ARCH);
    let app = App::new(data.clone(), request.project.clone());
    app.open(request);
    let bindings = commands::bindings();
    let result = tauri::Builder::default()
        .plugin(tauri_plugin_dialog::init())
        .plugin(tauri_plugin_clipboard_manager::init())
        .plugin(tauri_plugin_shell::init())
        .plugin(stay_on_own_pages())
        .invoke_handler(bindings.invoke_handler())
        .setup(move |tauri| {
            bindings.mount_events(tauri);
            tauri.manage(app);
            events::start(tauri.handle());
            sender::start(tauri.handle().clone());
            indexer::start(tauri.handle().clone());
            window::open(tauri.handle(), &data)?;
            if let Some(instance) = instance {
                opening::follow(tauri.handle().clone(), instance);
            }
            Ok(())
        })
        .build(tauri::generate_context!())
        .map(|tauri| tauri.run(stop_servers_on_exit));
    result.map_or_else(|error| fail(format_args!("cannot open the window: {error}")), |()| ExitCode::SUCCESS)
}

fn fail(error: impl Display) -> ExitCode {
    eprintln!("scry-app: {error}");
    tracing::error!("{error}");
    ExitCode::FAILURE
}

/// If the app is killed instead, each relay sees its pipes close and ends its server.
fn stop_servers_on_exit(handle: &tauri::AppHandle, event: tauri::RunEvent) {
    if let (tauri::RunEvent::Exit, Some(app)) = (event, handle.try_state::<App>()) {
        app.openings.close();
        tauri::async_runtime::block_on(app.ask.clear());
        tauri::async_runtime::block_on(app.tests.stop());
        tauri::async_runtime::block_on(app.workbench.stop_all());
    }
}

/// The content security policy does not cover navigation, so a link in a result could otherwise leave the app.
fn stay_on_own_pages() -> tauri::plugin::TauriPlugin<tauri::Wry> {
    tauri::plugin::Builder::new("own-pages")
        .on_navigation(|_, url| {
            url.scheme() == "tauri"
                || url.host_str() == Some("tauri.localhost")
                || (tauri::is_dev() && url.host_str() == Some("localhost"))
        })
        .build()
}
