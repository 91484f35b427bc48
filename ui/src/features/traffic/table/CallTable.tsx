import { useQuery } from "@tanstack/react-query";
import { ArrowUp } from "lucide-react";
import {
  type Ref,
  useCallback,
  useEffect,
  useImperativeHandle,
  useLayoutEffect,
  useRef,
  useState,
} from "react";
import { commands, PROGRESS_UPDATES } from "../../../bindings";
import { Button } from "../../../components/Button";
import { ErrorState, LoadingState } from "../../../components/EmptyState";
import { NoCalls } from "../../../components/NoCalls";
import { useServerColour } from "../../../components/ServerName";
import { useActions } from "../../../lib/actions/registry";
import { dataOf } from "../../../lib/data/ipc";
import { keys } from "../../../lib/data/keys";
import { countOf } from "../../../lib/format/quantities";
import { useParam } from "../../../lib/navigation/location";
import { selectCall } from "../view";
import { CallRow } from "./CallRow";
import { ColumnHeads } from "./ColumnHeads";
import {
  contentHeight,
  LINE_HEIGHT,
  lineContent,
  lineOfCall,
  pageAround,
  scrollTopShowing,
  visibleLines,
} from "./geometry";
import { NoMatch } from "./NoMatch";
import { ProgressRow } from "./ProgressRow";
import { firstPage, useListing } from "./useListing";
import { useViewport } from "./useViewport";
import "./CallTable.css";

export interface TableHandle {
  focus: () => void;
  /** Selects the call that many rows further down. */
  step: (by: number) => void;
}

export function CallTable({ ref }: { ref: Ref<TableHandle> }) {
  const selected = useParam("traffic", "call");
  const colourOf = useServerColour();
  const grid = useRef<HTMLTableElement>(null);
  const [body, viewport] = useViewport();
  const [page, setPage] = useState(firstPage);
  const [unfolded, setUnfolded] = useState<{ id: number; index: number } | null>(null);
  /** A row that the keyboard went to, which is selected once it has been read. */
  const [wanted, setWanted] = useState<number | null>(null);
  const list = useListing(page, selected !== null || unfolded !== null || viewport.scrollTop > 0);

  const { data: updates = [] } = useQuery({
    queryKey: keys.rows("progress", unfolded?.id),
    queryFn: () => (unfolded ? dataOf(commands.listProgress(unfolded.id)) : []),
    enabled: unfolded !== null,
  });
  const fold = unfolded && { index: list.indexOf(unfolded.id) ?? unfolded.index, lines: updates.length };
  const lines = list.length + (fold?.lines ?? 0);
  const { first, end, top } = visibleLines(lines, viewport);
  const firstIndex = lineContent(first, fold).index;
  const needed = pageAround(firstIndex, firstIndex + viewport.height / LINE_HEIGHT + 12);
  if (needed.offset !== page.offset || needed.limit !== page.limit) setPage(needed);

  // The selected row's place is remembered for when it has been scrolled out of the fetched page.
  const cursor = useRef<number | null>(null);
  const selectedIndex = list.outdated ? null : list.indexOf(selected);
  const wantedCall = wanted === null || list.outdated ? undefined : list.callAt(wanted);
  useLayoutEffect(() => {
    if (wantedCall) {
      selectCall(wantedCall.id);
      setWanted(null);
    } else if (selected === null || selectedIndex !== null) {
      cursor.current = selectedIndex;
    }
  }, [wantedCall, selected, selectedIndex]);

  const rewind = useCallback(() => {
    body.current?.scrollTo({ top: 0 });
    cursor.current = null;
    setUnfolded(null);
    setWanted(null);
  }, [body]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: another list starts at its top.
  useEffect(() => {
    rewind();
  }, [list.listing]);

  function goToRow(row: number) {
    if (list.length === 0) return;
    const index = Math.max(0, Math.min(row, list.length - 1));
    setWanted(index);
    const element = body.current;
    element?.scrollTo({
      top: scrollTopShowing(lineOfCall(index, fold), lines, { ...viewport, scrollTop: element.scrollTop }),
    });
  }
  function step(by: number) {
    const from = wanted ?? selectedIndex ?? cursor.current;
    goToRow(from === null ? lineContent(Math.ceil(viewport.scrollTop / LINE_HEIGHT), fold).index : from + by);
  }
  function showArrived() {
    list.showArrived();
    rewind();
  }
  const toggleFold = useCallback(
    (id: number, index: number) => setUnfolded((open) => (open?.id === id ? null : { id, index })),
    [],
  );
  useImperativeHandle(ref, () => ({ focus: () => grid.current?.focus(), step }));

  const selectedCall = selectedIndex === null ? undefined : list.callAt(selectedIndex);
  const rowsInView = Math.floor(viewport.height / LINE_HEIGHT) - 1;
  useActions("Traffic", [
    { keys: ["j", "down"], hint: "Move", run: () => step(1) },
    { keys: ["k", "up"], hint: "Move", run: () => step(-1) },
    { keys: ["pagedown"], run: () => step(rowsInView) },
    { keys: ["pageup"], run: () => step(-rowsInView) },
    { keys: ["home"], run: () => goToRow(0) },
    { keys: ["end"], run: () => goToRow(list.length - 1) },
    { keys: ["enter"], run: () => step(0), disabled: selected !== null },
    { label: "Show the new calls", keys: ["n"], run: showArrived, disabled: list.arrived === 0 },
    {
      label: "Fold or unfold its progress",
      keys: ["space", unfolded?.id === selected ? "left" : "right"],
      hint: "Progress",
      run: () => selectedCall && toggleFold(selectedCall.id, selectedIndex ?? 0),
      disabled: !selectedCall?.progress,
    },
  ]);

  function renderLine(line: number) {
    const { index, update } = lineContent(line, fold);
    const call = list.callAt(index);
    const progress = update === undefined ? undefined : updates[update];
    if (progress) {
      const leftOut = update === 0 ? (call?.progress?.updates ?? 0) - PROGRESS_UPDATES : 0;
      return <ProgressRow key={`progress ${progress.id}`} update={progress} call={call} leftOut={leftOut} />;
    }
    if (!call) return <tr key={`line ${line}`} className="call-row" data-odd={index % 2 === 1} />;
    return (
      <CallRow
        key={call.id}
        call={call}
        index={index}
        colour={colourOf(call.server)}
        selected={call.id === selected}
        unfolded={call.id === unfolded?.id}
        onToggleFold={toggleFold}
      />
    );
  }

  const isEmpty = list.error !== null || list.length === 0;
  return (
    <div className="call-list" data-empty={isEmpty}>
      <table
        ref={grid}
        className="call-table"
        // biome-ignore lint/a11y/noNoninteractiveElementToInteractiveRole: a table with a selection is a grid.
        role="grid"
        tabIndex={0}
        aria-label="Calls"
        aria-rowcount={list.length + 1}
        aria-busy={list.outdated}
        aria-activedescendant={selectedCall && `call-${selectedCall.id}`}
      >
        <ColumnHeads>
          {list.arrived > 0 && (
            <Button className="call-arrivals" icon={ArrowUp} chord="n" onClick={showArrived}>
              {countOf(list.arrived, "new call")}
            </Button>
          )}
        </ColumnHeads>
        <tbody ref={body}>
          <tr className="call-extent" style={{ height: contentHeight(lines) }} />
          <tr style={{ height: Math.max(top, 0) }} />
          {!isEmpty && Array.from({ length: end - first }, (_, offset) => renderLine(first + offset))}
        </tbody>
      </table>
      {list.error && <ErrorState title="Could not read the calls" error={list.error} onRetry={list.retry} />}
      {isEmpty &&
        !list.error &&
        (list.loading || list.total === undefined ? (
          <LoadingState>Reading the calls…</LoadingState>
        ) : list.total === 0 ? (
          <NoCalls />
        ) : (
          <NoMatch />
        ))}
    </div>
  );
}
