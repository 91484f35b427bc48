//! Turning the reading of transcripts on and off. Nothing is read until it is on.

use std::path::{Path, PathBuf};

use scry_home::{DataDir, Settings};
use scry_transcripts::layout;

use crate::{Error, Writer, index};

/// Claude Code's config directory, as this process's environment has it.
pub fn default_transcript_dir() -> Result<PathBuf, Error> {
    Ok(layout::config_dir(&scry_home::user_home()?))
}

/// Has Scry read and follow the transcripts in a config directory, or in its `projects` folder if given that.
pub fn follow_transcripts(data: &DataDir, dir: &Path) -> Result<(), Error> {
    let dir = dunce::canonicalize(dir)
        .ok()
        .filter(|dir| dir.is_dir())
        .ok_or_else(|| Error::NoTranscripts(dir.to_owned()))?;
    let projects = layout::projects_dir(&dir);
    let is_inside = !projects.is_dir() && dir.ancestors().take(2).any(|folder| folder.ends_with("projects"));
    // A `projects` folder may be a link, and changes to its files are reported under their real path.
    let followed = if is_inside { dir } else { dunce::canonicalize(&projects).unwrap_or(projects) };
    Settings::update(data, |settings| {
        if !settings.transcript_dirs.iter().any(|known| followed.starts_with(known)) {
            settings.transcript_dirs.retain(|known| !known.starts_with(&followed));
            settings.transcript_dirs.push(followed);
        }
    })?;
    Ok(())
}

impl Writer {
    /// Stops reading transcripts. What has been imported stays.
    pub fn stop_following_transcripts(&self) -> Result<(), Error> {
        Settings::update(&self.data, |settings| settings.transcript_dirs.clear())?;
        // Waits for a batch that began while it was still allowed.
        let _lock = index::lock(&self.data)?;
        Ok(self.db.execute_batch("DELETE FROM transcript_problems")?)
    }

    /// Stops reading transcripts, and erases all that came from them. Wire calls stay, without their agents.
    pub fn forget_transcripts(&mut self) -> Result<(), Error> {
        self.stop_following_transcripts()?;
        let _lock = self.wait_to_delete()?;
        self.locked(|db| {
            db.execute_batch(
                "DELETE FROM frames WHERE call_id IN (SELECT id FROM calls WHERE source = 'transcript');
             DELETE FROM search WHERE rowid IN (SELECT id FROM calls WHERE source = 'transcript');
             DELETE FROM calls WHERE source = 'transcript';
             UPDATE calls SET
                session_id = NULL, turn_id = NULL, agent = iif(evidence = 'transcript', NULL, agent),
                agent_id = iif(evidence = 'meta', agent_id, NULL), evidence = nullif(evidence, 'transcript')
             WHERE turn_id IN (SELECT id FROM turns WHERE source = 'transcript');
             DELETE FROM turns WHERE source = 'transcript';
             DELETE FROM steps WHERE turn_id NOT IN (SELECT id FROM turns);
             DELETE FROM tool_uses WHERE turn_id NOT IN (SELECT id FROM turns);
             DELETE FROM agents;
             DELETE FROM server_names;
             DELETE FROM servers WHERE name NOT IN (SELECT server FROM connections);
             DELETE FROM transcripts;",
            )
            .and_then(|()| crate::erase::owe_erasure(db))
        })?;
        self.erase_deleted_bytes()
    }
}
