import { useQuery } from "@tanstack/react-query";
import { ArrowUp } from "lucide-react";
import {
  type CSSProperties,
  type MouseEvent,
  type Ref,
  useCallback,
  useEffect,
  useEffectEvent,
  useImperativeHandle,
  useLayoutEffect,
  useRef,
  useState,
} from "react";
import { commands, type ListedCall, PROGRESS_UPDATES } from "../../../bindings";
import { Button } from "../../../components/Button";
import { ContextMenu } from "../../../components/ContextMenu";
import { ErrorState, LoadingState } from "../../../components/EmptyState";
import { NoCalls } from "../../../components/NoCalls";
import { useServerColour } from "../../../components/ServerName";
import { MENU_KEYS, openMenuOf } from "../../../lib/actions/menuKey";
import { useActions } from "../../../lib/actions/registry";
import { dataOf } from "../../../lib/data/ipc";
import { keys } from "../../../lib/data/keys";
import { countOf } from "../../../lib/format/quantities";
import { useParam } from "../../../lib/navigation/location";
import { CallMenuItems } from "../CallMenuItems";
import { selectCall } from "../view";
import { CallRow } from "./CallRow";
import { ColumnHeads, ColumnMenuItems } from "./ColumnHeads";
import { GAP } from "./columns";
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
import { useColumns } from "./useColumns";
import { firstPage, useListing } from "./useListing";
import { usePosition } from "./usePosition";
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
  /** Null for the menu of the columns. */
  const [menuCall, setMenuCall] = useState<ListedCall | null>(null);
  const [isMenuOpen, setMenuOpen] = useState(false);
  const list = useListing(
    page,
    selected !== null || unfolded !== null || isMenuOpen || viewport.scrollTop > 0,
  );
  const columns = useColumns(viewport.width, list.calls, list.readListing);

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

  // A call that was selected elsewhere, or before this screen was left, is scrolled to once.
  const [revealed, setRevealed] = useState<number | null>(null);
  const isSought = selected !== revealed && !list.outdated && list.length > 0;
  const position = usePosition(list, isSought && selectedIndex === null ? selected : null);
  const reveal = useEffectEvent((index: number | null) => {
    setRevealed(selected);
    const element = body.current;
    if (index === null || !element) return;
    const [line, now] = [lineOfCall(index, fold), { ...viewport, scrollTop: element.scrollTop }];
    if (Math.abs(scrollTopShowing(line, lines, now) - now.scrollTop) < LINE_HEIGHT) return;
    const centred = Math.min(line + Math.floor(rowsInView / 2), lines - 1);
    element.scrollTo({ top: scrollTopShowing(centred, lines, { ...viewport, scrollTop: 0 }) });
  });
  const found = !isSought ? undefined : selected === null ? null : (selectedIndex ?? position);
  useEffect(() => {
    if (found !== undefined) reveal(found);
  }, [found]);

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
    goToRow(from === null ? firstInView() : from + by);
  }
  const firstInView = () => lineContent(Math.ceil(viewport.scrollTop / LINE_HEIGHT), fold).index;
  function chooseMenu(event: MouseEvent) {
    const target = event.target as Element;
    const call = list.callAt(
      Number(target.closest("[data-index]")?.getAttribute("data-index") ?? Number.NaN),
    );
    if (call || target.closest("thead")) setMenuCall(call ?? null);
    else event.preventDefault();
  }
  function openMenu() {
    const head = document.activeElement?.closest(".call-table th");
    const rowOf = (index: number | null) => body.current?.querySelector(`[data-index="${index}"] .cell-tool`);
    openMenuOf(head ?? rowOf(selectedIndex) ?? rowOf(firstInView()));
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
    { keys: MENU_KEYS, run: openMenu },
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
    if (!call) return <tr key={`line ${line}`} aria-hidden className="call-row" data-odd={index % 2 === 1} />;
    return (
      <CallRow
        key={call.id}
        call={call}
        index={index}
        widths={columns.widths}
        colour={colourOf(call.server)}
        hasMenu={isMenuOpen && call.id === menuCall?.id}
        selected={call.id === selected}
        unfolded={call.id === unfolded?.id}
        onToggleFold={toggleFold}
      />
    );
  }

  const isEmpty = list.error !== null || list.length === 0;
  const style = {
    "--columns": Object.values(columns.widths)
      .map((width) => `${width}px`)
      .join(" "),
    "--time": `${columns.widths.time ?? 56}px`,
    "--gap": `${GAP}px`,
  } as CSSProperties;
  return (
    <div className="call-list" data-empty={isEmpty}>
      <ContextMenu
        label={menuCall ? "Call" : "Columns"}
        items={menuCall ? <CallMenuItems call={menuCall} /> : <ColumnMenuItems columns={columns} />}
        onOpenChange={setMenuOpen}
      >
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
          style={style}
          onContextMenu={chooseMenu}
        >
          <ColumnHeads columns={columns}>
            {list.arrived > 0 && (
              <Button className="call-arrivals" icon={ArrowUp} chord="n" onClick={showArrived}>
                {countOf(list.arrived, "new call")}
              </Button>
            )}
          </ColumnHeads>
          <tbody ref={body}>
            <tr aria-hidden className="call-extent" style={{ height: contentHeight(lines) }} />
            <tr aria-hidden style={{ height: Math.max(top, 0) }} />
            {!isEmpty && Array.from({ length: end - first }, (_, offset) => renderLine(first + offset))}
          </tbody>
        </table>
      </ContextMenu>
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
