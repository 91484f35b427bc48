import { act, screen, waitFor } from "@testing-library/react";
import { expect, test, vi } from "vitest";
import { renderWith } from "../testing/render";
import { aRule, ruleFile } from "../testing/rules";
import { PlannedFaults } from "./PlannedFaults";

const fault = (id: number, forMs: number) => aRule(id, { action: { kind: "delay", ms: 5 }, forMs });

test("End now ends the planned faults, and no other rule", async () => {
  const file = ruleFile([aRule(1), fault(2, 600_000), fault(3, 3_600_000)]);
  const { user } = renderWith(<PlannedFaults />, file.mocks);
  const mark = await screen.findByRole("region", { name: "2 planned faults" });
  expect(mark.textContent).toContain("60 min left");
  await user.click(screen.getByRole("button", { name: "End now" }));
  await waitFor(() => expect(mark.isConnected).toBe(false));
  expect(file.ids()).toEqual([1]);
});

test("the mark counts down, and goes by itself", async () => {
  vi.useFakeTimers({ shouldAdvanceTime: true });
  renderWith(<PlannedFaults />, ruleFile([fault(1, 180_000)]).mocks);
  await screen.findByText("3 min left");
  await act(() => vi.advanceTimersByTimeAsync(90_000));
  screen.getByText(/^\d\d s left/);
  await act(() => vi.advanceTimersByTimeAsync(91_000));
  expect(screen.queryByText("Planned fault")).toBeNull();
});
