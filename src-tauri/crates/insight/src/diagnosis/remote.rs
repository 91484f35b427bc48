//! Why a remote server turned its client away.

use scry_db::Cause;
use scry_wire::StartCause;

use super::{Diagnosis, Symptoms, found, quote};

pub(super) fn not_started(symptoms: &Symptoms) -> Option<Diagnosis> {
    let error = symptoms.run.start_error.as_ref()?;
    let is_unset = symptoms.run.start_cause == Some(StartCause::UnsetVariable);
    let cause = if is_unset { Cause::UnsetVariable } else { Cause::Unreachable };
    let fix = "Correct the URL, the headers or the variables in the server's entry.";
    found(cause, format!("Nothing was sent: {error}."), fix)
}

pub(super) fn http_fault(symptoms: &Symptoms) -> Option<Diagnosis> {
    let (run, cause) = (symptoms.run, symptoms.run.http_fault?);
    let address = quote(run.command.first().map_or("the server", String::as_str));
    let said =
        run.http_error.as_ref().map_or(String::new(), |said| format!(" The error was: {}", quote(said)));
    let (what, fix) = match cause {
        Cause::Unreachable => {
            let why = run.http_error.as_ref().map_or(String::new(), |error| format!(": {}", quote(error)));
            let fix = "Check that the server is running, that the address is right, and that no proxy, firewall or \
                certificate stands in the way.";
            return found(cause, format!("{address} could not be reached{why}"), fix);
        }
        Cause::SignInUnsupported => {
            let command = scry_wire::unwrap_command(&run.server);
            let fix = format!(
                "If the server is wrapped, `{command}` leaves the sign-in to your client. To record it, give its \
                entry a client id that the issuer knows, or a key in a header."
            );
            return found(cause, format!("{address} does not admit the bridge.{said}"), fix);
        }
        Cause::Unauthorized => (
            "wants credentials, or refused the ones that it was given",
            "Sign in again, or check the token in the entry's headers and the variable that it comes from.",
        ),
        Cause::Forbidden => (
            "refused access",
            "Check the token's scopes and the account's rights, and that the server allows this `Host` and `Origin`.",
        ),
        Cause::SessionExpired => (
            "no longer knows the session",
            "Reconnect the client. A server forgets its sessions when it restarts, or when another instance answers.",
        ),
        Cause::EndpointNotFound => (
            "is not an MCP endpoint",
            "Check the URL's path, which is often `/mcp`, or `/sse` with the transport `sse`.",
        ),
        Cause::RateLimited => {
            ("is limiting requests", "Wait, make fewer calls, or raise the account's quota.")
        }
        _ => ("failed", "Read the server's own log, or that of the gateway in front of it."),
    };
    let status = run.http_status.map_or(String::new(), |status| format!(" (HTTP {status})"));
    found(cause, format!("{address} {what}{status}.{said}"), fix)
}
