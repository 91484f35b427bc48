//! The page runs in a process of its own, and WebKitGTK leaves the window blank when that dies.
//! On macOS Tauri loads the page again itself, and on Windows WebView2 shows its own error page.

use std::{
    cell::Cell,
    time::{Duration, Instant},
};

use tauri::{Manager, WebviewWindow};
use tauri_plugin_dialog::{DialogExt, MessageDialogKind};
use webkit2gtk::WebViewExt;

/// Crashes that are closer than this are taken to have one cause.
const IN_A_ROW: Duration = Duration::from_secs(60);
const MOST_RELOADS: u32 = 2;

/// Loads the page again, with `?crashes=` saying how many there were in a row.
pub fn recover(window: &WebviewWindow) -> tauri::Result<()> {
    let handle = window.app_handle().clone();
    window.with_webview(move |page| {
        let last = Cell::new(None::<(Instant, u32)>);
        page.inner().connect_web_process_terminated(move |page, reason| {
            tracing::error!("the page's process ended: {reason:?}");
            let crashes =
                last.get().filter(|(at, _)| at.elapsed() < IN_A_ROW).map_or(1, |(_, count)| count + 1);
            last.set(Some((Instant::now(), crashes)));
            match page.uri().and_then(|uri| tauri::Url::parse(&uri).ok()) {
                Some(mut url) if crashes <= MOST_RELOADS => {
                    url.set_query(Some(&format!("crashes={crashes}")));
                    page.load_uri(url.as_str());
                }
                _ => give_up(handle.clone()),
            }
        });
    })
}

fn give_up(handle: tauri::AppHandle) {
    let message = "The app keeps crashing, and will close. Your servers are still recorded, and the scry commands work.";
    handle
        .dialog()
        .message(message)
        .title("Scry")
        .kind(MessageDialogKind::Error)
        .show(move |_| handle.exit(1));
}
