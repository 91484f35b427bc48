import { ArrowDown, MessageSquare, Plus } from "lucide-react";
import { Button, IconButton } from "../../components/Button";
import { PickRow } from "../../components/PickRow";
import { SectionHead } from "../../components/SectionHead";
import { ServerName, useServerColour } from "../../components/ServerName";
import { useActions } from "../../lib/actions/registry";
import { baseName } from "../../lib/format/paths";
import { countOf } from "../../lib/format/quantities";
import { setParams, useParam } from "../../lib/navigation/location";
import { idOf, selectServer } from "../../lib/workbench/state";
import { LiveTotal } from "./live/LivePane";
import { hasNamesake, type ServerRow, type ServerSort } from "./rows";
import { ServerState } from "./ServerState";
import "./ServerList.css";

interface ServerListProps {
  rows: ServerRow[];
  current: ServerRow | undefined;
  onAdd: () => void;
  onAsk: () => void;
}

const COLUMNS: { sort: ServerSort; label: string; about?: string }[] = [
  { sort: "name", label: "Name" },
  { sort: "calls", label: "Calls" },
  { sort: "errors", label: "Errors" },
  { sort: "tokens", label: "Tokens", about: "Estimated tokens in its results" },
];

/** Three digits at most, to leave room for the name. */
const COMPACT = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });

const sortBy = (sort: ServerSort) => setParams("servers", { sort });

function Figure({ count = 0, noun, tone = "" }: { count?: number; noun: string; tone?: string }) {
  return (
    <span className={`number ${count > 0 ? tone : "muted"}`} role="img" aria-label={countOf(count, noun)}>
      {count > 0 ? COMPACT.format(count).replace("K", "k") : "–"}
    </span>
  );
}

export function ServerList({ rows, current, onAdd, onAsk }: ServerListProps) {
  const colourOf = useServerColour();
  const sortedBy = useParam("servers", "sort");
  useActions(
    "Servers",
    COLUMNS.map(({ sort }) => ({ label: `Sort the servers by ${sort}`, run: () => sortBy(sort) })),
  );
  return (
    <section className="server-list" aria-label="Servers">
      <SectionHead title="Servers" note={rows.length}>
        <Button
          variant="ghost"
          icon={MessageSquare}
          data-tooltip="Ask a model that uses these servers (Q)"
          onClick={onAsk}
        >
          Ask
        </Button>
        <IconButton icon={Plus} label="Add server" chord="a" onClick={onAdd} />
      </SectionHead>
      <div className="pick-list">
        <div className="server-columns">
          {COLUMNS.map(({ sort, label, about }) => (
            <button
              key={sort}
              type="button"
              aria-label={`Sort by ${sort}`}
              aria-pressed={sort === sortedBy}
              data-tooltip={about}
              onClick={() => sortBy(sort)}
            >
              {label}
              {sort === sortedBy && <ArrowDown />}
            </button>
          ))}
        </div>
        {rows.map((row) => {
          const { key, figures } = row;
          return (
            <PickRow
              key={idOf(key)}
              current={row === current}
              tabIndex={row === (current ?? rows[0]) ? 0 : -1}
              onClick={() => selectServer(key, { push: true })}
            >
              <span className="server-row-name">
                <ServerName name={key.name} colour={colourOf(key.name)} />
                {key.project && hasNamesake(row, rows) && (
                  <span className="muted truncate">{baseName(key.project)}</span>
                )}
                <ServerState row={row} compact />
              </span>
              <Figure count={figures?.calls} noun="call" />
              <Figure count={figures?.errors} noun="error" tone="tone-error" />
              <Figure count={figures?.resultTokens} noun="token" />
            </PickRow>
          );
        })}
      </div>
      <LiveTotal />
    </section>
  );
}
