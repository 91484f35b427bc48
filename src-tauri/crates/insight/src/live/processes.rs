//! The system's processes, read once and only if they are asked for.

use std::{cell::OnceCell, path::PathBuf};

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

#[derive(Default)]
pub(super) struct Processes(OnceCell<Option<System>>);

impl Processes {
    /// The server's process, and then all below it. It is empty unless that is still the relay's child.
    pub fn tree(&self, (relay, server): (u32, u32)) -> Vec<&Process> {
        let all = || read(ProcessesToUpdate::All, ProcessRefreshKind::nothing().with_memory());
        let Some(system) = self.0.get_or_init(all) else { return Vec::new() };
        let mut tree = Vec::from_iter(child(system, relay, server));
        let mut next = 0;
        while let Some(&parent) = tree.get(next) {
            // Windows keeps the number of a parent that has ended, which a later process may have.
            let children = system.processes().values().filter(|process| {
                process.parent() == Some(parent.pid())
                    && process.start_time() >= parent.start_time()
                    && tree.iter().all(|known| known.pid() != process.pid())
            });
            let children = Vec::from_iter(children);
            tree.extend(children);
            next += 1;
        }
        tree
    }
}

/// The file that the server's process runs.
pub(super) fn program((relay, server): (u32, u32)) -> Option<PathBuf> {
    let kind = ProcessRefreshKind::nothing().with_exe(UpdateKind::Always);
    let system = read(ProcessesToUpdate::Some(&[Pid::from_u32(server)]), kind)?;
    child(&system, relay, server)?.exe().map(Into::into)
}

fn child(system: &System, relay: u32, server: u32) -> Option<&Process> {
    system.process(Pid::from_u32(server)).filter(|process| process.parent() == Some(Pid::from_u32(relay)))
}

fn read(which: ProcessesToUpdate, kind: ProcessRefreshKind) -> Option<System> {
    let mut system = System::new().ok()?;
    system.refresh_processes_specifics(which, true, kind.without_tasks());
    Some(system)
}
