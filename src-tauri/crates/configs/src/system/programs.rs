//! Finding a program without ever picking one out of the project, and writing a command for the user.

use std::{env, path::PathBuf};

/// `name` on the `PATH`. Relative entries are skipped: they resolve inside the current folder.
pub fn find(name: &str) -> Option<PathBuf> {
    let file = format!("{name}{}", env::consts::EXE_SUFFIX);
    env::split_paths(&env::var_os("PATH")?)
        .filter(|dir| dir.is_absolute())
        .map(|dir| dir.join(&file))
        .find(|program| program.is_file())
}

/// `word` as it is safe to paste into a shell. A server's name comes from whoever wrote the config.
pub fn shell_word(word: &str) -> String {
    scry_home::Os::CURRENT.shell_word(word)
}
