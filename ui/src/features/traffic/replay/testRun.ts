// Running a capture as a test. It lives outside the pane, so that a run goes on while another screen is shown.

import { create } from "zustand";
import { commands, events, type TestOrder, type TestOutcome, type TestProgress } from "../../../bindings";
import { announce, announceFailure, messageOf } from "../../../lib/announce";
import { confirm } from "../../../lib/confirm";
import { queryClient } from "../../../lib/data/client";
import { dataOf } from "../../../lib/data/ipc";
import { keys } from "../../../lib/data/keys";
import { baseName } from "../../../lib/format/paths";
import { countOf } from "../../../lib/format/quantities";
import { setParams } from "../../../lib/navigation/location";

export type Outcome = TestOutcome | { is: "refused"; message: string };

/** One test runs at a time. */
export const useRunningTest = create<{ path: string | null; progress: TestProgress | null }>(() => ({
  path: null,
  progress: null,
}));

export const outcomeKey = (path: string) => keys.stored("testOutcome", path);
export const setOutcome = (path: string, outcome: Outcome | null) =>
  void queryClient.setQueryData(outcomeKey(path), outcome);

const readAgain = () => queryClient.invalidateQueries({ queryKey: keys.stored("testPlan") });

export function openTest(path: string) {
  setOutcome(path, null);
  void readAgain();
  setParams("traffic", { test: path, call: null, panel: null }, { push: true });
}

export function chooseTest() {
  dataOf(commands.chooseFiles("Run a test")).then(
    ([path]) => path && openTest(path),
    announceFailure("open the test"),
  );
}

export async function runTest(order: TestOrder) {
  const { path } = order;
  useRunningTest.setState({ path, progress: null });
  setOutcome(path, null);
  const stopListening = await events.testProgressed.listen(({ payload }) =>
    useRunningTest.setState({ progress: payload }),
  );
  try {
    const outcome = await dataOf(commands.runTest(order));
    setOutcome(path, outcome);
  } catch (error) {
    setOutcome(path, { is: "refused", message: messageOf(error) });
    // The command or the file may have changed, and must then be shown.
    void queryClient.invalidateQueries({ queryKey: keys.configs("serverListing") });
  } finally {
    stopListening();
    useRunningTest.setState({ path: null, progress: null });
    void readAgain();
  }
}

export function acceptResults(path: string, run: number, changed: number) {
  async function ask() {
    const confirmed = await confirm({
      title: `Accept ${countOf(changed, "new result")}?`,
      body: `They replace the recorded ones in ${baseName(path)}, and later runs are compared with them.`,
      action: "Accept",
    });
    if (!confirmed) return;
    await dataOf(commands.acceptTest(run));
    setOutcome(path, null);
    announce(`Updated ${baseName(path)}`);
  }
  ask().catch(announceFailure("accept the results"));
}
