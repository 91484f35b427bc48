import { ChevronRight, CircleX, Info, TriangleAlert, X } from "lucide-react";
import { useState } from "react";
import { commands, type Notice, type NoticeId } from "../../bindings";
import { Button, IconButton } from "../../components/Button";
import { Prose } from "../../components/Prose";
import { SectionHead } from "../../components/SectionHead";
import { ServerName, useServerColour } from "../../components/ServerName";
import { announceFailure } from "../../lib/announce";
import { withoutEscapes } from "../../lib/connections";
import { refresh } from "../../lib/data/client";
import { dataOf } from "../../lib/data/ipc";
import { showCalls, showServer, showSettings } from "../../lib/navigation/links";
import { goTo } from "../../lib/navigation/location";
import { useProject } from "../../lib/navigation/scope";
import { NOTICE_KINDS, noticeTime } from "../../lib/notices";
import "./Attention.css";

const AT_FIRST = 4;
const ICONS = { info: Info, warn: TriangleAlert, error: CircleX };

function dismiss(id: NoticeId) {
  dataOf(commands.dismissNotice(id)).then(refresh, announceFailure("dismiss the notice"));
}

interface AttentionProps {
  notices: Notice[];
  openConnection: number | null;
  onOpenConnection: (id: number) => void;
}

export function Attention({ notices, openConnection, onOpenConnection }: AttentionProps) {
  const [all, setAll] = useState(false);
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
    if (leadsTo !== "output" || connectionId == null) return null;
    return {
      label: kind === "crashed" ? "Open stderr" : "See why",
      run: () => onOpenConnection(connectionId),
    };
  }

  return (
    <section className="attention" aria-label="Needs attention">
      <SectionHead title="Needs attention" note={notices.length}>
        {notices.length > AT_FIRST && (
          <Button variant="link" onClick={() => setAll(!all)}>
            {all ? "Show fewer" : "Show all"}
          </Button>
        )}
      </SectionHead>
      <ul>
        {(all ? notices : notices.slice(0, AT_FIRST)).map((notice, index) => {
          const { id, kind, server, message, connectionId } = notice;
          const { title, tone } = NOTICE_KINDS[kind];
          const Icon = ICONS[tone];
          const step = nextStep(notice);
          return (
            <li
              key={id ? JSON.stringify(id) : index}
              aria-current={step !== null && openConnection !== null && connectionId === openConnection}
            >
              <Icon className={`tone-${tone}`} />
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
                {step && (
                  <button type="button" data-stop onClick={step.run}>
                    {step.label}
                    <ChevronRight />
                  </button>
                )}
              </span>
              {id && (
                <IconButton
                  icon={X}
                  label="Dismiss"
                  data-stop={step ? undefined : true}
                  onClick={() => dismiss(id)}
                />
              )}
            </li>
          );
        })}
      </ul>
    </section>
  );
}
