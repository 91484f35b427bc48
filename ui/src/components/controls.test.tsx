import { useQuery } from "@tanstack/react-query";
import { screen } from "@testing-library/react";
import { useState } from "react";
import { expect, test, vi } from "vitest";
import { commands } from "../bindings";
import { useActions } from "../lib/actions/registry";
import { dataOf } from "../lib/data/ipc";
import { keys } from "../lib/data/keys";
import { useDraft } from "../lib/drafts";
import { mockCommands, problem } from "../testing/ipc";
import { renderWith } from "../testing/render";
import { Button } from "./Button";
import { Checkbox } from "./Checkbox";
import { Input } from "./Input";
import { Loaded } from "./Loaded";
import { Segmented } from "./Segmented";
import { Select } from "./Select";
import { SplitPane } from "./SplitPane";
import { Tabs } from "./Tabs";

test("a select gives values of any type, and leaves letters to the screen while it is closed", async () => {
  const [onChange, onKey] = [vi.fn(), vi.fn()];
  const options = [
    { value: 30, label: "30 days" },
    { value: null, label: "Always" },
  ];
  function Screen() {
    useActions("Test", [{ keys: ["a"], run: onKey }]);
    return <Select label="Keep" value={30} options={options} onChange={onChange} />;
  }
  const { user } = renderWith(<Screen />);
  await user.click(screen.getByRole("combobox", { name: "Keep" }));
  await user.click(screen.getByRole("option", { name: "Always" }));
  await vi.waitFor(() => expect(document.activeElement?.textContent).toBe("30 days"));
  await user.keyboard("a");
  expect([onChange.mock.calls, onKey.mock.calls.length]).toEqual([[[null]], 1]);

  await user.keyboard("{Enter}");
  await vi.waitFor(() => expect(document.activeElement?.role).toBe("option"));
  await user.keyboard("{ArrowDown}{Enter}");
  expect(onChange.mock.calls).toEqual([[null], [null]]);
});

test("typed text outlives its tab until it is discarded, and Esc leaves the field", async () => {
  function Form({ subject }: { subject: string }) {
    const [text, setText, discard] = useDraft(`note ${subject}`, "");
    return (
      <>
        <Input aria-label="Note" value={text} onChange={setText} />
        <Button onClick={discard}>Discard</Button>
      </>
    );
  }
  function Screen() {
    const [tab, setTab] = useState("a");
    return (
      <Tabs
        label="Notes"
        value={tab}
        onChange={setTab}
        tabs={["a", "b"].map((value) => ({ value, label: value }))}
      >
        <Form subject={tab} />
      </Tabs>
    );
  }
  const { user } = renderWith(<Screen />);
  const field = () => screen.getByRole<HTMLInputElement>("textbox");
  await user.type(field(), "half a thought{Escape}");
  expect(document.activeElement).not.toBe(field());
  await user.click(screen.getByRole("tab", { name: "b" }));
  expect(field().value).toBe("");
  await user.keyboard("{ArrowLeft}");
  await screen.findByDisplayValue("half a thought");
  await user.click(screen.getByRole("button", { name: "Discard" }));
  expect(field().value).toBe("");
});

test("a part keeps its height while it loads, fails and is shown", async () => {
  function Servers() {
    const query = useQuery({
      queryKey: keys.counts("servers"),
      queryFn: () => dataOf(commands.listServers()),
    });
    return (
      <Loaded query={query} what="the servers" height={52}>
        {(names) => names.join()}
      </Loaded>
    );
  }
  const { user, container } = renderWith(<Servers />, {
    listServers: () => Promise.reject(problem("locked")),
  });
  const { style } = container.firstElementChild as HTMLElement;
  screen.getByText("Reading the servers…");
  expect(style.height).toBe("52px");
  await screen.findByText("locked");
  expect(style.height).toBe("52px");
  mockCommands({ listServers: () => ["shop"] });
  await user.click(screen.getByRole("button", { name: "Try again" }));
  await screen.findByText("shop");
  expect(style.minHeight).toBe("52px");
});

test("a split pane's side comes and goes while its main pane stays mounted", () => {
  const split = (side: string | null) => (
    <SplitPane id="test" label="Resize the call" side={side} size={300}>
      <p>rows</p>
    </SplitPane>
  );
  const { rerender } = renderWith(split(null));
  const rows = screen.getByText("rows");
  expect(screen.queryByRole("separator")).toBeNull();
  rerender(split("a call"));
  screen.getByRole("separator", { name: "Resize the call" });
  expect(screen.getByText("rows")).toBe(rows);
});

test("what was deleted says so, and offers no retry", async () => {
  function Call() {
    const query = useQuery({ queryKey: keys.counts("call"), queryFn: () => dataOf(commands.getCall(4)) });
    return (
      <Loaded query={query} what="this call" gone="It is gone">
        {() => "The call"}
      </Loaded>
    );
  }
  renderWith(<Call />, { getCall: () => Promise.reject(problem("no call 4", "not_found")) });
  await screen.findByText("It is gone");
  expect(screen.queryByRole("button")).toBeNull();
});

test("Ctrl Enter reaches the screen from any control", async () => {
  const [send, onChange] = [vi.fn(), vi.fn()];
  const options = [{ value: "form", label: "Form" }];
  function Form() {
    useActions("Form", [{ keys: ["mod+enter"], run: send }]);
    return (
      <>
        <Checkbox aria-label="Force" checked onChange={onChange} />
        <Segmented label="View" value="form" options={options} onChange={onChange} />
        <Select label="Kind" value="form" options={options} onChange={onChange} />
        <Input aria-label="Name" value="" onChange={onChange} />
      </>
    );
  }
  const { user } = renderWith(<Form />);
  for (const role of ["checkbox", "radio", "combobox", "textbox"]) {
    send.mockClear();
    const control = screen.getByRole(role);
    control.focus();
    await user.keyboard("{Control>}{Enter}{/Control}");
    expect(send, role).toHaveBeenCalledOnce();
  }
  expect(onChange).not.toHaveBeenCalled();
  expect(screen.queryByRole("listbox")).toBeNull();
});
