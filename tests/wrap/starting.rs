//! Scry starts an entry as its own client would.

use std::path::Path;

use serde_json::{Value, json};

use crate::world::{World, assert_has, read, write};

/// Writes its folder, its arguments and two variables to a file, and ends.
const SCRIPT: &str = r#"echo "$PWD|$*|$ONE|$TWO" > "$HOME/started""#;

fn started(world: &World, name: &str) -> String {
    world.run(&["tools", "--server", name]);
    read(&world.home.join("started")).trim().replace(world.home.to_str().unwrap(), "HOME")
}

fn script(world: &World) -> String {
    let path = world.home.join("server.sh");
    write(&path, SCRIPT);
    path.display().to_string()
}

fn put(path: &Path, value: Value) {
    write(path, value.to_string());
}

#[test]
fn vs_codes_tilde_and_env_file_count_wrapped_or_not() {
    let world = World::bare();
    script(&world);
    let entry = json!({
        "command": "sh", "args": ["~/server.sh", "~", "a~/b"], "cwd": "~",
        "envFile": "${workspaceFolder}/.env", "env": { "TWO": "entry" },
    });
    put(&world.project.join(".vscode/mcp.json"), json!({ "servers": { "shop": entry } }));
    assert_has(&world.refusal(&["tools", "--server", "shop"]), &["envFile", ".env does not exist"]);
    write(&world.project.join(".env"), "ONE=file\nTWO=file\n");
    for action in ["unwrap", "wrap"] {
        world.stdout(&[action]);
        assert_eq!(started(&world, "shop"), "HOME|HOME a~/b|file|entry");
    }
}

#[test]
fn codex_expands_nothing() {
    let world = World::bare();
    let text =
        format!("[mcp_servers.shop]\ncommand = 'sh'\nargs = ['{}', '${{UNSET}}', '~']\n", script(&world));
    write(&world.home.join(".codex/config.toml"), text);
    assert_has(&started(&world, "shop"), &["|${UNSET} ~||"]);
}

#[test]
fn a_desktop_extension_starts_from_its_folder_with_the_users_options() {
    let world = World::bare();
    let folder = world.home.join(".config/Claude/Claude Extensions/local.weather");
    write(&folder.join("server.sh"), SCRIPT);
    let entry = json!({
        "command": "missing", "args": ["${__dirname}/server.sh", "${user_config.cities}"],
        "env": { "ONE": "${user_config.unit}" },
        "platform_overrides": { "linux": { "command": "sh", "env": { "TWO": "two" } }, "darwin": { "command": "sh", "env": { "TWO": "two" } } },
    });
    let options = json!({ "cities": { "multiple": true }, "unit": { "default": "celsius" } });
    let server = json!({ "type": "binary", "mcp_config": entry });
    put(
        &folder.join("manifest.json"),
        json!({ "name": "weather", "server": server, "user_config": options }),
    );
    let settings = json!({ "isEnabled": false, "userConfig": { "cities": ["Oslo", "Rome"] } });
    put(&world.home.join(".config/Claude/Claude Extensions Settings/local.weather.json"), settings);
    let row = world.json(&["analytics", "mcp-discovery"])[0].take();
    let listed = ["name", "client", "disabled", "editable"].map(|key| row[key].clone());
    assert_eq!(json!(listed), json!(["weather", "Claude Desktop", true, false]));
    assert_has(&started(&world, "weather"), &["|Oslo Rome|celsius|two"]);
}

#[test]
fn only_the_installed_version_of_a_plugin_counts() {
    let world = World::bare();
    let (plugins, script) = (world.home.join(".claude/plugins"), script(&world));
    let folder = |version: &str| plugins.join("cache/market/stock").join(version);
    for version in ["1.0.0", "1.1.0", "2.0.0"] {
        put(
            &folder(version).join(".mcp.json"),
            json!({ "db": { "command": "sh", "args": [script, version] } }),
        );
    }
    let listed = || world.json(&["analytics", "mcp-discovery"]).as_array().unwrap().len();
    write(&folder("1.0.0").join(".orphaned_at"), "1");
    assert_eq!(listed(), 2);
    let installed = json!({ "plugins": { "stock@market": [{ "installPath": folder("2.0.0") }] } });
    put(&plugins.join("installed_plugins.json"), installed);
    assert_eq!(listed(), 1);
    assert_has(&started(&world, "db"), &["|2.0.0|"]);
}
