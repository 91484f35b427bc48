//! The window opens at the size that it last had, as far as today's screen allows.

#[cfg(target_os = "linux")]
mod crashes;

use std::{
    sync::{Arc, Mutex, PoisonError, mpsc::channel},
    time::Duration,
};

use scry_home::{DataDir, Os, files};
use serde::{Deserialize, Serialize};
use tauri::{AppHandle, LogicalSize, Manager, Webview, WebviewWindow, WebviewWindowBuilder, WindowEvent};

const LABEL: &str = "main";
const TITLE_BAR: f64 = 40.0;
/// A drag is saved once it has rested this long.
const SETTLE: Duration = Duration::from_millis(400);

/// In logical pixels. A maximised window keeps the size that it had before.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Geometry {
    width: f64,
    height: f64,
    maximized: bool,
}

/// GTK would panic without one, as over SSH.
pub fn has_display() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    Os::CURRENT != Os::Linux || ["DISPLAY", "WAYLAND_DISPLAY", "GDK_BACKEND"].into_iter().any(is_set)
}

pub fn open(handle: &AppHandle, data: &DataDir) -> tauri::Result<()> {
    let mut config = handle.config().app.windows.first().cloned().ok_or(tauri::Error::WindowNotFound)?;
    let saved = std::fs::read(data.window()).ok().and_then(|json| serde_json::from_slice(&json).ok());
    let wanted = saved.unwrap_or(Geometry { width: config.width, height: config.height, maximized: false });
    let room = room(handle).unwrap_or(LogicalSize::new(wanted.width.min(4096.0), wanted.height.min(4096.0)));
    config.min_width = config.min_width.map(|least| least.min(room.width));
    config.min_height = config.min_height.map(|least| least.min(room.height));
    config.width = wanted.width.min(room.width).max(config.min_width.unwrap_or_default());
    config.height = wanted.height.min(room.height).max(config.min_height.unwrap_or_default());
    config.maximized = wanted.maximized;
    let window = WebviewWindowBuilder::from_config(handle, &config)?;
    // Without XWayland only the web view can copy, and it would refuse once the click has passed.
    #[cfg(target_os = "linux")]
    let window = window.enable_clipboard_access();
    let window = window.build()?;
    #[cfg(target_os = "linux")]
    crashes::recover(&window)?;
    remember(window, data.clone(), Geometry { width: config.width, height: config.height, ..wanted });
    Ok(())
}

/// False if the window has gone.
pub fn raise(handle: &AppHandle) -> bool {
    let Some(window) = handle.get_webview_window(LABEL) else { return false };
    // A desktop may refuse either.
    let _ = window.unminimize();
    let _ = window.set_focus();
    true
}

pub fn zoom(handle: &AppHandle, percent: u16) {
    let Some(window) = handle.get_webview_window(LABEL) else { return };
    if let Err(cause) = window.set_zoom(f64::from(percent) / 100.0) {
        tracing::error!("cannot zoom: {cause}");
    }
}

/// Wayland names no primary screen, so there the largest counts.
fn room(handle: &AppHandle) -> Option<LogicalSize<f64>> {
    let largest = || handle.available_monitors().ok()?.into_iter().max_by_key(|screen| screen.size().width);
    let screen = handle.primary_monitor().ok().flatten().or_else(largest)?;
    let area = screen.work_area().size.to_logical::<f64>(screen.scale_factor());
    (area.height > TITLE_BAR).then(|| LogicalSize::new(area.width, area.height - TITLE_BAR))
}

/// Saves after each resize rather than on exit, which a logout or a crash skips. Until the user resizes, the size
/// from a larger screen is kept.
fn remember(window: WebviewWindow, data: DataDir, opened: Geometry) {
    let (watched, last) = (window.clone(), Mutex::new(opened));
    let save = Arc::new(move || {
        // Measuring waits for the main thread, which may itself be here, so no lock is held meanwhile.
        let before = *last.lock().unwrap_or_else(PoisonError::into_inner);
        let Some(geometry) = measure(&watched, before).filter(|geometry| *geometry != before) else { return };
        *last.lock().unwrap_or_else(PoisonError::into_inner) = geometry;
        let json = serde_json::to_vec(&geometry).unwrap_or_default();
        if let Err(cause) = files::write_private(&data.window(), &json) {
            tracing::error!("cannot save the window's size: {cause}");
        }
    });
    let ((resized, resizes), save_now) = (channel(), Arc::clone(&save));
    window.on_window_event(move |event| match event {
        WindowEvent::Resized(_) => _ = resized.send(()),
        WindowEvent::CloseRequested { .. } => save_now(),
        _ => {}
    });
    std::thread::spawn(move || {
        while resizes.recv().is_ok() {
            while resizes.recv_timeout(SETTLE).is_ok() {}
            save();
        }
    });
}

fn measure(window: &WebviewWindow, before: Geometry) -> Option<Geometry> {
    if window.is_minimized().ok()? || window.is_fullscreen().ok()? {
        return None;
    }
    if window.is_maximized().ok()? {
        return Some(Geometry { maximized: true, ..before });
    }
    // The page's size, because on Wayland the window's includes its shadow, and would grow with every start.
    let page: &Webview = window.as_ref();
    let size = page.size().ok()?.to_logical::<f64>(window.scale_factor().ok()?);
    (size.width > 1.0).then(|| Geometry {
        width: size.width.round(),
        height: size.height.round(),
        maximized: false,
    })
}
