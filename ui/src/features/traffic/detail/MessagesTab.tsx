import { useQuery } from "@tanstack/react-query";
import { ChevronDown, ChevronRight } from "lucide-react";
import { useState } from "react";
import { type CallDetail, commands, type Frame, type Role } from "../../../bindings";
import { Banner } from "../../../components/Banner";
import { ErrorState } from "../../../components/EmptyState";
import { TextBlock } from "../../../components/payload/TextBlock";
import { dataOf } from "../../../lib/data/ipc";
import { keys } from "../../../lib/data/keys";
import { formatBytes, formatDuration } from "../../../lib/format/quantities";
import { msBetween } from "../../../lib/format/times";

const ROLE_WORDS: Partial<Record<Role, string>> = {
  interim: "interim reply",
  late: "late reply",
  poll: "task request",
};
/** A larger frame, or any of a longer exchange, is read only when the user opens it. */
const OPEN_UP_TO_BYTES = 20_000;
const OPEN_UP_TO_FRAMES = 4;

function FrameText({ frame, primary }: { frame: Frame; primary: boolean }) {
  const { data, error, refetch } = useQuery({
    queryKey: keys.stored("frame", frame.id),
    queryFn: () => dataOf(commands.getFrame(frame.id)),
    gcTime: 0,
  });
  if (error) return <ErrorState title="Could not read this frame" error={error} onRetry={refetch} />;
  if (data === undefined) return null;
  return (
    <>
      {frame.cut && <Banner tone="warn">Only the start of this frame is stored.</Banner>}
      <TextBlock
        label={frame.batched ? "One item of a batch" : "JSON-RPC"}
        text={data}
        format="json"
        primary={primary}
      />
    </>
  );
}

export function MessagesTab({ detail: { call, frames } }: { detail: CallDetail }) {
  const [chosen, setChosen] = useState<Record<number, boolean>>({});
  const isOpen = ({ id, size }: Frame) =>
    chosen[id] ?? (frames.length <= OPEN_UP_TO_FRAMES && size <= OPEN_UP_TO_BYTES);
  const lastOpen = frames.findLast(isOpen);
  if (call.source === "transcript") {
    return (
      <p className="pane-note">
        This call is known only from a transcript, which has no frames. Wrap its server to record them.
      </p>
    );
  }

  return frames.map((frame) => (
    <div key={frame.id} className="frame">
      <button
        type="button"
        className="pane-row frame-head"
        aria-expanded={isOpen(frame)}
        onClick={() => setChosen({ ...chosen, [frame.id]: !isOpen(frame) })}
      >
        {isOpen(frame) ? <ChevronDown /> : <ChevronRight />}
        <strong className="truncate">{ROLE_WORDS[frame.role] ?? frame.role}</strong>
        <span>{frame.direction === "client_to_server" ? "client → server" : "server → client"}</span>
        <span className="number">
          {frame.role !== "request" && `+${formatDuration(msBetween(call.startedAt, frame.at))}`}
        </span>
        <span className={frame.cut ? "number tone-warn" : "number"}>{formatBytes(frame.size)}</span>
      </button>
      {isOpen(frame) && <FrameText frame={frame} primary={frame === lastOpen} />}
    </div>
  ));
}
