//! Starting a server's program as its client would have.
//!
//! Unix does all of it. Windows by itself finds only an `.exe`, while clients also find `npx.cmd` for `npx` and follow
//! a script's `#!` line. They go by their own `PATHEXT`, which they do not pass on, and PowerShell turns a missing
//! one into `.CPL`. The standard library quotes a batch file's arguments for `cmd.exe`.

use std::{
    env,
    ffi::{OsStr, OsString},
    fs::File,
    io::Read,
    path::{self, Path, PathBuf},
    process::Command,
};

use crate::Os;

/// What can be started without a file association, in the order that Windows has by default.
const STARTABLE: [&str; 4] = [".com", ".exe", ".bat", ".cmd"];
const MAX_FIRST_LINE: u64 = 256;

/// A command for `program`, which is looked for on the `PATH` that it will get.
pub fn command(program: &OsStr, path: Option<OsString>) -> Command {
    let folders = Vec::from_iter(path.iter().flat_map(env::split_paths));
    command_on(Os::CURRENT, program, &folders, env::var("PATHEXT").ok().as_deref())
}

fn command_on(os: Os, program: &OsStr, folders: &[PathBuf], pathext: Option<&str>) -> Command {
    if os != Os::Windows {
        return Command::new(program);
    }
    let listed = pathext.unwrap_or_default().to_ascii_lowercase();
    let mut endings = Vec::from_iter(listed.split(';').map(str::trim).filter(|it| STARTABLE.contains(it)));
    let is_useless = endings.is_empty();
    endings.extend(STARTABLE);

    let script = || {
        let script = find(program, folders, &[""])?;
        let mut words = interpreter(&script)?.into_iter();
        let mut command = Command::new(find_startable(words.next()?.as_ref(), folders, &endings)?);
        command.args(words).arg(script);
        Some(command)
    };
    let found = find_startable(program, folders, &endings).map(Command::new);
    let mut command = found.or_else(script).unwrap_or_else(|| Command::new(program));
    // `npx.cmd` would not find `node`. With no list at all, `cmd.exe` has its own.
    if let Some(pathext) = pathext.filter(|_| is_useless) {
        command.env("PATHEXT", format!("{};{pathext}", STARTABLE.join(";").to_ascii_uppercase()));
    }
    command
}

/// Never the file without an ending: beside `npx.cmd` is a shell script called `npx`.
fn find_startable(program: &OsStr, folders: &[PathBuf], endings: &[&str]) -> Option<PathBuf> {
    let name = program.to_string_lossy().to_ascii_lowercase();
    let has_ending = STARTABLE.iter().any(|ending| name.ends_with(ending));
    find(program, folders, if has_ending { &[""] } else { endings })
}

/// The current folder comes last, so that a cloned project cannot stand in for an installed program.
fn find(program: &OsStr, folders: &[PathBuf], endings: &[&str]) -> Option<PathBuf> {
    let is_bare = !program.to_string_lossy().contains(['/', '\\']);
    let searched = folders.iter().map(PathBuf::as_path).filter(|it| is_bare && !it.as_os_str().is_empty());
    searched.chain([Path::new("")]).find_map(|folder| {
        let named = |ending: &&str| folder.join(OsString::from_iter([program, ending.as_ref()]));
        path::absolute(endings.iter().map(named).find(|file| file.is_file())?).ok()
    })
}

/// The words of a `#!` line, without the folder that the program has on Unix.
fn interpreter(script: &Path) -> Option<Vec<String>> {
    let mut start = Vec::new();
    File::open(script).ok()?.take(MAX_FIRST_LINE).read_to_end(&mut start).ok()?;
    let start = String::from_utf8_lossy(&start);
    let mut words = start.strip_prefix("#!")?.lines().next()?.split_whitespace();
    let program = match words.next()?.rsplit('/').next()? {
        "env" => words.find(|word| *word != "-S")?,
        program => program,
    };
    Some([program].into_iter().chain(words).map(String::from).collect())
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;

    use super::*;

    /// The command's words and variables, on a machine whose `PATH` is `a` and `b`.
    fn started(os: Os, program: &str, pathext: Option<&str>) -> String {
        let dir = tempfile::tempdir().unwrap();
        let root = format!("{}/", dir.path().display());
        let folders = ["a", "b"].map(|name| dir.path().join(name));
        folders.iter().for_each(|folder| fs::create_dir(folder).unwrap());
        let files = "a/npx a/npx.cmd a/npx.cpl b/npx.exe b/node.exe b/node.cmd b/python3.12.exe b/shop.js";
        for file in files.split(' ') {
            fs::write(dir.path().join(file), "#!/usr/bin/env -S node --trace\r\nrun()").unwrap();
        }
        let command = command_on(os, program.replace("./", &root).as_ref(), &folders, pathext);
        let variables = command.get_envs().flat_map(|(name, value)| [name, value.unwrap()]);
        let words = [command.get_program()].into_iter().chain(command.get_args()).chain(variables);
        Vec::from_iter(words.map(|word| word.to_str().unwrap().replace(&root, ""))).join(" ")
    }

    #[test]
    fn windows_finds_a_program_whatever_pathext_says() {
        for (program, pathext, expected) in [
            ("npx", None, "a/npx.cmd"),
            ("npx", Some(".COM;.EXE;.BAT;.CMD;.CPL"), "a/npx.cmd"),
            ("npx", Some(".EXE"), "a/npx.cmd"),
            ("npx", Some(".CPL"), "a/npx.cmd PATHEXT .COM;.EXE;.BAT;.CMD;.CPL"),
            ("npx.exe", None, "b/npx.exe"),
            ("node", None, "b/node.exe"),
            ("node", Some(".CMD;.EXE"), "b/node.cmd"),
            ("python3.12", None, "b/python3.12.exe"),
            ("./b/npx", None, "b/npx.exe"),
            ("./b/shop.js", None, "b/node.exe --trace b/shop.js"),
            ("absent", None, "absent"),
        ] {
            assert_eq!(started(Os::Windows, program, pathext), expected, "{program} with {pathext:?}");
        }
    }

    #[test]
    fn elsewhere_the_system_finds_it() {
        assert_eq!([Os::Linux, Os::Mac].map(|os| started(os, "npx", Some(".CPL"))), ["npx", "npx"]);
    }
}
