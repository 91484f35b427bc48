//! The bearer token of the built-in servers: one owner-only file in the data directory.

use std::{fs, io, path::PathBuf};

use scry_home::{DataDir, files, text};

use crate::Error;

const SHORTEST: usize = 16;

fn path(data: &DataDir) -> PathBuf {
    data.root().join("token")
}

/// The token, which is made at first use.
pub fn get(data: &DataDir) -> Result<String, Error> {
    if let Some(token) = read(data)? {
        return Ok(token);
    }
    let _only_maker = lock(data)?;
    read(data)?.map_or_else(|| write(data), Ok)
}

/// Replaces the token. Servers that are running follow at once.
pub fn rotate(data: &DataDir) -> Result<String, Error> {
    let _only_maker = lock(data)?;
    write(data)
}

fn lock(data: &DataDir) -> Result<fs::File, scry_home::Error> {
    data.create()?;
    let path = data.lock_file("token");
    files::lock(&path).map_err(scry_home::Error::io("lock", &path))
}

fn read(data: &DataDir) -> Result<Option<String>, Error> {
    let path = path(data);
    let bytes = match fs::read(&path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
        read => read.map_err(scry_home::Error::io("read", &path))?,
    };
    let text = text::decode_lossy(&bytes);
    let token = text.trim();
    // An emptied file must not let in a request without a token.
    if token.len() < SHORTEST || !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(Error::BadToken(path));
    }
    #[cfg(unix)]
    keep_private(&path).map_err(scry_home::Error::io("restrict access to", &path))?;
    Ok(Some(token.to_owned()))
}

/// A copy or a restore from backup may have loosened the file's mode.
#[cfg(unix)]
fn keep_private(path: &std::path::Path) -> io::Result<()> {
    use std::os::unix::fs::PermissionsExt;
    if fs::metadata(path)?.permissions().mode() & 0o077 == 0 {
        return Ok(());
    }
    fs::set_permissions(path, fs::Permissions::from_mode(0o600))
}

fn write(data: &DataDir) -> Result<String, Error> {
    let mut random = [0; 32];
    getrandom::fill(&mut random).map_err(Error::Random)?;
    let token: String = random.iter().map(|byte| format!("{byte:02x}")).collect();
    let path = path(data);
    files::write_private(&path, format!("{token}\n").as_bytes())
        .map_err(scry_home::Error::io("write", &path))?;
    Ok(token)
}
