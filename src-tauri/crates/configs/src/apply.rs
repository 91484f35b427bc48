//! Carrying a plan out.

use scry_home::{DataDir, Settings, files, stable_copy};

use crate::{Error, Machine, Plan, Request, WrapAction, backups, project_of};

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
    pub fn apply_previewed(data: &DataDir, request: &Request, fingerprint: &str) -> Result<Applied, Error> {
        const TRIES: usize = 5;
        let attempt = || {
            let plan = Self::new(&Machine::current(data)?, request)?;
            if plan.preview.fingerprint != fingerprint {
                return Ok(Err(Error::ChangedMeanwhile { path: plan.file }));
            }
            plan.apply(data).map(Ok)
        };
        for _ in 1..TRIES {
            match attempt() {
                Err(Error::ChangedMeanwhile { .. }) => {}
                outcome => return outcome.flatten(),
            }
        }
        attempt().flatten()
    }

    /// Writes what the preview shows, or fails with [`Error::ChangedMeanwhile`].
    pub fn apply(&self, data: &DataDir) -> Result<Applied, Error> {
        let mut applied = Applied::default();
        // A full or broken data directory must never hold a user's servers hostage.
        let mut tolerate = |outcome: Result<(), Error>| match outcome {
            Err(error) if self.action == WrapAction::Unwrap => {
                applied.warnings.push(error.to_string());
                Ok(())
            }
            outcome => outcome,
        };
        self.changes.iter().try_for_each(|change| change.file.check_replaceable())?;
        if self.action == WrapAction::Wrap && self.leaves_wrapped {
            // Both before the edit: no entry may name a relay that is missing, or escape `--all`.
            stable_copy::install()?;
            Settings::update(data, |settings| self.remember_file(settings))?;
        }

        let mut lock = None;
        if !self.changes.is_empty() {
            tolerate(lock_configs(data).map(|held| lock = Some(held)))?;
        }
        for change in &self.changes {
            let backup = backups::save(data, &change.file);
            tolerate(backup.map(|path| applied.backups.push(path.display().to_string())))?;
            change.file.replace(&change.text)?;
        }
        if self.leaves_wrapped || data.settings().exists() {
            tolerate(
                Settings::update(data, |settings| self.record(settings)).map(drop).map_err(Error::from),
            )?;
        }
        Ok(applied)
    }

    fn remember_file(&self, settings: &mut Settings) {
        if !settings.wrapped_files.contains(&self.file) {
            settings.wrapped_files.push(self.file.clone());
        }
        if let Some(project) = project_of(&self.file)
            && !settings.projects.iter().any(|known| known == project)
        {
            settings.remember_project(project.into());
        }
    }

    fn record(&self, settings: &mut Settings) {
        settings.wrapped_files.retain(|file| self.leaves_wrapped || *file != self.file);
        settings.private_copies.retain(|copy| copy.file != self.file);
        settings.private_copies.extend(self.private_copies.iter().cloned());
    }
}

/// Keeps two Scry processes from both finding a file unchanged and both replacing it.
fn lock_configs(data: &DataDir) -> Result<std::fs::File, Error> {
    data.create()?;
    let path = data.lock_file("configs");
    files::lock(&path).map_err(Error::io("lock", &path))
}
