//! A server's name when none is given.

/// Programs that run the package or script named next.
const LAUNCHERS: &[&str] = &[
    "npx", "bunx", "pnpm", "yarn", "uvx", "uv", "pipx", "node", "bun", "deno", "tsx", "python", "python3",
    "py",
];
/// A launcher's words that take no value. Any other flag may be followed by a secret, and ends the search.
const FILLER: &[&str] =
    &["-y", "--yes", "--no", "--no-install", "-q", "--quiet", "-m", "-u", "run", "dlx", "exec"];
const EXTENSIONS: &[&str] = &["js", "mjs", "cjs", "ts", "py", "sh", "exe", "cmd", "bat"];
/// Files and folders that say less than the folder above them.
const GENERIC: &[&str] =
    &["index", "main", "__main__", "server", "cli", "dist", "build", "src", "bin", ".", "..", ""];

pub fn name_for(command: &[String]) -> String {
    let program = command.first().map_or("", |program| short_name(program));
    let is_plain = |word: &&String| !word.starts_with('-') && !word.contains("://") && !word.contains('=');
    let launched = command.iter().skip(1).find(|word| !FILLER.contains(&word.as_str())).filter(is_plain);
    let name = launched.filter(|_| LAUNCHERS.contains(&program)).map_or(program, |word| short_name(word));
    if name.is_empty() { "server" } else { name }.to_owned()
}

fn short_name(path: &str) -> &str {
    let mut parts = path.rsplit(['/', '\\']);
    let file = parts.next().unwrap_or(path);
    let file =
        file.split_once('@').filter(|(name, _)| !name.is_empty()).map_or(file, |(name, _version)| name);
    let stem =
        file.rsplit_once('.').filter(|(_, end)| EXTENSIONS.contains(end)).map_or(file, |(stem, _)| stem);
    [stem].into_iter().chain(parts).find(|part| !GENERIC.contains(part)).unwrap_or(stem)
}

#[cfg(test)]
mod tests {
    use super::name_for;

    #[test]
    fn the_name_is_what_the_launcher_runs_and_never_an_option() {
        for (command, name) in [
            ("npx -y @modelcontextprotocol/server-filesystem@1.2 /srv", "server-filesystem"),
            (r"C:\node\npx.cmd some-server", "some-server"),
            ("node /srv/weather/dist/index.js", "weather"),
            ("python3 -m mcp_server_git", "mcp_server_git"),
            ("uv run server.py", "server"),
            ("/usr/bin/github-mcp stdio", "github-mcp"),
            ("npx --token hunter2 some-server", "npx"),
            ("deno run https://user:hunter2@example.com/a.ts", "deno"),
            ("", "server"),
        ] {
            assert_eq!(
                name_for(&command.split(' ').map(String::from).collect::<Vec<_>>()),
                name,
                "{command}"
            );
        }
    }
}
