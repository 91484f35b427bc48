import { Bell, BellOff, ChevronDown, ChevronRight, Link } from "lucide-react";
import { useState } from "react";
import { commands, type Reported } from "../../bindings";
import { announceFailure } from "../../lib/announce";
import { copyText } from "../../lib/clipboard";
import { withoutEscapes } from "../../lib/connections";
import { refresh } from "../../lib/data/client";
import { dataOf } from "../../lib/data/ipc";
import { formatCount } from "../../lib/format/quantities";
import { formatMoment } from "../../lib/format/times";
import { Button } from "../Button";
import { Prose } from "../Prose";
import { TextBlock } from "../payload/TextBlock";
import { SeverityIcon } from "./severity";
import "./FindingList.css";

interface FindingListProps {
  findings: Reported[];
  /** Whether each starts open. */
  open?: boolean;
  /** Leave it out where the call is already shown. */
  onOpenCall?: (id: number) => void;
}

export function FindingList({ findings, open = false, onOpenCall }: FindingListProps) {
  const [chosen, setChosen] = useState<Record<string, boolean>>({});
  return (
    <ul className="findings">
      {findings.map((finding) => {
        const { rule, side, message, severity, muted, count } = finding;
        const key = `${rule} ${side} ${message}`;
        const isOpen = chosen[key] ?? open;
        return (
          <li key={key} className="finding" data-muted={muted}>
            <button
              type="button"
              className="finding-head"
              aria-expanded={isOpen}
              onClick={() => setChosen({ ...chosen, [key]: !isOpen })}
            >
              <SeverityIcon severity={severity} muted={muted} />
              <span className="finding-message">
                <Prose text={withoutEscapes(message)} />
              </span>
              <code className="finding-rule muted">{rule}</code>
              <span className="muted number">{muted ? "muted" : count > 1 && `${formatCount(count)}×`}</span>
              {isOpen ? <ChevronDown className="muted" /> : <ChevronRight className="muted" />}
            </button>
            {isOpen && <FindingDetail finding={finding} onOpenCall={onOpenCall} />}
          </li>
        );
      })}
    </ul>
  );
}

function FindingDetail({
  finding,
  onOpenCall,
}: { finding: Reported } & Pick<FindingListProps, "onOpenCall">) {
  const { rule, server, muted, frame, callId, spec } = finding;
  const toggleMute = () =>
    dataOf(commands.muteRule(server, rule, !muted)).then(refresh, announceFailure("save the setting"));
  return (
    <div className="finding-detail">
      <dl className="facts">
        <div>
          <dt>Rule</dt>
          <dd>
            <Prose text={finding.title} />
          </dd>
        </div>
        {finding.severity !== "info" && (
          <div>
            <dt>At fault</dt>
            <dd>
              The {finding.side}, last at {formatMoment(finding.lastSeen)}
            </dd>
          </div>
        )}
        <div>
          <dt>Fix</dt>
          <dd>
            <Prose text={finding.fix} />
          </dd>
        </div>
        <div>
          <dt>Spec</dt>
          <dd className="mono">{spec.replace(/^.*\/specification\//, "")}</dd>
        </div>
      </dl>
      <div className="finding-buttons">
        {onOpenCall && callId != null && <Button onClick={() => onOpenCall(callId)}>Open the call</Button>}
        <Button icon={Link} onClick={() => copyText(spec, "link")}>
          Copy spec link
        </Button>
        <Button
          once
          icon={muted ? Bell : BellOff}
          data-tooltip={`${rule} for ${server}`}
          onClick={toggleMute}
        >
          {muted ? "Unmute" : "Mute for this server"}
        </Button>
      </div>
      {frame != null && (
        <div className="finding-frame">
          <TextBlock
            label={rule === "server-exited" ? "Last stderr" : "Offending message"}
            note={finding.frameCut ? "a part of it" : undefined}
            text={frame}
            format={frame.startsWith("{") ? "json" : "plain"}
          />
        </div>
      )}
    </div>
  );
}
