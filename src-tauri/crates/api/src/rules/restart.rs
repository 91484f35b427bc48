//! Restarting a server under its live clients.

use scry_home::DataDir;
use scry_insight::playbook::wording::count;
use scry_relay::control::{self, RestartOutcome};
use serde::Serialize;

use super::Known;
use crate::{Error, ErrorCode, Result};

/// The field names here are a public contract.
#[derive(Debug, Serialize, specta::Type)]
pub struct Restarted {
    pub server: String,
    pub restarted: u32,
    /// Those whose new process did not start, or that did not answer.
    pub failed: u32,
    pub connections: Vec<RestartedConnection>,
    /// One sentence.
    pub summary: String,
}

#[derive(Debug, Serialize, specta::Type)]
pub struct RestartedConnection {
    pub state: RestartState,
    /// Why it was not restarted.
    pub cause: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, specta::Type)]
#[serde(rename_all = "snake_case")]
pub enum RestartState {
    Restarted,
    LeftAlone,
    Failed,
}

/// Returns once each new process has answered its handshake or has failed. An error if there is none to restart.
pub fn restart(data: &DataDir, typed: &str) -> Result<Restarted> {
    let (mut server, mut answers) = (typed.to_owned(), control::restart(data, typed));
    if answers.is_empty() {
        let known = Known::briefly(data, typed);
        server = known.server_meant(typed);
        answers = control::restart(data, &server);
        if answers.is_empty() {
            let unknown = known.never_seen(&server).map_or(String::new(), |remark| format!(". {remark}"));
            let message = format!(
                "no client is connected to `{server}` through Scry, so nothing was restarted{unknown}"
            );
            return Err(Error::new(ErrorCode::NotFound, message));
        }
    }
    let connections = Vec::from_iter(answers.into_iter().map(|answer| told(answer.outcome, &server)));
    let [restarted, failed] = [RestartState::Restarted, RestartState::Failed]
        .map(|state| connections.iter().filter(|connection| connection.state == state).count() as u32);
    if restarted + failed == 0 {
        return Err(Error::refused(connections[0].cause.as_deref().unwrap_or_default()));
    }
    let all = count(connections.len() as u64, "client");
    let summary = match restarted {
        0 => format!("`{server}` did not restart."),
        _ if restarted as usize == connections.len() => format!("Restarted `{server}` under {all}."),
        _ => format!("Restarted `{server}` under {restarted} of {all}."),
    };
    Ok(Restarted { server, restarted, failed, connections, summary })
}

fn told(outcome: RestartOutcome, server: &str) -> RestartedConnection {
    let (state, cause) = match outcome {
        RestartOutcome::Restarted { .. } => {
            return RestartedConnection { state: RestartState::Restarted, cause: None };
        }
        RestartOutcome::NoKeepAlive => (
            RestartState::LeftAlone,
            format!(
                "`{server}` has no keep-alive rule, and a restart would end its client's connection. \
                 `scry rules add --server {server} --keep-alive` adds one"
            ),
        ),
        RestartOutcome::Failed { cause } => (RestartState::Failed, cause),
        RestartOutcome::NoAnswer => {
            (RestartState::Failed, "a connection did not answer. Its client may be suspended".to_owned())
        }
    };
    RestartedConnection { state, cause: Some(cause) }
}
