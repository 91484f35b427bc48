import { ChevronRight, CircleX, Info, TriangleAlert, X } from "lucide-react";
import { commands, type Notice, type NoticeId } from "../../bindings";
import { IconButton } from "../../components/Button";
import { Prose } from "../../components/Prose";
import { SectionHead } from "../../components/SectionHead";
import { ServerName, useServerColour } from "../../components/ServerName";
import { announceFailure } from "../../lib/announce";
import { withoutEscapes } from "../../lib/connections";
import { refresh } from "../../lib/data/client";
import { dataOf } from "../../lib/data/ipc";
import { showCalls, showServer, showSettings } from "../../lib/navigation/links";
import { goTo, openScreen, setParams, useParam } from "../../lib/navigation/location";
import { useProject } from "../../lib/navigation/scope";
import { NOTICE_KINDS, noticeTime } from "../../lib/notices";
import { useFirstRows } from "./useFirstRows";
import "./Attention.css";

const AT_FIRST = 3;
const ICONS = { info: Info, warn: TriangleAlert, error: CircleX };

function dismiss(id: NoticeId) {
  dataOf(commands.dismissNotice(id)).then(refresh, announceFailure("dismiss the notice"));
}

export function Attention({ notices }: { notices: Notice[] }) {
  const [shown, more] = useFirstRows("notices", notices, AT_FIRST);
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

  return (
    <section className="attention" aria-label="Needs attention">
      <SectionHead title="Needs attention" note={notices.length}>
        {more}
      </SectionHead>
      <ul>
        {shown.map((notice, index) => {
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
                  once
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
