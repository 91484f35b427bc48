#!/usr/bin/env node
// Starts the `scry` of this platform's package on the same three streams, and ends as it ends.
// Wrapped entries never come through here: they start Scry's own copy of that program.
const { spawn } = require("node:child_process");
const {
  accessSync,
  constants: { X_OK },
} = require("node:fs");
const { constants } = require("node:os");
const { isatty } = require("node:tty");
const { name, optionalDependencies } = require("./package.json");

const isWindows = process.platform === "win32";

function fail(message) {
  console.error(`scry: ${message}`);
  process.exit(2);
}

function program() {
  const platform = `${process.platform}-${process.arch}`;
  const built = `${name}-${platform}`;
  if (!(built in optionalDependencies)) fail(`there is no build for ${platform}. Build Scry with cargo`);
  try {
    return require.resolve(`${built}/${isWindows ? "scry.exe" : "scry"}`);
  } catch {
    const libc = process.platform === "linux" ? ". It needs glibc, so on Alpine build Scry with cargo" : "";
    fail(`the package ${built} is missing. Install ${name} again, with its optional dependencies${libc}`);
  }
}

/** For Windows, and Node.js before 22.15. Only SIGKILL cannot be passed on. */
function runAsChild(path, args, env) {
  const signals = isWindows
    ? ["SIGINT", "SIGBREAK"]
    : ["SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2"];
  for (const signal of signals) {
    // A terminal sends these to both processes, and Scry must not take one Ctrl+C for two.
    const arrivesByItself = isWindows || (isatty(0) && ["SIGINT", "SIGQUIT"].includes(signal));
    process.on(signal, () => arrivesByItself || scry.kill(signal));
  }
  const scry = spawn(path, args, { stdio: "inherit", env });
  scry.on("error", (cause) => fail(`cannot start ${path}: ${cause.code}`));
  scry.on("exit", (code, signal) => {
    process.exitCode = code ?? 128 + constants.signals[signal];
    if (signal) process.removeAllListeners(signal).kill(process.pid, signal);
  });
}

// A server that starts with `npx` would otherwise look for its command in this package.
const { npm_config_package: _package, npm_config_call: _call, ...env } = process.env;
const [path, args] = [program(), process.argv.slice(2)];
try {
  // An `execve` that fails aborts Node.js.
  accessSync(path, X_OK);
} catch (cause) {
  fail(`cannot start ${path}: ${cause.code}`);
}
if (process.execve && !isWindows) process.execve(path, [path, ...args], env);
else runAsChild(path, args, env);
