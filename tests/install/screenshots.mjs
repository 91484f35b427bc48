import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

/** Where a check leaves a picture for a person to look at. */
export function screenshotPath(name) {
  const folder = fileURLToPath(new URL("../../target/screenshots", import.meta.url));
  mkdirSync(folder, { recursive: true });
  return join(folder, `${name}.png`);
}
