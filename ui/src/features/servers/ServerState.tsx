import {
  Circle,
  CircleDashed,
  CircleX,
  KeyRound,
  type LucideIcon,
  MessageCircleQuestion,
  Radio,
  TriangleAlert,
} from "lucide-react";
import type { BenchView } from "../../bindings";
import { CAUSES } from "../../lib/connections";
import { useServerStatus } from "../../lib/workbench/control";
import type { ServerRow } from "./rows";

type State = [word: string, icon: LucideIcon, tone?: "ok" | "warn" | "error"];

function stateOf({ lastRun, failedRun }: ServerRow, bench: BenchView | undefined): State | undefined {
  if (bench?.signIn) return ["sign in", KeyRound, "warn"];
  if (bench?.questions.length) return ["asks", MessageCircleQuestion, "warn"];
  if (failedRun) return ["failed", CircleX, "error"];
  if (bench?.phase.is === "running") return ["running", Circle, "ok"];
  if (bench?.phase.is === "starting") return ["starting", CircleDashed];
  const tone = lastRun?.diagnosis && CAUSES[lastRun.diagnosis.cause].tone;
  if (bench?.phase.is === "failed" || tone === "error") return ["failed", CircleX, "error"];
  if (tone) return ["warning", TriangleAlert, "warn"];
  return lastRun?.state === "running" ? ["in use", Radio] : undefined;
}

/** That a client has lost the server, or else what it is doing on the workbench, or how its last connection went. */
export function ServerState({ row, compact }: { row: ServerRow; compact?: boolean }) {
  const state = stateOf(row, useServerStatus(row.key));
  if (!state) return null;
  const [word, Icon, tone] = state;
  return (
    <span className="server-state" data-state={word} data-tooltip={compact ? word : undefined}>
      <Icon className={tone && `tone-${tone}`} {...(compact && { role: "img", "aria-label": word })} />
      {!compact && word}
    </span>
  );
}
