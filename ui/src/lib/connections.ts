import type { Cause, Connection, RestartCause } from "../bindings";

/** The words of a command, quoted where a shell would need it. */
export function commandLine(words: string[]): string {
  return words
    .map((word) => (/^[\w@%+=:,./\\-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`))
    .join(" ");
}

const TRANSPORTS: Record<string, string> = { http: "Streamable HTTP", sse: "HTTP+SSE", ws: "WebSocket" };

export const describeTransport = (transport: string) => TRANSPORTS[transport] ?? transport;

export const isRemote = ({ transport }: { transport: string | null }) =>
  transport !== null && transport !== "stdio";

export const describeSilence = (run: { transport: string | null }, when = "") =>
  isRemote(run)
    ? "A remote server’s stderr does not reach Scry."
    : `The server wrote nothing to stderr${when}.`;

export function describeState({ state, exitCode, signal }: Connection): string {
  const how = signal != null ? ` by signal ${signal}` : exitCode != null ? ` with code ${exitCode}` : "";
  const words: Record<Connection["state"], string> = {
    running: "Running",
    stopped: "Stopped by the client",
    exited: "Exited by itself",
    crashed: `Crashed${how}`,
    restarted: "Stopped for a restart",
    start_failed: "Could not start",
    killed: "Unknown: the relay was killed",
    captured: "Still running when it was captured",
  };
  return words[state];
}

/** Why keep-alive started a server again. */
export const RESTART_CAUSES: Record<RestartCause, string> = {
  crash: "after a crash",
  request: "on request",
  files: "after files changed",
  unknown: "by keep-alive",
};

/** Drops terminal colours and cursor moves. Any other control character stays, and is shown as a symbol. */
export function withoutEscapes(text: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: ESC is what it looks for.
  return text.replace(/\u001b\[[0-?]*[ -/]*[@-~]/g, "");
}

export const CAUSES: Record<Cause, { title: string; tone: "warn" | "error" }> = {
  command_not_found: { title: "Command not found", tone: "error" },
  not_executable: { title: "Not executable", tone: "error" },
  unset_variable: { title: "Variable not set", tone: "error" },
  stdout_noise: { title: "Log text on stdout", tone: "warn" },
  crash_at_start: { title: "Crashed at start-up", tone: "error" },
  no_answer: { title: "No response", tone: "warn" },
  version_mismatch: { title: "Protocol mismatch", tone: "error" },
  crash: { title: "Crashed", tone: "error" },
  unreachable: { title: "Unreachable", tone: "error" },
  unauthorized: { title: "Not signed in", tone: "error" },
  sign_in_unsupported: { title: "Scry cannot sign in", tone: "error" },
  forbidden: { title: "Access refused", tone: "error" },
  endpoint_not_found: { title: "Endpoint not found", tone: "error" },
  session_expired: { title: "Session expired", tone: "warn" },
  rate_limited: { title: "Rate limited", tone: "warn" },
  server_error: { title: "Server error", tone: "error" },
};
