use std::{
    fs,
    ops::Deref,
    path::{Path, PathBuf},
};

use scry_sandbox::Sandbox;
use serde_json::{Value, json};

pub const CONFIG: &str = r#"{
  "mcpServers": {
    "github": {
      "command": "npx",
      "args": ["-y", "github-server", "${TOKEN}"],
      "env": { "HOST": "${HOST}" }
    },
    "echo": {
      "command": "cat"
    },
    "docs": { "type": "http", "url": "https://docs.example/mcp" }
  }
}
"#;

/// A sandbox whose project has a `.mcp.json`.
pub struct World {
    sandbox: Sandbox,
    pub config: PathBuf,
}

impl Deref for World {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.sandbox
    }
}

impl World {
    pub fn with(config: impl AsRef<[u8]>) -> Self {
        let sandbox = Sandbox::new(env!("CARGO_BIN_EXE_scry"));
        let world = Self { config: sandbox.project.join(".mcp.json"), sandbox };
        write(&world.config, config);
        world
    }

    pub fn new() -> Self {
        Self::with(CONFIG)
    }

    /// With no config at all.
    pub fn bare() -> Self {
        let world = Self::new();
        fs::remove_file(&world.config).unwrap();
        world
    }

    pub fn relay(&self) -> PathBuf {
        self.home.join(".local/lib/scry/scry")
    }

    pub fn text(&self) -> String {
        read(&self.config)
    }

    pub fn entry(&self, name: &str) -> Value {
        serde_json::from_str::<Value>(&self.text()).unwrap()["mcpServers"][name].take()
    }

    /// The `args` of an entry called `name` that wraps `words`.
    pub fn relay_args(&self, name: &str, words: &[&str]) -> Value {
        json!([&["relay", "--name", name, "--data-dir", self.data.to_str().unwrap(), "--"], words].concat())
    }

    /// The same for a private copy of the project's entry.
    pub fn copy_args(&self, name: &str, words: &[&str]) -> Value {
        let mut args = self.relay_args(name, words);
        args.as_array_mut().unwrap().splice(5..5, [json!("--copy-of"), json!(self.config)]);
        args
    }

    pub fn claude_state(&self) -> PathBuf {
        self.home.join(".claude.json")
    }

    /// The project's local scope in Claude Code.
    pub fn locals(&self) -> Value {
        let mut state: Value = serde_json::from_str(&read(&self.claude_state())).unwrap();
        state["projects"][self.project.to_str().unwrap()]["mcpServers"].take()
    }

    /// The stdout of a command that must succeed in `folder`.
    pub fn stdout_in(&self, folder: &Path, args: &[&str]) -> String {
        let output = self.scry(args).current_dir(folder).output().unwrap();
        assert!(output.status.success(), "scry {args:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    /// The stderr of a command that must exit with 2.
    pub fn refusal(&self, args: &[&str]) -> String {
        let output = self.run(args);
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(2), "scry {args:?}: {stderr}");
        stderr
    }

    /// Each server's `name:state`, as a dry run of `scry wrap` reports it.
    pub fn states(&self) -> Vec<String> {
        let report = self.json(&["wrap", "--dry-run"]);
        let state =
            |row: &Value| format!("{}:{}", row["name"].as_str().unwrap(), row["state"].as_str().unwrap());
        report[0]["servers"].as_array().unwrap().iter().map(state).collect()
    }

    pub fn git(&self, args: &[&str]) -> String {
        let identity = ["-c", "user.name=Dev", "-c", "user.email=dev@example.com"];
        let output = self.command("git").args(identity).args(args).output().unwrap();
        assert!(output.status.success(), "git {args:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn commit_all(&self) {
        self.git(&["init", "--quiet"]);
        self.git(&["add", "--all", "--force"]);
        self.git(&["commit", "--quiet", "--message", "Add servers"]);
    }

    pub fn clear_data(&self) {
        fs::remove_dir_all(&self.data).unwrap();
    }
}

/// One of the clients' configs in `tests/fixtures/clients`.
pub fn fixture(world: &World, name: &str) -> String {
    read(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/clients").join(name))
        .replace("@URL@", "http://127.0.0.1:9/mcp")
        .replace("@PROJECT@", world.project.to_str().unwrap())
}

pub fn read(path: &Path) -> String {
    fs::read_to_string(path).unwrap()
}

pub fn write(path: &Path, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

/// Edits a file as a person would. `old` must be in it.
pub fn replace(path: &Path, old: &str, new: &str) {
    let text = read(path);
    assert!(text.contains(old), "no {old} in {text}");
    write(path, text.replacen(old, new, 1));
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}
