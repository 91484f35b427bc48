import { act, fireEvent, screen, waitFor } from "@testing-library/react";
import { useState } from "react";
import { expect, test, vi } from "vitest";
import { type Action, useActions } from "../lib/actions/registry";
import { announce, announceFailure } from "../lib/announce";
import { confirm } from "../lib/confirm";
import { clipboard } from "../testing/ipc";
import { renderWith } from "../testing/render";
import { Button } from "./Button";
import { ContextMenu } from "./ContextMenu";
import { Dialog } from "./Dialog";
import { MenuItem } from "./Menu";

function Keys({ actions }: { actions: Action[] }) {
  useActions("Test", actions);
  return null;
}

const toasts = () => [...document.querySelectorAll(".toast")].map((toast) => toast.textContent);

test("news goes by itself, and an error stays until it is dismissed", () => {
  vi.useFakeTimers();
  renderWith(null);
  act(() => {
    announceFailure("save")(new Error("disk is full"));
    announceFailure("save")(new Error("disk is full"));
    announce("Copied");
  });
  expect(toasts()).toEqual(["Could not save: disk is full", "Copied"]);
  act(() => void vi.advanceTimersByTime(600_000));
  expect(toasts()).toEqual(["Could not save: disk is full"]);
  fireEvent.click(screen.getByRole("button", { name: "Dismiss" }));
  expect(toasts()).toEqual([]);
});

test("an error can be copied, and an Esc for the screen leaves it alone", async () => {
  const close = vi.fn();
  const { user } = renderWith(<Keys actions={[{ keys: ["esc"], run: close }]} />);
  act(() => announce("Could not save", { failed: true }));
  await user.keyboard("{Escape}");
  expect([close.mock.calls.length, toasts()]).toEqual([1, ["Could not save"]]);

  await user.click(screen.getByRole("button", { name: "Copy the error" }));
  expect(clipboard).toEqual(["Could not save"]);
  await user.keyboard("{Escape}");
  expect(toasts()).not.toContain("Could not save");
  expect(close).toHaveBeenCalledOnce();
  await user.keyboard("{Escape}");
  expect(close).toHaveBeenCalledTimes(2);
});

test("a confirmation starts on Cancel, holds chords back, and takes no second click of a double click", async () => {
  const [answered, send] = [vi.fn(), vi.fn()];
  const ask = () =>
    confirm({ title: "Delete it?", body: "It is gone for good.", action: "Delete" }).then(answered);
  const { user } = renderWith(
    <>
      <Keys actions={[{ keys: ["mod+enter"], run: send }]} />
      <Button onClick={ask}>Ask</Button>
    </>,
  );
  const opener = screen.getByRole("button", { name: "Ask" });
  await user.click(opener);
  expect(document.activeElement?.textContent).toBe("Cancel");
  for (const name of ["Cancel", "Delete"])
    fireEvent.click(screen.getByRole("button", { name }), { detail: 2 });
  await user.keyboard("{Control>}{Enter}{/Control}");
  expect([answered.mock.calls, send.mock.calls]).toEqual([[], []]);

  await user.keyboard("{Escape}");
  await waitFor(() => expect(document.activeElement).toBe(opener));
  await user.click(opener);
  await user.click(screen.getByRole("button", { name: "Delete" }));
  expect(answered.mock.calls).toEqual([[false], [true]]);
});

test("in a dialog only its own keys work, and Esc closes it even under a tooltip", async () => {
  const [behind, inside] = [vi.fn(), vi.fn()];
  function Screen() {
    const [open, setOpen] = useState(true);
    return (
      <>
        {open && (
          <Dialog title="Rename" onClose={() => setOpen(false)}>
            <Keys actions={[{ keys: ["mod+s"], run: inside }]} />
          </Dialog>
        )}
        <Keys actions={[{ keys: ["mod+s", "mod+r"], run: behind }]} />
      </>
    );
  }
  const { user } = renderWith(<Screen />);
  await user.keyboard("{Control>}sr{/Control}");
  expect([inside.mock.calls.length, behind.mock.calls.length]).toEqual([1, 0]);

  await user.hover(screen.getByRole("button", { name: "Close" }));
  await screen.findByRole("tooltip");
  await user.keyboard("{Escape}");
  expect(screen.queryByRole("dialog")).toBeNull();
  await user.keyboard("{Control>}s{/Control}");
  expect(behind).toHaveBeenCalledOnce();
});

test("a tooltip describes what Tab has reached, and goes with it", async () => {
  const { user, rerender } = renderWith(<Button data-tooltip="Holds the view still">Pause</Button>);
  await user.tab();
  await screen.findByRole("button", { name: "Pause", description: "Holds the view still" });
  rerender(null);
  await waitFor(() => expect(screen.queryByRole("tooltip")).toBeNull());
});

test("a right click opens a menu, which keeps the screen's keys to itself", async () => {
  const [pin, behind] = [vi.fn(), vi.fn()];
  const items = (
    <>
      <MenuItem disabled onSelect={behind}>
        Replay
      </MenuItem>
      <MenuItem chord="shift+p" onSelect={pin}>
        Pin
      </MenuItem>
    </>
  );
  const { user } = renderWith(
    <ContextMenu label="Call" items={items}>
      <p>
        a call <Keys actions={[{ keys: ["down", "mod+r"], run: behind }]} />
      </p>
    </ContextMenu>,
  );
  await user.pointer({ keys: "[MouseRight]", target: screen.getByText("a call") });
  await user.keyboard("{Control>}r{/Control}{ArrowDown}{Enter}");
  expect([pin.mock.calls.length, behind.mock.calls.length]).toEqual([1, 0]);
});
