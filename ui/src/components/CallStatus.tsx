import {
  Ban,
  Check,
  CircleDashed,
  CircleX,
  type LucideIcon,
  Minus,
  OctagonAlert,
  TimerOff,
  Unplug,
} from "lucide-react";
import { type Call, FAILURES, type Status } from "../bindings";
import "./CallStatus.css";

interface Look {
  word: string;
  icon: LucideIcon;
  meaning: string;
  /** Never false, so that it can be an attribute. */
  failed?: true;
}

const look = (status: Status, word: string, icon: LucideIcon, meaning: string): Look => ({
  word,
  icon,
  meaning,
  failed: FAILURES.some((failure) => failure === status) || undefined,
});

export const STATUSES: Record<Status, Look> = {
  ok: look("ok", "ok", Check, "The call succeeded."),
  pending: look("pending", "running", CircleDashed, "No response has come yet."),
  cancelled: look("cancelled", "cancelled", Ban, "The call was cancelled before its response."),
  closed: look(
    "closed",
    "closed",
    Minus,
    "A subscription ended or a discovery request was refused. That is no failure.",
  ),
  tool_error: look("tool_error", "tool error", CircleX, "The tool ran and reported a failure."),
  rpc_error: look("rpc_error", "RPC error", OctagonAlert, "The request got a JSON-RPC error."),
  lost: look("lost", "no response", Unplug, "The connection ended before a response came."),
};

const TIMED_OUT = look("lost", "timed out", TimerOff, "Its sender stopped waiting before a response came.");

export const timedOut = ({ errorType }: Call) => errorType === "timeout";
export const lookOf = (call: Call) => (timedOut(call) ? TIMED_OUT : STATUSES[call.status]);

/** What says more than the status does: an error's code, or how the transport failed. */
function particular({ status, errorType, httpStatus }: Call): string | null {
  if (status === "rpc_error" || errorType === "unreachable" || errorType === "unauthorized") return errorType;
  return errorType === "http_error" ? `HTTP ${httpStatus}` : null;
}

interface CallStatusProps {
  call: Call;
  badge?: boolean;
  /** Why it failed, if that is known better than from the call alone. */
  message?: string | null;
}

export function CallStatus({ call, badge, message = call.errorMessage }: CallStatusProps) {
  const { word, icon: Icon, meaning, failed } = lookOf(call);
  return (
    <span
      className="call-status"
      data-failed={failed}
      data-badge={badge}
      data-tooltip={message ? `${word}: ${message}` : meaning}
    >
      <Icon />
      <span className="truncate">{particular(call) ?? word}</span>
    </span>
  );
}
