//! Sends spans to the collector while the window is open, on a thread that the indexer never waits for.

use std::{
    sync::mpsc::{SyncSender, sync_channel},
    time::Duration,
};

use scry_api::{
    Context,
    export::{self, PAUSE},
};
use tauri::{AppHandle, Manager};

use crate::{
    events::{CollectorChanged, emit},
    state::App,
};

/// A flood goes in batches rather than call by call.
const SPACING: Duration = Duration::from_millis(500);

struct Wake(SyncSender<()>);

pub fn start(handle: AppHandle) {
    let (wake, woken) = sync_channel(1);
    handle.manage(Wake(wake));
    std::thread::spawn(move || {
        let context = Context::new(&handle.state::<App>().data);
        let mut shown = None;
        loop {
            let is_waiting = export::send_due(&context);
            let state = export::collector_state(&context).ok();
            if std::mem::replace(&mut shown, state) != shown {
                emit(&handle, CollectorChanged);
            }
            std::thread::sleep(SPACING);
            let _ = woken.recv_timeout(if is_waiting { PAUSE } else { Duration::MAX });
        }
    });
}

/// Says that the store or the settings may have changed.
pub fn wake(handle: &AppHandle) {
    let _ = handle.state::<Wake>().0.try_send(());
}
