import { useMemo } from "react";
import type { OutputLine, Role } from "../../bindings";
import { withoutEscapes } from "../../lib/connections";
import { countOf } from "../../lib/format/quantities";
import { formatClock } from "../../lib/format/times";
import { TextBlock } from "../payload/TextBlock";

const SOURCES: Partial<Record<Role, string>> = {
  delivered: "[from Scry to the client] ",
  noise: "[not JSON-RPC] ",
  notification: "[notification] ",
  unmatched: "[response to no request] ",
};

interface OutputBlockProps {
  label: string;
  lines: OutputLine[];
  /** There are earlier lines. */
  cut: boolean;
  primary?: boolean;
}

/** Lines that belong to no call, each after its time. Those without a tag are stderr. */
export function OutputBlock({ label, lines, cut: isTail, primary }: OutputBlockProps) {
  const text = useMemo(
    () =>
      lines
        .map(
          ({ at, role, text, cut }) =>
            `${formatClock(at, "ms")} ${SOURCES[role] ?? ""}${withoutEscapes(text)}${cut ? " [cut]" : ""}`,
        )
        .join("\n"),
    [lines],
  );
  return (
    <TextBlock
      label={label}
      note={`${isTail ? "only the last " : ""}${countOf(lines.length, "line")}`}
      text={text}
      format="log"
      primary={primary}
    />
  );
}
