import { RefreshCcwDot } from "lucide-react";
import { useId } from "react";
import type { LiveServer, ServerKey } from "../../../bindings";
import { Banner } from "../../../components/Banner";
import { Button } from "../../../components/Button";
import { Checkbox } from "../../../components/Checkbox";
import { useActions } from "../../../lib/actions/registry";
import { announceFailure } from "../../../lib/announce";
import { useAppInfo } from "../../../lib/data/queries";
import { shortenHome } from "../../../lib/format/paths";
import { countOf, formatBytes, formatDuration } from "../../../lib/format/quantities";
import { formatMoment } from "../../../lib/format/times";
import { formatIdle, memoryOf, useKeepAlive, useLiveOf, useRestart } from "./live";
import "./live.css";

function describe(live: LiveServer[], isGivenUp: boolean): string {
  // A client stays connected to a server that is given up.
  if (live.length === 0) return isGivenUp ? "Down for its clients" : "No client is connected";
  const memory = memoryOf(live);
  const startups = live.flatMap(({ startupMs }) => startupMs ?? []);
  const idle = Math.min(...live.map(({ idleMs }) => idleMs ?? 0));
  const facts = [
    countOf(live.length, "client"),
    memory !== null && formatBytes(memory),
    startups.length > 0 && `${formatDuration(Math.max(...startups))} to start`,
    `${idle > 0 ? "idle " : ""}${formatIdle(idle)}`,
  ];
  return facts.filter(Boolean).join(" · ");
}

export function RestartLink({ server }: { server: string }) {
  const { restart, isRestarting, isKeptAlive } = useRestart(server);
  return (
    <Button once variant="link" disabled={isRestarting} onClick={restart}>
      {isKeptAlive ? "Restart" : "Keep alive and restart"}
    </Button>
  );
}

function OlderCode({ server, live }: { server: string; live: LiveServer[] }) {
  const home = useAppInfo().data?.homeDir;
  const behind = live.flatMap(({ olderCode }) => olderCode ?? []);
  const [first] = behind;
  if (!first) return null;
  return (
    <Banner tone="warn" action={<RestartLink server={server} />}>
      <strong>{behind.length === 1 ? "A client runs" : `${behind.length} clients run`} older code.</strong>{" "}
      <code>{shortenHome(first.file, home)}</code> changed at {formatMoment(first.changedAt)}.
    </Banner>
  );
}

/** The server as its clients run it. The buttons above it are for the workbench's own process. */
export function LiveBar({ server, isGivenUp }: { server: ServerKey; isGivenUp: boolean }) {
  const { name } = server;
  const live = useLiveOf(server);
  const { rules, isOn, isKnown, turnOn, turnOff } = useKeepAlive(name);
  const { restart, isRestarting } = useRestart(name);
  const id = useId();
  const toggle = () => void (isOn ? turnOff() : turnOn().catch(announceFailure(`keep ${name} alive`)));
  const canRestart = isOn && !isRestarting;
  useActions("Server", [
    { label: isOn ? `Stop keeping ${name} alive` : `Keep ${name} alive`, run: toggle, disabled: !isKnown },
    { label: `Restart ${name} for its clients`, run: restart, disabled: !canRestart },
  ]);
  const watched = rules.flatMap(({ action }) => (action.kind === "keep-alive" && action.watch) || []);
  const about = `Clients stay connected across a crash or a restart${
    watched.length > 0 ? `. It restarts when these change: ${watched.join(", ")}` : ""
  }`;
  const facts = describe(live, isGivenUp);
  return (
    <>
      <section className="live-bar" aria-label="In clients">
        <span className={live.length > 0 ? "truncate" : "truncate muted"} data-tooltip={facts}>
          {facts}
        </span>
        <span className="live-keep" data-tooltip={about}>
          <Checkbox id={id} checked={isOn} disabled={!isKnown} onChange={toggle} />
          <label htmlFor={id}>Keep alive</label>
        </span>
        <span
          data-tooltip={
            isOn ? "Starts it anew for each client, which stays connected" : "Turn on Keep alive first"
          }
        >
          <Button once icon={RefreshCcwDot} disabled={!canRestart} aria-busy={isRestarting} onClick={restart}>
            Restart for clients
          </Button>
        </span>
      </section>
      <OlderCode server={name} live={live} />
    </>
  );
}
