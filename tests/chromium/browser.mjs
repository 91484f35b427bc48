import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import express from "express";
import { Driver, Options, ServiceBuilder } from "selenium-webdriver/chrome.js";
import { WebSocketServer } from "ws";
import { eventually } from "../window/harness/eventually.mjs";
import { collectErrors } from "../window/harness/page-errors.mjs";
import { Window } from "../window/harness/window.mjs";
import { standInForTauri, startBackend } from "./backend.mjs";

const repo = fileURLToPath(new URL("../..", import.meta.url));
const DIST = join(repo, "ui/dist");
const POLICY = JSON.parse(readFileSync(join(repo, "tauri.conf.json"), "utf8")).app.security.csp;
const AXE = readFileSync(createRequire(import.meta.url).resolve("axe-core/axe.min.js"), "utf8");

const FLAGS = [
  "--headless",
  "--disable-gpu",
  "--disable-quic",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--no-first-run",
  "--no-proxy-server",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  // As root, Chromium does not start without it.
  ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
];

const onPath = (name) => execFileSync("sh", ["-c", `command -v ${name}`], { encoding: "utf8" }).trim();

/** Opens the built UI in Chromium, under the app's content policy and with the real app behind it. */
export async function openInChromium({ sandbox, own }) {
  let socketUrl;
  const server = express()
    .use((_, response, next) => {
      response.set("Content-Security-Policy", POLICY.replace("connect-src", `connect-src ${socketUrl}`));
      next();
    })
    .use(express.static(DIST))
    .listen(0, "127.0.0.1");
  await once(server, "listening");
  const address = `127.0.0.1:${server.address().port}`;
  socketUrl = `ws://${address}`;
  own({ close: () => server.close() });
  own(await startBackend(sandbox, DIST, new WebSocketServer({ server })));

  const options = new Options()
    .setChromeBinaryPath(onPath("chromium"))
    .addArguments(...FLAGS, `--user-data-dir=${join(sandbox.root, "chromium")}`);
  const service = new ServiceBuilder(onPath("chromedriver"))
    .setHostname("127.0.0.1")
    .setEnvironment(sandbox.env)
    .build();
  const page = own(new Page(Driver.createSession(options, service), { stop: () => service.kill() }));
  await page.driver.sendDevToolsCommand("Page.addScriptToEvaluateOnNewDocument", {
    source: `(${collectErrors})(); (${standInForTauri})("${socketUrl}"); ${AXE}`,
  });
  await page.resize(1360, 860);
  await page.driver.get(`http://${address}/`);
  await page.find("main[data-screen]");
  return page;
}

class Page extends Window {
  resize(width, height) {
    const metrics = { width, height, deviceScaleFactor: 1, mobile: false };
    return this.driver.sendDevToolsCommand("Emulation.setDeviceMetricsOverride", metrics);
  }

  /** Makes the system prefer "light" or "dark". Motion is reduced, so that no colour is read in mid-change. */
  preferScheme(value) {
    const features = [
      { name: "prefers-color-scheme", value },
      { name: "prefers-reduced-motion", value: "reduce" },
    ];
    return this.driver.sendDevToolsCommand("Emulation.setEmulatedMedia", { features });
  }

  /** Waits until the page has all that it asked for. */
  loaded() {
    const isLoaded = () => window.commandsRunning() === 0 && !document.querySelector('[aria-busy="true"]');
    return eventually(async () => assert.ok(await this.evaluate(isLoaded), "the page is still loading"));
  }

  /** What axe finds against WCAG 2.1 AA, one line for each element. `rules` narrows it to those. */
  violations(rules) {
    const runOnly = rules ?? ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"];
    return this.evaluate(async (runOnly) => {
      const { violations } = await window.axe.run({ runOnly, resultTypes: ["violations"] });
      return violations.flatMap(({ id, nodes }) =>
        nodes.map(({ html, failureSummary }) =>
          `${id}: ${html.slice(0, 160)}: ${failureSummary}`.replace(/\s+/g, " "),
        ),
      );
    }, runOnly);
  }
}
