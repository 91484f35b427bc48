import { useQuery } from "@tanstack/react-query";
import { type Call, commands, type GameSoFar } from "../../bindings";
import { AgentLabel } from "../../components/AgentLabel";
import { Button } from "../../components/Button";
import { CallDuration } from "../../components/CallDuration";
import { CallStatus } from "../../components/CallStatus";
import { SectionHead } from "../../components/SectionHead";
import { ServerName, useServerColour } from "../../components/ServerName";
import { useActions } from "../../lib/actions/registry";
import { dataOf } from "../../lib/data/ipc";
import { keys } from "../../lib/data/keys";
import { useCallCount } from "../../lib/data/queries";
import { countOf, formatBytes } from "../../lib/format/quantities";
import { formatClock } from "../../lib/format/times";
import { showAllCalls } from "../../lib/navigation/links";

const EVERYWHERE = { project: null, since: null, lastCall: null };
const NEWEST = { sort: "time", descending: true, offset: 0, limit: 30 } as const;

function Row({ call, colour, onOpen }: { call: Call; colour: string; onOpen: () => void }) {
  return (
    <button type="button" className="game-call" onClick={onOpen}>
      <time className="muted">{formatClock(call.startedAt)}</time>
      <AgentLabel agent={{ name: call.agent, client: call.client }} />
      <ServerName name={call.server} colour={colour} />
      <code className="game-call-tool truncate">{call.tool}</code>
      {/* Every row has the same id. */}
      <code className="truncate muted">
        {call.preview.replace(/^gameId: "[^"]*"(, )?|, gameId: "[^"]*"?/, "")}
      </code>
      <CallStatus call={call} />
      <span className="number">
        <CallDuration ms={call.durationMs} source={call.source} />
      </span>
      <span className="number muted">{formatBytes(call.resultBytes)}</span>
    </button>
  );
}

export function RecentCalls({ open: { game, narrator } }: { open: GameSoFar }) {
  // Every request or result names its game, whichever client made the call.
  const query = `method:tools/call "${game.id}"`;
  const colourOf = useServerColour();
  const count = useCallCount(query, EVERYWHERE).data?.matching;
  const { data: calls, error } = useQuery({
    queryKey: keys.rows("game", query),
    queryFn: () => dataOf(commands.listCalls(query, EVERYWHERE, NEWEST, null)),
  });
  const show = (call?: number) => showAllCalls(query, { call });
  useActions("Game", [{ label: "Show this game’s calls in Traffic", keys: ["t"], run: () => show() }]);
  const unrecorded =
    !narrator && calls?.every((call) => call.agent === "player") && calls.length < NEWEST.limit;

  return (
    <section className="game-calls" aria-label="This game’s MCP calls">
      <SectionHead
        title="This game’s MCP calls"
        note={
          <>
            <span className="game-live tone-ok">live</span>
            {count !== undefined && ` · ${countOf(count, "call")}`}
            {unrecorded && " · your agent’s calls appear here once its server is wrapped"}
          </>
        }
      >
        <Button variant="ghost" chord="t" onClick={() => show()}>
          Show in Traffic
        </Button>
      </SectionHead>
      <div className="game-calls-rows">
        {error && <p className="tone-error">Could not read the calls: {error.message}</p>}
        {calls?.map((call) => (
          <Row key={call.id} call={call} colour={colourOf(call.server)} onOpen={() => show(call.id)} />
        ))}
      </div>
    </section>
  );
}
