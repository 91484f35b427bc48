import {
  Ban,
  Check,
  CircleDashed,
  CircleX,
  type LucideIcon,
  Minus,
  OctagonAlert,
  Unplug,
} from "lucide-react";
import type { Call, Status } from "../bindings";
import "./CallStatus.css";

export const STATUSES: Record<Status, { word: string; icon: LucideIcon; meaning: string; failed?: true }> = {
  ok: { word: "ok", icon: Check, meaning: "The call succeeded." },
  pending: { word: "running", icon: CircleDashed, meaning: "No reply has come yet." },
  cancelled: { word: "cancelled", icon: Ban, meaning: "The call was cancelled before its reply." },
  closed: {
    word: "closed",
    icon: Minus,
    meaning: "A subscription ended or a discovery probe was refused. That is no failure.",
  },
  tool_error: {
    word: "tool error",
    icon: CircleX,
    meaning: "The tool ran and reported a failure.",
    failed: true,
  },
  rpc_error: {
    word: "RPC error",
    icon: OctagonAlert,
    meaning: "The request got a JSON-RPC error.",
    failed: true,
  },
  lost: { word: "lost", icon: Unplug, meaning: "The connection ended before a reply came.", failed: true },
};

/** What says more than the status does: an error's code, or how the transport failed. */
function particular({ status, errorType, httpStatus }: Call): string | null {
  if (status === "rpc_error" || errorType === "unreachable" || errorType === "unauthorized") return errorType;
  return errorType === "http_error" ? `HTTP ${httpStatus}` : null;
}

export function CallStatus({ call, badge }: { call: Call; badge?: boolean }) {
  const { word, icon: Icon, meaning, failed } = STATUSES[call.status];
  return (
    <span
      className="call-status"
      data-failed={failed}
      data-badge={badge}
      title={call.errorMessage ?? meaning}
    >
      <Icon />
      <span className="truncate">{particular(call) ?? word}</span>
    </span>
  );
}
