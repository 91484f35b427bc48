//! Turning the reading of transcripts on and off. Nothing is read until it is on.

use std::path::{Path, PathBuf};

use scry_home::{DataDir, Settings};
use scry_transcripts::layout;

use crate::{
    Error, Writer,
    deletion::{self, erasure},
};

/// Claude Code's config directory, as this process's environment has it.
pub fn default_dir() -> Result<PathBuf, Error> {
    Ok(layout::config_dir(&scry_home::user_home()?))
}

/// Has Scry read and follow the transcripts in a config directory, or in its `projects` folder if given that.
pub fn follow(data: &DataDir, dir: &Path) -> Result<(), Error> {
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

/// Stops reading transcripts. What has been imported stays.
pub fn stop_following(writer: &Writer) -> Result<(), Error> {
    Settings::update(writer.data(), |settings| settings.transcript_dirs.clear())?;
    // This waits for a batch that began while it was still allowed.
    writer.edit("DELETE FROM transcript_problems", []).map(drop)
}

/// Stops reading transcripts, and erases all that came from them. Wire calls stay, without their agents.
pub fn forget(writer: &mut Writer) -> Result<(), Error> {
    stop_following(writer)?;
    let _lock = deletion::lock(writer.data())?;
    let sql = "DELETE FROM frames WHERE call_id IN (SELECT id FROM calls WHERE source = 'transcript');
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
        DELETE FROM transcripts;";
    writer.locked(|db| db.execute_batch(sql).and_then(|()| erasure::owe(db)))?;
    erasure::run(writer)
}
