import { Command, defaultFilter } from "cmdk";
import { Search } from "lucide-react";
import { useRef, useState } from "react";
import { KeyCap } from "../components/KeyCap";
import { type Action, useActionGroups, useActions } from "../lib/actions/registry";
import { announceFailure } from "../lib/announce";
import { useServers } from "../lib/data/queries";
import { editFilter } from "../lib/filter";
import { openScreen } from "../lib/navigation/location";
import "../components/Dialog.css";
import "./Palette.css";

/** Letters scattered over a label score below this; such a match would take Enter away from a search. */
const WEAKEST_MATCH = 0.1;

/** In the top bar's own scope, whatever a link has made of this screen's. */
const listCalls = (filter: string, sort?: "duration" | "size") => openScreen("traffic", { filter, sort });

function Choices({ onChoose }: { onChoose: (run: () => void) => void }) {
  const [search, setSearch] = useState("");
  const registered = Object.values(useActionGroups());
  const servers = useServers().data ?? [];
  const shortcuts: Action[] = [
    { label: "Failed calls", run: () => listCalls("status:error") },
    { label: "Slowest calls", run: () => listCalls("", "duration") },
    { label: "Largest results", run: () => listCalls("", "size") },
    ...servers.map((name) => ({
      label: `Calls to ${name}`,
      run: () =>
        void editFilter("", { do: "term", key: "server", value: name }).then(
          listCalls,
          announceFailure("show the calls"),
        ),
    })),
  ];

  const text = search.trim();
  const choices = [...registered, { title: "Show", actions: shortcuts }]
    .flatMap(({ title, actions }) =>
      actions.flatMap(({ label, keys, run }) =>
        label && run
          ? [{ title, label, chord: keys?.[0], run, score: text ? defaultFilter(label, text, [title]) : 1 }]
          : [],
      ),
    )
    .filter((choice) => choice.score >= WEAKEST_MATCH)
    .sort((a, b) => b.score - a.score);
  if (text) {
    const label = `Search calls for “${text}”`;
    choices.push({ title: "Search", label, chord: undefined, run: () => listCalls(text), score: 0 });
  }

  return (
    <>
      <div className="palette-field">
        <Search />
        <Command.Input value={search} onValueChange={setSearch} placeholder="Search calls or run a command" />
        <KeyCap chord="esc" boxed />
      </div>
      <Command.List>
        {[...new Set(choices.map((choice) => choice.title))].map((title) => (
          <Command.Group key={title} heading={title}>
            {choices
              .filter((choice) => choice.title === title)
              .map(({ label, chord, run }) => (
                <Command.Item
                  key={label}
                  className="menu-item"
                  value={`${title} ${label}`}
                  onSelect={() => onChoose(run)}
                >
                  <span className="truncate">{label}</span>
                  {chord && <KeyCap chord={chord} />}
                </Command.Item>
              ))}
          </Command.Group>
        ))}
      </Command.List>
    </>
  );
}

export function Palette() {
  const [open, setOpen] = useState(false);
  const origin = useRef<Element | null>(null);

  function show(next: boolean) {
    if (next) origin.current = document.activeElement;
    else setTimeout(() => origin.current instanceof HTMLElement && origin.current.focus());
    setOpen(next);
  }
  useActions("View", [{ keys: ["mod+k"], run: () => show(!open), global: open }]);

  function choose(run: () => void) {
    show(false);
    // The dialog holds the focus until it is gone, and an action may want to move it.
    setTimeout(run);
  }

  return (
    <>
      <button type="button" className="palette-button" aria-haspopup="dialog" onClick={() => show(true)}>
        <Search />
        <span className="truncate">Search or run a command</span>
        <KeyCap chord="mod+k" />
      </button>
      <Command.Dialog
        open={open}
        onOpenChange={show}
        label="Command palette"
        shouldFilter={false}
        vimBindings={false}
        loop
        overlayClassName="dialog-overlay"
        contentClassName="popover dialog palette"
      >
        <Choices onChoose={choose} />
      </Command.Dialog>
    </>
  );
}
