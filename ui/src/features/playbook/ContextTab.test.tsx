import { screen, waitFor } from "@testing-library/react";
import { expect, test, vi } from "vitest";
import type { BlockPreview, PlaybookDefaults } from "../../bindings";
import { openScreen } from "../../lib/navigation/location";
import { type Mocks, never } from "../../testing/ipc";
import { renderWith } from "../../testing/render";
import { ContextTab } from "./ContextTab";

const RANGE = { min: 1, max: 50, default: 10 };
const DEFAULTS = { tagLimit: RANGE, recentLimit: RANGE, previewLength: RANGE } as PlaybookDefaults;
const NO_FILE = { state: "no_file", linkedTo: null } as BlockPreview;
const diff = { file: "AGENTS.md", added: 1, removed: 0, hunks: [], masked: false };

function open(commands: Mocks = {}) {
  openScreen("playbook", { tab: "content" }, { project: "/shop" });
  return renderWith(<ContextTab subject="content" defaults={DEFAULTS} />, {
    libraryContext: (_, limits) => ({
      markdown: `Private text, ${limits.tag_limit} tags`,
      fileMarkdown: "Counts",
      json: "{}",
      tokens: 3,
      jsonTokens: 1,
      sections: [],
    }),
    planBlock: () => ({ ...NO_FILE, diff, fingerprint: "f1" }),
    ...commands,
  });
}

test("a limit changes the preview, and one out of range is refused", async () => {
  const { user } = open();
  const field = screen.getByRole("textbox", { name: "Top tags" });
  await user.type(field, "{Backspace}{Backspace}7");
  await screen.findByText("Private text, 7 tags");
  await user.type(field, "0");
  await screen.findByText("Must be from 1 to 50");
  await screen.findByText("Private text, 7 tags");
});

test("a second keystroke writes no diff unseen, and the file gets no note's text", async () => {
  const writeBlock = vi.fn(never);
  const { user } = open({ writeBlock });
  await screen.findByText("No such file yet");
  await user.keyboard("{Control>}{Enter}{Enter}{/Control}");
  expect(writeBlock).not.toHaveBeenCalled();
  const write = screen.getByRole("button", { name: "Write AGENTS.md" });
  await waitFor(() => expect(write).toHaveProperty("disabled", false));
  await user.click(write);
  expect(writeBlock.mock.calls).toMatchObject([[{ project: "/shop", markdown: "Counts" }, "f1"]]);
});
