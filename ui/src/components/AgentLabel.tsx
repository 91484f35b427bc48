import type { AgentName } from "../bindings";

export function agentText({ name, client }: AgentName): string {
  return name ?? (client ? `${client} › unknown` : "unknown");
}

/** An agent that nothing identifies stands under its client. */
export function AgentLabel({ agent }: { agent: AgentName }) {
  return (
    <span className="truncate" data-tooltip={agentText(agent)}>
      {agent.name ?? (
        <>
          {agent.client && <span className="agent-client">{agent.client} › </span>}
          <span className="muted">unknown</span>
        </>
      )}
    </span>
  );
}
