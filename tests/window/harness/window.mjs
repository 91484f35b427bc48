import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { Builder, By, Key } from "selenium-webdriver";
import { misses, takeAim } from "./aim.mjs";
import { startDesktop } from "./desktop.mjs";
import { eventually } from "./eventually.mjs";
import { collectErrors, takeErrors } from "./page-errors.mjs";
import { binary } from "./sandbox.mjs";

export { Key };

/** Starts `scry-app ARGS`, or a `program` that starts it, in the sandbox and waits for its first screen. */
export async function openWindow(sandbox, args = [sandbox.project], program = undefined) {
  const desktop = await startDesktop(sandbox.env, sandbox.home);
  let window;
  try {
    window = await startApp(desktop, args, program);
    await window.find("main[data-screen]");
    await window.evaluate(collectErrors);
    return window;
  } catch (error) {
    await (window ? window.quit() : desktop.stop());
    throw error;
  }
}

/** Starts `scry-app ARGS` on a desktop, which then ends with the window. Its page may still be blank. */
export async function startApp(desktop, args, program = binary("scry-app")) {
  const driver = await new Builder()
    .disableEnvironmentOverrides()
    .usingServer(desktop.url)
    .withCapabilities({
      browserName: "wry",
      "webkitgtk:browserOptions": { binary: program, args },
    })
    .build();
  return new Window(driver, desktop);
}

/** The app as a user meets it. Every method that looks for something waits for it, but nothing is done twice. */
export class Window {
  #seen = new Set();
  #closed = false;

  constructor(driver, desktop) {
    this.driver = driver;
    this.desktop = desktop;
  }

  /** Runs a function in the page. It cannot use variables of the test other than `args`. */
  evaluate(fn, ...args) {
    return this.driver.executeScript(fn, ...args);
  }

  /** The visible text of each element that matches now, with white space collapsed. */
  texts(selector) {
    return this.evaluate(
      (selector) =>
        [...document.querySelectorAll(selector)].map((element) =>
          (element.innerText ?? element.textContent).replace(/\s+/g, " ").trim(),
        ),
      selector,
    );
  }

  /** The first element that matches and, if `text` is given, starts with that string or matches that pattern. */
  find(selector, text) {
    return eventually(() => this.#findNow(selector, text));
  }

  /** Waits for the element to be enabled, and clicks once. Fails if it has moved away or is covered by then. */
  async click(selector, text) {
    const element = await eventually(async () => {
      const element = await this.#findNow(selector, text);
      assert.ok(await this.evaluate(takeAim, element), `${selector} is disabled`);
      return element;
    });
    await element.click().catch((cause) => {
      throw new Error(`${selector} ${text ?? ""} did not take the click`, { cause });
    });
    // WebDriver may return before the page has had the events.
    const [hit] = await eventually(
      async () => (await this.evaluate(misses)) ?? assert.fail(`no click reached ${selector}`),
    );
    assert.ok(!hit, `${selector} ${text ?? ""} moved away from the click, which hit ${hit}`);
  }

  /** Waits until the texts of all that match are exactly `expected`. */
  async shows(selector, expected) {
    assert.notEqual(expected.length, 0, "use gone() or lacks()");
    await eventually(async () => assert.deepEqual(await this.texts(selector), expected));
    this.#seen.add(selector);
  }

  /**
   * Waits until nothing matches. With an `action`, it finds the element first and then does that.
   * Without one, `find`, `click` or `shows` must have met the same selector.
   */
  async gone(selector, action) {
    if (action) {
      await this.find(selector);
      await action();
    }
    assert.ok(this.#seen.delete(selector), `${selector} was never seen, so it cannot have gone`);
    await eventually(() => this.lacks(selector));
  }

  /** Fails at once if anything matches. */
  async lacks(selector) {
    assert.deepEqual(await this.texts(selector), [], `${selector} is there`);
  }

  /** Types text and `Key`s into whatever has the focus. */
  type(...keys) {
    return this.driver
      .actions()
      .sendKeys(...keys)
      .perform();
  }

  /** Presses Ctrl and a key. */
  shortcut(key) {
    return this.driver.actions().keyDown(Key.CONTROL).sendKeys(key).keyUp(Key.CONTROL).perform();
  }

  /** Opens a screen from the sidebar, by its title. */
  async goTo(title) {
    await this.click("nav :is(a, button)", title);
    await this.onScreen(title);
  }

  onScreen(title) {
    return this.find(`main[data-screen="${title.toLowerCase()}"]`);
  }

  /** Keeps the replies to one of the app's commands from the page, until the returned function is called. */
  async holdReplies(command) {
    await this.evaluate((command) => {
      const send = window.fetch;
      window.held = [];
      window.fetch = async (url, request) => {
        const reply = send(url, request);
        if (url.endsWith(`/${command}`) && window.held) await new Promise((go) => window.held.push(go));
        return reply;
      };
    }, command);
    return () =>
      this.evaluate(() => {
        for (const go of window.held) go();
        window.held = null;
      });
  }

  async screenshot(path) {
    writeFileSync(path, await this.driver.takeScreenshot(), "base64");
  }

  /** The page's errors since the last call. A test that causes one on purpose takes it. */
  takeErrors() {
    return this.evaluate(takeErrors);
  }

  /** Ends the app, and fails if its page had an error. */
  async close() {
    if (this.#closed) return;
    // A test may have ended the app itself.
    const errors = await this.takeErrors().catch(() => []);
    await this.quit();
    assert.deepEqual(errors, [], "the page had errors");
  }

  async quit() {
    this.#closed = true;
    await Promise.allSettled([this.driver.quit()]);
    this.desktop.stop();
  }

  async #findNow(selector, text) {
    const element = await this.#match(selector, text);
    this.#seen.add(selector);
    return element;
  }

  async #match(selector, text) {
    if (text === undefined) return this.driver.findElement(By.css(selector));
    const pattern = text instanceof RegExp ? text : new RegExp(`^${text.replace(/[^\w\s]/g, "\\$&")}`);
    // One script finds it, because a live list can change between two commands.
    const element = await this.evaluate(
      (selector, source, flags) =>
        [...document.querySelectorAll(selector)].find((element) =>
          new RegExp(source, flags).test(
            (element.innerText ?? element.textContent).replace(/\s+/g, " ").trim(),
          ),
        ) ?? null,
      selector,
      pattern.source,
      pattern.flags,
    );
    if (element) return element;
    assert.fail(`no ${selector} matches ${pattern}; found ${JSON.stringify(await this.texts(selector))}`);
  }
}
