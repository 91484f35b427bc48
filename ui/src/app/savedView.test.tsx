import { expect, test } from "vitest";
import type { ListedCall } from "../bindings";
import { useAnnouncements } from "../lib/announce";
import { setLayout, useLayouts } from "../lib/layout";
import { goTo, openScreen, paramsOf, useLocation } from "../lib/navigation/location";
import { currentScope, setSince } from "../lib/navigation/scope";
import { mockCommands, problem } from "../testing/ipc";
import { chooseFirstScreen } from "./firstScreen";
import { keepSaving, loadSavedView } from "./savedView";

const TWO_DAYS = 48 * 3_600_000;
const LEFT = {
  screen: "agents",
  scope: { project: "/shop", since: "15m" },
  screens: { traffic: { params: { filter: "status:error", call: 4 }, override: { since: null } } },
  layout: { zoom: 125 },
};

const unread = () => Promise.reject(problem("unread"));

async function startWith(saved: object, asked: string | null = null) {
  mockCommands({
    loadViewState: () => JSON.stringify(saved),
    listCalls: () => [
      { source: "wire", startedAt: new Date(Date.now() - TWO_DAYS).toISOString() } as ListedCall,
    ],
    getSettings: unread,
    appInfo: unread,
  });
  await chooseFirstScreen(await loadSavedView(), asked);
  return { screen: useLocation.getState().screen, ...currentScope(), ...paramsOf("traffic") };
}

test.each([null, "/shop"])("a start on the project %s goes back to where the app was left", async (asked) => {
  expect(await startWith(LEFT, asked)).toMatchObject({
    screen: "agents",
    project: "/shop",
    since: "15m",
    filter: "status:error",
    call: 4,
  });
  goTo("traffic");
  expect(currentScope().since).toBeNull();
});

test("a start on another project keeps only the layout and the chosen range", async () => {
  expect(await startWith(LEFT, "/blog")).toMatchObject({
    screen: "traffic",
    project: "/blog",
    since: "15m",
    filter: "",
    call: null,
  });
  expect(useLayouts.getState()).toEqual({ zoom: 125 });
});

test("whatever does not fit gives its default, and a range that nobody chose reaches the latest call", async () => {
  const odd = {
    screen: "gone",
    scope: 3,
    screens: { traffic: { params: { filter: 5, call: 1.5, sort: "age" }, override: { since: "ever" } } },
    layout: [],
  };
  expect(await startWith(odd)).toMatchObject({
    screen: "traffic",
    project: null,
    since: "7d",
    filter: "",
    call: null,
    sort: "time",
  });
});

test.each(["123", "true", '"a b" c&d=e#f%20+', "null", " [1]\n"])(
  "the filter %j comes through the location as it is",
  (filter) => {
    openScreen("traffic", { filter });
    expect(paramsOf("traffic").filter).toBe(filter);
  },
);

test.each([
  ["is gone", null],
  ["is still there", "/shop"],
])("a start on a folder without calls that %s shows the project %s", async (_, project) => {
  mockCommands({
    loadViewState: () => JSON.stringify({ ...LEFT, isProjectGone: project === null }),
    listCalls: () => [],
    listProjects: () => [],
    getSettings: unread,
    appInfo: unread,
    recordingState: unread,
  });
  await chooseFirstScreen(await loadSavedView(), null);
  expect(currentScope()).toMatchObject({ project, since: "15m" });
});

test("after a crash the view comes back, and after a second one nothing that was open does", async () => {
  window.history.replaceState(null, "", "?crashes=1");
  expect(await startWith(LEFT)).toMatchObject({ screen: "agents", call: 4 });
  expect(useAnnouncements.getState().shown).toMatchObject([{ failed: true }]);
  expect(window.location.search).toBe("");
  window.history.replaceState(null, "", "?crashes=2");
  expect(await startWith(LEFT)).toMatchObject({
    screen: "traffic",
    project: "/shop",
    filter: "",
    call: null,
  });
});

// It goes last, because nothing ends the saving.
test("each change is saved, but no range that the user did not choose, no filter from before a deletion, and no address", async () => {
  let saved: typeof LEFT | undefined;
  await startWith({});
  mockCommands({
    loadViewState: () => JSON.stringify(saved ?? {}),
    saveViewState(json) {
      saved = JSON.parse(json);
      return null;
    },
  });
  keepSaving();
  await expect.poll(() => saved?.scope, { timeout: 10_000 }).toEqual({ project: null, withoutOwn: false });
  setSince("today");
  openScreen("agents", { filter: "quokka" });
  setLayout("traffic.call", 500);
  await expect
    .poll(() => saved, { timeout: 10_000 })
    .toMatchObject({
      screen: "agents",
      scope: { since: "today" },
      screens: { agents: { params: { filter: "quokka" } } },
      layout: { "traffic.call": 500 },
    });

  saved = undefined;
  openScreen("traffic", { filter: "status:error" });
  await expect
    .poll(() => saved?.screens, { timeout: 10_000 })
    .toMatchObject({ traffic: { params: { filter: "status:error" } }, agents: { params: { filter: "" } } });
  expect(paramsOf("agents").filter).toBe("quokka");

  for (const [kind, item] of [
    ["tool", "db://ann:pw@host"],
    ["resource", null],
  ] as const) {
    openScreen("servers", { kind, item: "db://ann:pw@host" });
    await expect
      .poll(() => saved?.screens, { timeout: 10_000 })
      .toMatchObject({ servers: { params: { kind, item } } });
  }
});
