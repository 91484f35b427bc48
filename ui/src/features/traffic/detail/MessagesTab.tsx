import { useQuery } from "@tanstack/react-query";
import { ChevronDown, ChevronRight } from "lucide-react";
import { useState } from "react";
import { type Call, type CallDetail, commands, type Frame, type Role } from "../../../bindings";
import { Banner } from "../../../components/Banner";
import { Loaded } from "../../../components/Loaded";
import { TextBlock } from "../../../components/payload/TextBlock";
import { dataOf } from "../../../lib/data/ipc";
import { keys } from "../../../lib/data/keys";
import { formatBytes, formatDuration } from "../../../lib/format/quantities";
import { msBetween } from "../../../lib/format/times";

const ROLE_WORDS: Partial<Record<Role, string>> = {
  interim: "interim response",
  late: "late response",
  poll: "task request",
  delivered: "as the client got it",
};
/** A larger message, or any of a longer exchange, is read only when the user opens it. */
const OPEN_UP_TO_BYTES = 20_000;
const OPEN_UP_TO_MESSAGES = 4;

function wayOf({ role, direction }: Frame, { edit, status }: Call) {
  if (role === "delivered") return "Scry → client";
  if (direction === "server_to_client") return "server → client";
  // A call that a restart cut off had been sent.
  return edit?.intervention === "answered" && status !== "lost" ? "client → Scry" : "client → server";
}

function MessageText({ frame, primary }: { frame: Frame; primary: boolean }) {
  const query = useQuery({
    queryKey: keys.stored("frame", frame.id),
    queryFn: () => dataOf(commands.getFrame(frame.id)),
    gcTime: 0,
  });
  return (
    <Loaded query={query} what="this message">
      {(text) => (
        <>
          {frame.cut && <Banner tone="warn">Only the start of this message is stored.</Banner>}
          <TextBlock
            label={frame.batched ? "One item of a batch" : "JSON-RPC"}
            text={text}
            format="json"
            primary={primary}
          />
        </>
      )}
    </Loaded>
  );
}

export function MessagesTab({ detail: { call, frames } }: { detail: CallDetail }) {
  const [chosen, setChosen] = useState<Record<number, boolean>>({});
  const isOpen = ({ id, size }: Frame) =>
    chosen[id] ?? (frames.length <= OPEN_UP_TO_MESSAGES && size <= OPEN_UP_TO_BYTES);
  const lastOpen = frames.findLast(isOpen);
  if (call.source === "transcript") {
    return (
      <p className="pane-note">
        This call is known only from a transcript, which has no JSON-RPC messages. Wrap its server to record
        them.
      </p>
    );
  }

  return frames.map((frame) => (
    <div key={frame.id} className="message">
      <button
        type="button"
        className="pane-row message-head"
        aria-expanded={isOpen(frame)}
        onClick={() => setChosen({ ...chosen, [frame.id]: !isOpen(frame) })}
      >
        {isOpen(frame) ? <ChevronDown /> : <ChevronRight />}
        <strong className="truncate">{ROLE_WORDS[frame.role] ?? frame.role}</strong>
        <span>{wayOf(frame, call)}</span>
        <span className="number">
          {frame.role !== "request" && `+${formatDuration(msBetween(call.startedAt, frame.at))}`}
        </span>
        <span className={frame.cut ? "number tone-warn" : "number"}>{formatBytes(frame.size)}</span>
      </button>
      {isOpen(frame) && <MessageText frame={frame} primary={frame === lastOpen} />}
    </div>
  ));
}
