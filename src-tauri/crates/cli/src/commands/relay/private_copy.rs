//! Doing what a private copy's shared entry calls for, before the relay starts.

use std::{
    env,
    io::{self, BufRead, Write},
    path::Path,
    process::exit,
};

use scry_api::wrap::{self, CopyStart};
use scry_home::DataDir;
use serde_json::{Value, json};

use crate::terminal::warn;

/// Returns only if the copy's own server is to start.
pub fn follow(data: &DataDir, name: &str, origin: &Path) {
    let Ok(folder) = env::current_dir() else { return };
    match wrap::start_copy(data, name, origin, &folder) {
        CopyStart::AsCopied { notice } => notice.iter().for_each(warn),
        CopyStart::Instead { command, env, unset, notice } => {
            warn(notice);
            refuse(&format!("cannot start the relay for `{name}`: {}", hand_over(&command, env, &unset)))
        }
        CopyStart::Nothing { notice } => {
            warn(notice);
            offer_nothing(name)
        }
        CopyStart::Refused { reason } => refuse(&reason),
    }
}

/// Returns only if it fails.
fn hand_over(words: &[String], variables: Vec<(String, String)>, unset: &[String]) -> io::Error {
    let path = variables.iter().find(|(name, _)| name.eq_ignore_ascii_case("PATH")).map(|(_, it)| it.into());
    let mut command =
        scry_home::program::command(words[0].as_ref(), path.or_else(|| std::env::var_os("PATH")));
    command.args(&words[1..]);
    for name in unset {
        command.env_remove(name);
    }
    command.envs(variables);
    #[cfg(unix)]
    return std::os::unix::process::CommandExt::exec(&mut command);
    #[cfg(not(unix))]
    match command.status() {
        Ok(status) => exit(status.code().unwrap_or(1)),
        Err(cause) => cause,
    }
}

/// A client shows the error of a failed handshake, and hides a server's stderr.
fn refuse(reason: &str) -> ! {
    warn(reason);
    let error = json!({ "code": -32000, "message": format!("scry: {reason}") });
    for request in requests() {
        // A client may try a newer handshake first.
        if !answer(&request, "error", &error) || request["method"] != "server/discover" {
            break;
        }
    }
    exit(1)
}

/// A server with nothing to offer, as the client would report one that exits as failed.
fn offer_nothing(name: &str) -> ! {
    for request in requests() {
        let (kind, value) = match request["method"].as_str() {
            Some("initialize") => {
                let info = json!({ "name": name, "version": env!("CARGO_PKG_VERSION") });
                let revision = &request["params"]["protocolVersion"];
                ("result", json!({ "protocolVersion": revision, "capabilities": {}, "serverInfo": info }))
            }
            Some("ping") => ("result", json!({})),
            _ => ("error", json!({ "code": -32601, "message": "Method not found" })),
        };
        if !answer(&request, kind, &value) {
            break;
        }
    }
    exit(0)
}

fn requests() -> impl Iterator<Item = Value> {
    let lines = io::stdin().lock().split(b'\n').map_while(Result::ok);
    let messages = lines.filter_map(|line| serde_json::from_slice::<Value>(&line).ok());
    messages.filter(|message| message.get("id").is_some() && message.get("method").is_some())
}

/// Says whether the client still reads.
fn answer(request: &Value, kind: &str, value: &Value) -> bool {
    writeln!(io::stdout(), "{}", json!({ "jsonrpc": "2.0", "id": request["id"], kind: value })).is_ok()
}
