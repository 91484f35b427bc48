import { expect, test } from "vitest";
import { commandLine, withoutEscapes } from "./connections";

test("a command shows where each of its words ends", () => {
  expect(commandLine(["npx", "-y", "@scope/server", "My Files", "", "it's"])).toBe(
    "npx -y @scope/server 'My Files' '' 'it'\\''s'",
  );
});

test("a coloured log line reads as plain text", () => {
  expect(withoutEscapes("\u001b[1;31merror\u001b[0m [db] down")).toBe("error [db] down");
});
