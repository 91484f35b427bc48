import { spawn } from "node:child_process";
import { once } from "node:events";
import { findFreePort } from "selenium-webdriver/net/portprober.js";
import { eventually } from "./eventually.mjs";

async function start(command, args, options) {
  const child = spawn(command, args, options);
  await once(child, "spawn").catch((cause) => {
    throw new Error(`Could not start ${command}. scripts/test installs what the window tests need.`, {
      cause,
    });
  });
  return child;
}

/** Starts a private X server. `run` starts a program that `stop` ends with it. */
export async function startDisplay(env) {
  const children = [];
  const stop = () => {
    process.off("exit", stop);
    for (const child of children) child.kill();
  };
  process.once("exit", stop);
  async function run(command, args, options) {
    children.unshift(await start(command, args, options));
    return children[0];
  }
  // -terminate ends the server with its last client, also when the test itself is killed.
  const xvfb = await run(
    "Xvfb",
    ["-displayfd", "3", "-screen", "0", "1600x1000x24", "-nolisten", "tcp", "-terminate", "10"],
    { env, stdio: ["ignore", "ignore", "ignore", "pipe"] },
  );
  const [number] = await Promise.race([
    once(xvfb.stdio[3], "data"),
    once(xvfb, "exit").then(([code]) => Promise.reject(new Error(`Xvfb exited with code ${code}`))),
  ]);
  return { display: `:${String(number).trim()}`, run, stop };
}

/** Starts a private X server, and a WebDriver on loopback whose apps get `env`. */
export async function startDesktop(env, cwd) {
  const { display, run, stop } = await startDisplay(env);
  try {
    const port = await findFreePort("127.0.0.1");
    await run("WebKitWebDriver", ["--host=127.0.0.1", `--port=${port}`], {
      cwd,
      env: {
        DISPLAY: display,
        TAURI_WEBVIEW_AUTOMATION: "true",
        // Without these GTK looks for a session bus.
        DBUS_SESSION_BUS_ADDRESS: "disabled:",
        NO_AT_BRIDGE: "1",
        ...env,
      },
      stdio: ["ignore", "ignore", process.env.SCRY_TEST_VERBOSE ? "inherit" : "ignore"],
    });
    const url = `http://127.0.0.1:${port}`;
    await eventually(() => fetch(`${url}/status`));
    return { display, url, stop };
  } catch (error) {
    stop();
    throw error;
  }
}
