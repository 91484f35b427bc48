//! Carrying a plan out.

use scry_home::{DataDir, Settings, files, stable_copy};

use super::wrapped_files;
use crate::{Error, Machine, Plan, WrapAction, changes, entry::Original};

#[derive(Debug, Clone, Default, serde::Serialize, specta::Type)]
pub struct Applied {
    /// Where each file that was written is kept as it was before.
    pub backups: Vec<String>,
    /// What went wrong without stopping an unwrap.
    pub warnings: Vec<String>,
}

impl Plan {
    /// Plans again, and applies the result only if it is the change that `fingerprint` stands for.
    ///
    /// Claude Code saves `.claude.json` all the time; that alone does not change a plan.
    pub fn apply_previewed(
        data: &DataDir,
        fingerprint: &str,
        make: impl Fn(&Machine) -> Result<Self, Error>,
    ) -> Result<Applied, Error> {
        const TRIES: usize = 5;
        let attempt = || {
            let plan = make(&Machine::current(data)?)?;
            if plan.preview.fingerprint != fingerprint {
                return Ok(Err(Error::ChangedMeanwhile { path: plan.source.path }));
            }
            plan.apply(data).map(Ok)
        };
        for _ in 1..TRIES {
            match attempt() {
                Err(Error::ChangedMeanwhile { path }) => {
                    tracing::debug!(file = %path.display(), "saved meanwhile")
                }
                outcome => return outcome.flatten(),
            }
        }
        attempt().flatten()
    }

    /// Writes what the preview shows, or fails with [`Error::ChangedMeanwhile`].
    pub fn apply(&self, data: &DataDir) -> Result<Applied, Error> {
        let (mut applied, file) = (Applied::default(), &self.source.path);
        if self.needs_shared {
            return Err(Error::Tracked { path: file.clone() });
        }
        // A full or broken data directory must never hold a user's servers hostage.
        let mut tolerate = |outcome: Result<(), Error>| match outcome {
            Err(error) if self.action == WrapAction::Unwrap => {
                applied.warnings.push(error.to_string());
                Ok(())
            }
            outcome => outcome,
        };
        self.changes.iter().try_for_each(|change| change.file.check_replaceable())?;
        let has_snippets = self.preview.servers.iter().any(|row| row.snippet.is_some());
        // All before the edit: no entry may name a relay that is missing, or escape `--all`.
        if self.action == WrapAction::Wrap && (self.records.names_scry || has_snippets) {
            stable_copy::install()?;
        }
        if self.action == WrapAction::Wrap && self.records.names_scry {
            Settings::update(data, |settings| self.remember_file(settings))?;
            wrapped_files::note(file, true);
        }

        let is_recorded = self.records.names_scry || data.settings().exists();
        let mut lock = None;
        if !self.changes.is_empty() || is_recorded {
            tolerate(lock_configs(data).map(|held| lock = Some(held)))?;
        }
        for (id, original) in &self.records.originals {
            original.iter().try_for_each(|original| original.save(data, file, id))?;
        }
        for change in &self.changes {
            if !change.file.is_new {
                let backup = change.file.back_up(data).map_err(Error::from);
                tolerate(backup.map(|path| applied.backups.push(path.display().to_string())))?;
            }
            change.file.replace(&change.text)?;
            tracing::info!(file = %change.file.path.display(), action = ?self.action, "edited a config");
        }
        for (id, _) in self.records.originals.iter().filter(|(_, original)| original.is_none()) {
            Original::forget(data, file, id);
        }
        wrapped_files::note(file, self.records.names_scry);
        if is_recorded {
            tolerate(
                Settings::update(data, |settings| self.record(settings)).map(drop).map_err(Error::from),
            )?;
        }
        if lock.is_some() {
            let picked = self.preview.servers.iter().filter(|row| row.picked);
            tolerate(changes::record(data, file, picked.map(|row| (row.id.clone(), row.ends_wrapped()))))?;
        }
        Ok(applied)
    }

    fn remember_file(&self, settings: &mut Settings) {
        if !settings.wrapped_files.contains(&self.source.path) {
            settings.wrapped_files.push(self.source.path.clone());
        }
        if let Some(project) = &self.source.project
            && !settings.projects.contains(project)
        {
            settings.remember_project(project.clone());
        }
    }

    fn record(&self, settings: &mut Settings) {
        settings.wrapped_files.retain(|file| self.records.names_scry || *file != self.source.path);
        if let Some(copies) = &self.records.copies {
            settings.private_copies.retain(|copy| {
                copy.file != self.source.path
                    && !self.records.displaced.contains(&(copy.file.clone(), copy.server.clone()))
            });
            settings.private_copies.extend(copies.iter().cloned());
        }
    }
}

/// Keeps two Scry processes from both finding a file unchanged and both replacing it.
pub(crate) fn lock_configs(data: &DataDir) -> Result<std::fs::File, Error> {
    data.create()?;
    let path = data.lock_file("configs");
    Ok(files::lock(&path).map_err(scry_home::Error::io("lock", &path))?)
}
