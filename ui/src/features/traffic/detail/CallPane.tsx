import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ChevronDown, ChevronUp, Copy, ListFilter, Maximize2, Minimize2, X } from "lucide-react";
import { useLayoutEffect, useRef, useState } from "react";
import type { CallDetail } from "../../../bindings";
import { Button, IconButton } from "../../../components/Button";
import { CallDuration } from "../../../components/CallDuration";
import { CallStatus } from "../../../components/CallStatus";
import { ErrorState, LoadingState } from "../../../components/EmptyState";
import { Pane } from "../../../components/Pane";
import { ServerName, useServerColour } from "../../../components/ServerName";
import { Tabs } from "../../../components/Tabs";
import { useActions } from "../../../lib/actions/registry";
import { announceFailure } from "../../../lib/announce";
import { copyText } from "../../../lib/clipboard";
import { filterTerm } from "../../../lib/filter";
import { formatBytes } from "../../../lib/format/quantities";
import { formatMoment } from "../../../lib/format/times";
import { CallToolButtons, CallToolPanel, useHasCallTool } from "../replay/CallTools";
import { selectCall, setFilter } from "../view";
import { useShowInAgents } from "./MadeBy";
import { usePinAndDelete } from "./PinAndDelete";
import { callQuery, whenRead } from "./readCall";
import { TABS } from "./tabs";
import "./CallPane.css";

/** A finished call with more text than this is not read again whenever the store changes. */
const REREAD_LIMIT = 200_000;

function isSettled(detail: CallDetail | undefined): boolean {
  if (!detail || detail.call.status === "pending" || detail.call.source === "transcript") return false;
  return (detail.result?.length ?? 0) + (detail.arguments?.length ?? 0) > REREAD_LIMIT;
}

interface CallPaneProps {
  id: number;
  onStep: (by: number) => void;
}

export function CallPane({ id, onStep }: CallPaneProps) {
  const [tab, setTab] = useState(0);
  const [wide, setWide] = useState(false);
  const body = useRef<HTMLDivElement>(null);
  const colourOf = useServerColour();
  const hasTool = useHasCallTool();
  const {
    data: detail,
    error,
    isPlaceholderData: isPrevious,
    refetch,
  } = useQuery({
    ...callQuery(id),
    placeholderData: keepPreviousData,
    staleTime: (query) => (isSettled(query.state.data) ? "static" : Number.POSITIVE_INFINITY),
  });

  const call = detail?.call;
  const answer = detail?.result ?? detail?.error;
  const close = () => selectCall(null);
  const turn = (by: number) => setTab((tab + by + TABS.length) % TABS.length);
  const onCall = (act: (detail: CallDetail) => void) => () =>
    void whenRead(id).then(act, announceFailure("read the call"));
  const copyResult = onCall(({ result, error }) => {
    const text = result ?? error;
    if (text) copyText(text, "result");
  });
  const copyArguments = onCall((detail) => detail.arguments && copyText(detail.arguments, "arguments"));
  const showSimilar = onCall(({ call }) => {
    const what = call.tool ? filterTerm("tool", call.tool) : filterTerm("method", call.method);
    setWide(false);
    setFilter(`${filterTerm("server", call.server)} ${what}`);
  });
  const scroll = (pages: number) => body.current?.scrollBy({ top: pages * 0.8 * body.current.clientHeight });
  useActions("Call", [
    { label: "Previous tab", keys: ["["], hint: "Switch tab", run: () => turn(-1) },
    { label: "Next tab", keys: ["]"], hint: "Switch tab", run: () => turn(1) },
    { label: "Copy the result", keys: ["c"], run: copyResult, disabled: !answer && !isPrevious },
    {
      label: "Copy the arguments",
      keys: ["shift+c"],
      run: copyArguments,
      disabled: !detail?.arguments && !isPrevious,
    },
    { label: "Show calls to the same tool", keys: ["t"], run: showSimilar },
    {
      label: wide ? "Shrink the call" : "Widen the call",
      keys: ["f"],
      hint: wide ? "Shrink" : "Widen",
      run: () => setWide(!wide),
    },
    { keys: ["shift+j", "shift+down"], run: () => scroll(1) },
    { keys: ["shift+k", "shift+up"], run: () => scroll(-1) },
    { label: "Close the call", keys: ["esc"], hint: "Close", run: wide ? () => setWide(false) : close },
  ]);

  useShowInAgents(isPrevious ? undefined : call);
  const keeping = usePinAndDelete(id, call);

  // biome-ignore lint/correctness/useExhaustiveDependencies: another call starts at its top.
  useLayoutEffect(() => {
    body.current?.scrollTo({ top: 0 });
  }, [call?.id]);

  const current = TABS[tab] ?? TABS[0];
  return (
    <Pane label="Call" wide={wide}>
      <header className="pane-head">
        <div className="pane-title">
          <h2 className="mono truncate">{call && (call.tool ?? call.method)}</h2>
          {call && <CallStatus call={call} badge />}
          <div className="pane-buttons">
            {keeping.buttons}
            <IconButton icon={ChevronUp} label="Previous call" chord="k" onClick={() => onStep(-1)} />
            <IconButton icon={ChevronDown} label="Next call" chord="j" onClick={() => onStep(1)} />
            <IconButton
              icon={wide ? Minimize2 : Maximize2}
              label={wide ? "Shrink" : "Widen"}
              chord="f"
              onClick={() => setWide(!wide)}
            />
            <IconButton icon={X} label="Close" chord="esc" onClick={close} />
          </div>
        </div>
        {call && (
          <>
            <p className="call-summary">
              <ServerName name={call.server} colour={colourOf(call.server)} />
              <span>{formatMoment(call.startedAt, "ms")}</span>
              {call.durationMs != null && (
                <span>
                  <CallDuration ms={call.durationMs} source={call.source} />
                </span>
              )}
              {call.resultBytes != null && <span>{formatBytes(call.resultBytes)}</span>}
              {call.httpStatus != null && call.errorType !== "http_error" && (
                <span>HTTP {call.httpStatus}</span>
              )}
              {call.source === "transcript" && <span className="truncate">transcript</span>}
            </p>
            <div className="call-buttons">
              <CallToolButtons id={id} />
              <Button
                icon={Copy}
                chord="c"
                disabled={!answer}
                data-tooltip="Copy the result"
                onClick={copyResult}
              >
                Copy
              </Button>
              <IconButton
                icon={ListFilter}
                label={`Show calls to the same ${call.tool ? "tool" : "method"}`}
                chord="t"
                onClick={showSimilar}
              />
            </div>
          </>
        )}
      </header>
      {keeping.question}
      {error && <ErrorState title="Could not read this call" error={error} onRetry={refetch} />}
      {!error && (!detail || (hasTool && isPrevious)) && <LoadingState>Reading the call…</LoadingState>}
      {!error && detail && hasTool && !isPrevious && <CallToolPanel detail={detail} />}
      {!error && detail && !hasTool && (
        <Tabs
          label="Parts of the call"
          value={current.title}
          tabs={TABS.map(({ title, count, badge: Badge }) => ({
            value: title,
            label: title,
            badge: (
              <>
                <span className="muted">{count?.(detail) || ""}</span>
                {Badge && <Badge detail={detail} />}
              </>
            ),
          }))}
          onChange={(title) => setTab(TABS.findIndex((tab) => tab.title === title))}
          panel={{ ref: body, className: "pane-body" }}
        >
          <current.component key={detail.call.id} detail={detail} />
        </Tabs>
      )}
    </Pane>
  );
}
