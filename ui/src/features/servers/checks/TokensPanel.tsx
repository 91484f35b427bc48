import { useQuery } from "@tanstack/react-query";
import { Coins, SlidersHorizontal } from "lucide-react";
import { useState } from "react";
import { type AgentCost, type Cost, commands, type ToolCost } from "../../../bindings";
import { Button, IconButton } from "../../../components/Button";
import { EmptyState } from "../../../components/EmptyState";
import { NotLoaded } from "../../../components/Loaded";
import { SectionHead } from "../../../components/SectionHead";
import { dataOf } from "../../../lib/data/ipc";
import { keys } from "../../../lib/data/keys";
import { stoppable } from "../../../lib/data/stopping";
import { countOf, formatCount } from "../../../lib/format/quantities";
import { formatMoment } from "../../../lib/format/times";
import { showCalls } from "../../../lib/navigation/links";
import { rangeLabel } from "../../../lib/navigation/ranges";
import { startRule } from "../../../lib/rules/drafts";
import type { ServerTabProps } from "../tabs";
import { useServerScope } from "./queries";
import "./panels.css";

const keyOf = ({ agent, client }: AgentCost) => JSON.stringify([agent, client]);
const nameOf = ({ agent }: AgentCost) => agent ?? "unknown";
const orDash = (count: number | null) => (count ? formatCount(count) : "–");

export function TokensPanel({ server, project }: ServerTabProps) {
  const scope = useServerScope(project);
  const [chosen, setChosen] = useState<string>();
  const {
    data: cost,
    error,
    refetch,
  } = useQuery({
    queryKey: keys.summaries("cost", server, scope),
    queryFn: ({ signal }) =>
      stoppable(signal, (ticket) => dataOf(commands.serverCost(server, scope, ticket))),
  });
  if (error || !cost) return <NotLoaded query={{ error, refetch }} what="the tokens" />;
  if (cost.tools.length === 0) {
    return (
      <EmptyState icon={Coins} title="No tools seen yet">
        Run the checks or use this server from a client, to see how many tokens its tools put into context.
      </EmptyState>
    );
  }
  const range = rangeLabel(scope.since).toLowerCase();
  const agent = cost.agents.find((agent) => keyOf(agent) === chosen);
  const unused = cost.tools.filter((tool) => !tool.lastUsed);
  return (
    <div className="checks-panel">
      <section aria-label="Totals">
        <div className="cost-totals">
          <Total tokens={cost.resultTokens} of="tokens in results" />
          <Total
            tokens={cost.definitionTokens + cost.instructionTokens}
            of="for definitions, in each session"
          />
          {unused.length > 0 && (
            <Total tokens={cost.unusedTokens} of={`for ${countOf(unused.length, "tool")} never used`} />
          )}
        </div>
        <p className="checks-note">
          Estimated as the <code>{cost.tokenizer}</code> tokenizer counts. A session gets every definition
          {cost.instructionTokens > 0 && ` and ${countOf(cost.instructionTokens, "token")} of instructions`},
          unless its client loads tools on demand.
        </p>
      </section>
      {cost.agents.length > 0 && (
        <section aria-label="By agent">
          <SectionHead title="Tokens by agent" note={range} />
          <AgentTable
            cost={cost}
            chosen={chosen}
            onChoose={(key) => setChosen(key === chosen ? undefined : key)}
          />
        </section>
      )}
      <section aria-label="By tool">
        <SectionHead title="Tokens by tool" note={agent ? `as used by ${nameOf(agent)}` : range}>
          {agent && (
            <Button variant="link" onClick={() => setChosen(undefined)}>
              All agents
            </Button>
          )}
        </SectionHead>
        <ToolTable
          server={server}
          project={project}
          tools={(agent ? cost.tools.map((tool) => usedBy(agent, tool)) : cost.tools).toSorted(
            (a, b) => b.resultTokens - a.resultTokens,
          )}
        />
      </section>
    </div>
  );
}

function usedBy(agent: AgentCost, tool: ToolCost): ToolCost {
  const use = agent.tools.find(({ name }) => name === tool.name);
  const query = `${tool.query} ${agent.query}`;
  return { ...tool, query, calls: use?.calls ?? 0, resultTokens: use?.resultTokens ?? 0 };
}

function Total({ tokens, of }: { tokens: number; of: string }) {
  return (
    <p>
      <strong>{formatCount(tokens)}</strong> <span className="muted small">{of}</span>
    </p>
  );
}

interface AgentTableProps {
  cost: Cost;
  chosen?: string;
  onChoose: (key: string) => void;
}

function AgentTable({ cost, chosen, onChoose }: AgentTableProps) {
  return (
    <table className="cost-table">
      <thead>
        <tr>
          <th>Agent</th>
          <th className="number" data-tooltip="Its sessions and sub-agents that called this server">
            Sessions
          </th>
          <th className="number">Definitions</th>
          <th className="number">Calls</th>
          <th className="number">Results</th>
          <th className="number">Tools used</th>
        </tr>
      </thead>
      <tbody>
        {cost.agents.map((agent) => (
          <tr key={keyOf(agent)} aria-current={keyOf(agent) === chosen}>
            <th>
              <button
                type="button"
                aria-pressed={keyOf(agent) === chosen}
                onClick={() => onChoose(keyOf(agent))}
              >
                {nameOf(agent)} <span className="muted">{agent.client}</span>
              </button>
            </th>
            <td className="number">{formatCount(agent.contexts)}</td>
            <td className="number">{orDash(agent.definitionTokens)}</td>
            <td className="number">{formatCount(agent.calls)}</td>
            <td className="number">{orDash(agent.resultTokens)}</td>
            <td className="number">
              {agent.tools.length} of {cost.tools.length}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

function ToolTable({
  tools,
  server,
  project,
}: {
  tools: ToolCost[];
  server: string;
  project: string | null;
}) {
  return (
    <table className="cost-table">
      <thead>
        <tr>
          <th>Tool</th>
          <th className="number">Last used</th>
          <th className="number">Definitions</th>
          <th className="number">Calls</th>
          <th className="number">Results</th>
          <th className="number">Per call</th>
          <th className="cost-rule">
            <span className="visually-hidden">Rule</span>
          </th>
        </tr>
      </thead>
      <tbody>
        {tools.map((tool) => (
          <tr key={tool.name}>
            <th className="mono" data-tooltip={tool.name}>
              {tool.calls > 0 ? (
                <button type="button" onClick={() => showCalls(tool.query, { sort: "tokens" }, { project })}>
                  {tool.name}
                </button>
              ) : (
                tool.name
              )}
            </th>
            <td className={tool.lastUsed ? "number" : "number tone-warn"}>
              {tool.lastUsed ? formatMoment(tool.lastUsed, "minutes") : "never"}
            </td>
            <td className="number">{orDash(tool.definitionTokens)}</td>
            <td className="number">{orDash(tool.calls)}</td>
            <td className="number">{orDash(tool.resultTokens)}</td>
            <td className="number">{orDash(tool.calls && Math.round(tool.resultTokens / tool.calls))}</td>
            <td>
              <IconButton
                icon={SlidersHorizontal}
                label={`New rule for ${tool.name}`}
                onClick={() => startRule({ server, tool: tool.name, kind: tool.lastUsed ? "cap" : "hide" })}
              />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
