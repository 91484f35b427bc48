import { screen, within } from "@testing-library/react";
import { expect, test, vi } from "vitest";
import type { Lesson, ToolsOptions } from "../../../bindings";
import { paramsOf, useLocation } from "../../../lib/navigation/location";
import { useRuleDrafts } from "../../../lib/rules/drafts";
import { type Mocks, problem } from "../../../testing/ipc";
import { renderWith } from "../../../testing/render";
import { CAP } from "../../../testing/rules";
import { LessonList } from "./LessonList";

const OPTIONS = { days: 30 } as ToolsOptions;

const lesson = (id: string, rest: Partial<Lesson> = {}): Lesson => ({
  id,
  kind: "missing-argument",
  server: "git",
  tool: id,
  text: "Pass `ref`.",
  learnedText: "Pass `ref`.",
  serverText: null,
  state: "proposed",
  expired: null,
  when: "",
  rule: CAP,
  calls: 9,
  failed: 8,
  sessions: 3,
  query: `warned:${id}`,
  contrast: { calls: 20, query: `worked:${id}` },
  ...rest,
});

function show(lessons: Lesson[]) {
  const decideLesson = vi.fn<NonNullable<Mocks["decideLesson"]>>(() => null);
  const view = renderWith(<LessonList lessons={lessons} options={OPTIONS} />, { decideLesson });
  const decided = () => decideLesson.mock.calls.map(([id, decision]) => [id, decision]);
  return { ...view, decideLesson, decided };
}

const rows = () => screen.getAllByRole("listitem").map((row) => row.querySelector("header")?.textContent);

test("a lesson opens the calls that failed and those that worked, whatever the time range", async () => {
  const { user } = show([lesson("find")]);
  await user.click(screen.getByRole("button", { name: "8 of 9 such calls failed" }));
  expect(paramsOf("traffic").filter).toBe("warned:find");
  await user.click(screen.getByRole("button", { name: "20 others worked" }));
  expect(paramsOf("traffic").filter).toBe("worked:find");
  const { scope, screens } = useLocation.getState();
  expect([scope.since, screens.traffic.override.since]).toEqual(["3h", null]);
});

test("the keyboard accepts, rewords, drops and restores", async () => {
  const { user, decided } = show([lesson("find"), lesson("open", { state: "dropped" })]);
  await user.keyboard("ja");
  await user.keyboard("e");
  await user.clear(await screen.findByRole("textbox"));
  await user.keyboard("{Enter}Name a branch.{Enter}");
  await screen.findByRole("button", { name: "Reword" });
  await user.keyboard("djr");
  expect(decided()).toEqual([
    ["find", { action: "accept" }],
    ["find", { action: "reword", text: "Name a branch." }],
    ["find", { action: "drop" }],
    ["open", { action: "restore" }],
  ]);
});

test("words that are refused stay in the field, with the reason", async () => {
  const { user, decideLesson } = show([lesson("find")]);
  decideLesson.mockRejectedValueOnce(problem("a lesson has at most 300 characters"));
  await user.click(screen.getByRole("button", { name: "Reword" }));
  await user.type(screen.getByRole("textbox"), " Always.{Enter}");
  await screen.findAllByText(/Could not reword the lesson: a lesson has at most 300/);
  expect(screen.getByRole<HTMLTextAreaElement>("textbox").value).toBe("Pass `ref`. Always.");
});

test("those in force come first, and a decision moves none", () => {
  const expired = lesson("old", { expired: "Such calls have worked since." });
  const { rerender } = show([expired, lesson("find"), lesson("open")]);
  expect(rows()).toEqual(["git find  Proposed", "git open  Proposed", "git old  Expired"]);
  const last = within(screen.getAllByRole("listitem")[2] as HTMLElement);
  last.getByText("Such calls have worked since.");
  expect(last.queryByRole("button", { name: "Accept" })).toBeNull();

  const later = [lesson("open", { state: "accepted" }), expired, lesson("find", { state: "dropped" })];
  rerender(<LessonList lessons={later} options={OPTIONS} />);
  expect(rows()).toEqual(["git find  Dropped", "git open  Accepted", "git old  Expired"]);
});

test("a lesson leads to a preview of its rule, unless it is dropped", async () => {
  const { user } = show([lesson("log"), lesson("diff", { state: "dropped" })]);
  await user.click(screen.getByRole("button", { name: "Rule…" }));
  expect([paramsOf("rules").pane, useRuleDrafts.getState().proposal?.draft]).toEqual(["proposal", CAP]);
});
