import { Check, ChevronRight, CircleX, Info, TriangleAlert, X } from "lucide-react";
import { useRef } from "react";
import { flushSync } from "react-dom";
import { commands, type Notice, type NoticeId } from "../../bindings";
import { Button, IconButton } from "../../components/Button";
import { Prose } from "../../components/Prose";
import { SectionHead } from "../../components/SectionHead";
import { ServerName, useServerColour } from "../../components/ServerName";
import { announceFailure } from "../../lib/announce";
import { withoutEscapes } from "../../lib/connections";
import { queryClient, refresh } from "../../lib/data/client";
import { dataOf } from "../../lib/data/ipc";
import { keys } from "../../lib/data/keys";
import { formatCount } from "../../lib/format/quantities";
import { showCalls, showServer, showSettings } from "../../lib/navigation/links";
import { goTo, openScreen, setParams, useParam } from "../../lib/navigation/location";
import { useProject } from "../../lib/navigation/scope";
import { NOTICE_KINDS, noticeTime } from "../../lib/notices";
import { useFirstRows } from "./useFirstRows";
import { useHeldNotices } from "./useHeldNotices";
import "./Attention.css";

const AT_FIRST = 3;
const ICONS = { info: Info, warn: TriangleAlert, error: CircleX };

const gravityOf = ({ kind }: Notice) => ["info", "warn", "error"].indexOf(NOTICE_KINDS[kind].tone);

/** It names the gravest of them. */
function Waiting({ notices, onClick }: { notices: Notice[]; onClick: () => void }) {
  const [first, ...others] = notices.toSorted((a, b) => gravityOf(b) - gravityOf(a));
  if (!first) return null;
  const { title, tone } = NOTICE_KINDS[first.kind];
  const Icon = ICONS[tone];
  return (
    <Button once className="attention-new" data-stop onClick={onClick}>
      <Icon className={`tone-${tone}`} />
      <span className="truncate">
        New: {title}
        {first.server && ` · ${first.server}`}
        {others.length > 0 && `, and ${formatCount(others.length)} more`}
      </span>
    </Button>
  );
}

interface AttentionProps {
  notices: Notice[];
  /** Whether something is below it that must not move. */
  holds: boolean;
}

export function Attention({ notices, holds }: AttentionProps) {
  const { rows, waiting, showWaiting, remove } = useHeldNotices(notices, holds);
  const [shown, more, , setAll] = useFirstRows("notices", rows, AT_FIRST);
  const list = useRef<HTMLUListElement>(null);
  const openConnection = useParam("overview", "connection");
  const colourOf = useServerColour();
  const project = useProject();

  function nextStep({ kind, server, connectionId, query }: Notice) {
    const { leadsTo, serverTab, setting } = NOTICE_KINDS[kind];
    if (serverTab && server) {
      return { label: serverTab.label, run: () => showServer({ name: server, project }, serverTab.tab) };
    }
    if (!leadsTo && !setting && query) return { label: "Show calls", run: () => showCalls(query) };
    if (setting) return { label: "Open Settings", run: () => showSettings(setting) };
    if (leadsTo === "setup") return { label: "Open Setup", run: () => goTo("setup") };
    if (leadsTo === "rules") return { label: "Open Rules", run: () => openScreen("rules") };
    if (leadsTo !== "output" || connectionId == null) return null;
    return {
      label: kind === "crashed" || kind === "recovered" ? "Open stderr" : "See why",
      run: () => setParams("overview", { connection: connectionId, compare: null }),
    };
  }

  function dismiss(key: string, id: NoticeId) {
    dataOf(commands.dismissNotice(id))
      .then(refresh)
      // Its row stays until the list is without it, or it would be taken for a new one.
      .then(() => queryClient.invalidateQueries({ queryKey: keys.summaries("notices") }))
      .then(() => remove(key), announceFailure("dismiss the notice"));
  }
  function showNew() {
    const places = waiting.map((notice) => notices.indexOf(notice));
    flushSync(() => {
      showWaiting();
      if (Math.max(...places) >= AT_FIRST) setAll(true);
    });
    // The button that had the focus has gone.
    list.current?.children[Math.min(...places)]?.querySelector("button")?.focus();
  }

  return (
    <section className="attention" aria-label="Needs attention">
      <SectionHead title="Needs attention" note={notices.length || "nothing"}>
        <span role="status">
          <Waiting notices={waiting} onClick={showNew} />
        </span>
        {more}
      </SectionHead>
      <ul ref={list}>
        {shown.map(({ key, notice, isOver }) => {
          const { id, kind, server, message, connectionId } = notice;
          const { title, tone } = NOTICE_KINDS[kind];
          const Icon = isOver ? Check : ICONS[tone];
          const step = isOver ? null : nextStep(notice);
          return (
            <li
              key={key}
              data-over={isOver}
              aria-current={step !== null && openConnection !== null && connectionId === openConnection}
            >
              <Icon className={isOver ? "muted" : `tone-${tone}`} />
              <strong>{title}</strong>
              <span className="attention-server">
                {server && <ServerName name={server} colour={colourOf(server)} />}
              </span>
              {/* A message with no pane behind it must be readable here in full. */}
              <span
                className={`attention-message ${NOTICE_KINDS[kind].leadsTo === "output" ? "truncate" : ""}`}
              >
                <Prose text={withoutEscapes(message)} />
              </span>
              <span className="muted number">{noticeTime(notice)}</span>
              <span className="attention-step">
                {isOver && "Ended"}
                {step && (
                  <button type="button" data-stop onClick={step.run}>
                    {step.label}
                    <ChevronRight />
                  </button>
                )}
              </span>
              {(id || isOver) && (
                <IconButton
                  icon={X}
                  label="Dismiss"
                  data-stop={step ? undefined : true}
                  once
                  onClick={() => (id && !isOver ? dismiss(key, id) : remove(key))}
                />
              )}
            </li>
          );
        })}
      </ul>
    </section>
  );
}
