//! Turning the reading of a client's transcripts on and off. Nothing is read until it is on.

use std::path::{Path, PathBuf};

use scry_home::{DataDir, Settings, watch::Target};
use scry_transcripts::{CLIENTS, Client, clients::claude_code, layout::Listing};

use crate::{Error, Writer};

/// A folder of transcripts that the user has asked Scry to read.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Followed {
    pub client: &'static Client,
    pub dir: PathBuf,
}

impl Followed {
    /// What to watch for changes.
    pub fn target(self) -> Target {
        // A client's own folder holds much else, which may be deep and busy.
        match self.client.folders == [""] {
            true => Target::folder(self.dir).contents_only(),
            false => Target::tree(self.dir),
        }
    }
}

pub fn followed(settings: &Settings) -> Vec<Followed> {
    let of = |client: &'static Client| {
        client.followed_in(settings).iter().map(move |dir| Followed { client, dir: dir.clone() })
    };
    CLIENTS.into_iter().flat_map(of).collect()
}

/// The client's own folder, as this process's environment has it.
pub fn default_dir(client: &Client) -> Result<PathBuf, Error> {
    Ok(client.default_dir(&scry_home::user_home()?))
}

/// Whether the client's own folder holds any history. No file is opened.
pub fn has_history(client: &'static Client, dir: &Path) -> bool {
    client.folders.iter().any(|folder| Listing::new(client, &dir.join(folder)).finds_any())
}

/// Has Scry read and follow the transcripts in a client's own folder, or in the folder of transcripts if given that.
pub fn follow(data: &DataDir, client: &'static Client, dir: &Path) -> Result<(), Error> {
    let is_database = |path: &PathBuf| path.is_file() && client.folders == [""];
    let found = dunce::canonicalize(dir)
        .ok()
        .map(|it| it.parent().filter(|_| is_database(&it)).map_or(it.clone(), Path::to_owned));
    let dir = found.filter(|dir| dir.is_dir()).ok_or_else(|| Error::NoTranscripts(client, dir.to_owned()))?;
    // Only Claude Code's transcripts are told apart by their names alone, so only there can one project be followed.
    let depth = if *client == claude_code::CLIENT { 2 } else { 1 };
    let is_inside = !dir.join(client.folders[0]).is_dir()
        && dir
            .ancestors()
            .take(depth)
            .any(|above| client.folders.iter().any(|folder| above.ends_with(folder)));
    // A folder may be a link, and changes to its files are reported under their real path.
    let real = |folder: &&str| dunce::canonicalize(dir.join(folder)).unwrap_or_else(|_| dir.join(folder));
    let folders = if is_inside { vec![dir.clone()] } else { client.folders.iter().map(real).collect() };
    change(data, &[client], |dirs| {
        for folder in &folders {
            if !dirs.iter().any(|known| folder.starts_with(known)) {
                dirs.retain(|known| !known.starts_with(folder));
                dirs.push(folder.clone());
            }
        }
    })
}

/// Stops reading these clients' transcripts. What has been imported stays.
pub fn stop_following(writer: &Writer, clients: &[&'static Client]) -> Result<(), Error> {
    let before = followed(&Settings::load(writer.data())?);
    change(writer.data(), clients, Vec::clear)?;
    let dirs = before.iter().filter(|it| clients.contains(&it.client)).map(|it| it.dir.to_string_lossy());
    // This waits for a batch that began while it was still allowed.
    let sql = "DELETE FROM transcript_problems WHERE EXISTS (SELECT 1 FROM json_each(?) dir WHERE instr(transcript_problems.path, dir.value) = 1)";
    writer.edit(sql, [scry_db::columns::AsJson(Vec::from_iter(dirs))]).map(drop)
}

fn change(data: &DataDir, clients: &[&Client], change: impl Fn(&mut Vec<PathBuf>)) -> Result<(), Error> {
    Settings::update(data, |settings| {
        for client in clients {
            change(match **client == claude_code::CLIENT {
                true => &mut settings.transcript_dirs,
                false => settings.history_dirs.entry(client.id.to_owned()).or_default(),
            });
        }
        settings.history_dirs.retain(|_, dirs| !dirs.is_empty());
    })?;
    Ok(())
}
