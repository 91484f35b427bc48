import { Copy, ScrollText } from "lucide-react";
import { useLayoutEffect, useRef } from "react";
import type { LogLine, OutputSource } from "../../bindings";
import { IconButton } from "../../components/Button";
import { EmptyState } from "../../components/EmptyState";
import { BlockFrame } from "../../components/payload/BlockFrame";
import { copyText } from "../../lib/clipboard";
import { withoutEscapes } from "../../lib/connections";
import { countOf } from "../../lib/format/quantities";
import { formatClock } from "../../lib/format/times";
import { useLog } from "../../lib/workbench/queries";
import type { ServerTabProps } from "./tabs";

const SOURCES: Record<OutputSource, string> = {
  start: "scry",
  stderr: "stderr",
  log: "log",
  notification: "notify",
  noise: "stdout",
};

export function LogBlock({ label, lines }: { label: string; lines: LogLine[] }) {
  const copy = () => copyText(lines.map(({ text }) => text).join("\n"), "log");
  return (
    <BlockFrame
      label={label}
      note={countOf(lines.length, "line")}
      tools={<IconButton icon={Copy} label="Copy" onClick={copy} />}
    >
      {lines.map(({ at, source, text }, index) => (
        <pre key={index} className="log-line">
          <span className="muted">{formatClock(at)}</span>
          <span className={source === "noise" ? "tone-warn" : "muted"}>{SOURCES[source]}</span>
          <span className={source === "start" ? "muted" : undefined}>{withoutEscapes(text)}</span>
        </pre>
      ))}
    </BlockFrame>
  );
}

/** Follows the end of the log, unless the reader has scrolled away from it. */
export function LogTab({ server, project }: ServerTabProps) {
  const lines = useLog({ name: server, project });
  const body = useRef<HTMLDivElement>(null);
  const atEnd = useRef(true);
  useLayoutEffect(() => {
    if (atEnd.current) body.current?.scrollTo({ top: body.current.scrollHeight });
  });
  if (lines.length === 0) {
    return (
      <EmptyState icon={ScrollText} title="Nothing printed yet">
        While the server runs here, its stderr and log messages appear as they come. Connections has earlier
        ones.
      </EmptyState>
    );
  }
  return (
    <div
      ref={body}
      className="pane-body"
      onScroll={({ currentTarget: { scrollTop, scrollHeight, clientHeight } }) => {
        atEnd.current = scrollHeight - scrollTop - clientHeight < 24;
      }}
    >
      <LogBlock label="Latest output" lines={lines} />
    </div>
  );
}
