import { GripVertical, Pencil, Plus } from "lucide-react";
import { type PointerEvent, useState } from "react";
import { commands, type LibraryOutline, type SavedFilter } from "../../../bindings";
import { IconButton } from "../../../components/Button";
import { PickRow } from "../../../components/PickRow";
import { useActions } from "../../../lib/actions/registry";
import { announceFailure } from "../../../lib/announce";
import { queryClient, refreshLibrary } from "../../../lib/data/client";
import { dataOf } from "../../../lib/data/ipc";
import { keys } from "../../../lib/data/keys";
import { useParam } from "../../../lib/navigation/location";
import { ALL, NEW_FILTER, showFilterForm, showSection } from "./view";

function moved<Item>(items: Item[], from: number, to: number): Item[] {
  const others = items.filter((_, at) => at !== from);
  return [...others.slice(0, to), ...items.slice(from, from + 1), ...others.slice(to)];
}

/** Orders are saved one after another, so that the last key press wins. */
let saving = Promise.resolve();

function saveOrder(filters: SavedFilter[]) {
  queryClient.setQueryData<LibraryOutline>(
    keys.library("outline"),
    (outline) => outline && { ...outline, filters },
  );
  saving = saving
    .then(() => dataOf(commands.reorderFilters(filters.map(({ id }) => id))))
    .catch(announceFailure("save the order"))
    .then(refreshLibrary);
}

/** The saved filters, in the order that agents see too. */
export function FilterList({ filters }: { filters: SavedFilter[] }) {
  const chosen = useParam("playbook", "savedFilter");
  const [drag, setDrag] = useState<{ from: number; to: number; startY: number } | null>(null);
  const at = filters.findIndex(({ id }) => id === chosen);
  const within = (index: number) => Math.min(filters.length - 1, Math.max(0, index));
  const move = (from: number, to: number) => from !== to && saveOrder(moved(filters, from, to));
  useActions("Filters", [
    { label: "New filter", keys: ["f"], run: () => showFilterForm(NEW_FILTER) },
    { label: "Edit the filter", run: () => showFilterForm(chosen), disabled: at < 0 },
    {
      label: "Move the filter up",
      keys: ["shift+up"],
      hint: "Move filter",
      run: () => move(at, within(at - 1)),
      disabled: at < 0,
    },
    {
      label: "Move the filter down",
      keys: ["shift+down"],
      hint: "Move filter",
      run: () => move(at, within(at + 1)),
      disabled: at < 0,
    },
  ]);

  // Pointer events, because on Windows the web view's own dragging is given over to dropped files.
  const dragging = (from: number) => ({
    onPointerDown(event: PointerEvent) {
      if (event.button !== 0) return;
      event.currentTarget.setPointerCapture(event.pointerId);
      setDrag({ from, to: from, startY: event.clientY });
    },
    onPointerMove({ clientY, currentTarget }: PointerEvent) {
      if (drag)
        setDrag({
          ...drag,
          to: within(drag.from + Math.round((clientY - drag.startY) / currentTarget.clientHeight)),
        });
    },
    onPointerUp() {
      if (drag) move(drag.from, drag.to);
      setDrag(null);
    },
    onPointerCancel: () => setDrag(null),
  });
  const shown = drag ? moved(filters, drag.from, drag.to) : filters;

  return (
    <section className="filter-list" aria-label="Filters">
      <h3>
        Filters
        <IconButton icon={Plus} label="New filter" chord="f" onClick={() => showFilterForm(NEW_FILTER)} />
      </h3>
      {filters.map((filter, index) => (
        // The rows keep their places in the page during a drag, because moving one would end its capture.
        <div
          key={filter.id}
          className="filter-row"
          data-dragged={drag?.from === index}
          style={{ order: shown.indexOf(filter) }}
        >
          <PickRow
            current={filter.id === chosen}
            data-tooltip={filter.description}
            onClick={() => showSection({ ...ALL, savedFilter: filter.id })}
            {...dragging(index)}
          >
            <GripVertical />
            <span className="truncate">{filter.name}</span>
          </PickRow>
          <IconButton icon={Pencil} label={`Edit ${filter.name}`} onClick={() => showFilterForm(filter.id)} />
        </div>
      ))}
    </section>
  );
}
