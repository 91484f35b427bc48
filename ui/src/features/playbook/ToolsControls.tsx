import type { ToolsInclude, ToolsOptions, ToolsPlaybook, ToolsRanges } from "../../bindings";
import { Button } from "../../components/Button";
import { SectionHead } from "../../components/SectionHead";
import { ServerName, useServerColour } from "../../components/ServerName";
import { countOf } from "../../lib/format/quantities";
import { CheckboxRow } from "./CheckboxRow";
import { Choice } from "./Choice";
import { Limit } from "./Limit";
import { setTools, usePlaybookView } from "./view";

const LIMITS = [
  ["budget", "Token budget"],
  ["maxTools", "Max tools"],
  ["minCalls", "Min calls per tool"],
] as const;
const DAYS = [1, 7, 14, 30, 90, 365].map((days) => [days, countOf(days, "day")] as const);
const INCLUDES: [keyof ToolsInclude, string][] = [
  ["failures", "Lessons"],
  ["costs", "The largest results"],
  ["errorText", "What errors said"],
  ["values", "Argument values"],
];

interface ToolsControlsProps {
  options: ToolsOptions;
  ranges: ToolsRanges;
  playbook: ToolsPlaybook | undefined;
}

export function ToolsControls({ options, ranges, playbook }: ToolsControlsProps) {
  const colourOf = useServerColour();
  const changed = usePlaybookView((view) => Object.keys(view.tools).length > 0);
  const { servers = [], agents = [] } = playbook ?? {};
  function tickServer(name: string, ticked: boolean) {
    const kept = servers.filter((server) => (server.name === name ? ticked : server.included));
    setTools({ servers: kept.length === servers.length ? null : kept.map((server) => server.name) });
  }
  return (
    <div className="playbook-controls">
      <section aria-label="Limits">
        <SectionHead title="Limits">
          {changed && (
            <Button variant="link" onClick={() => usePlaybookView.setState({ tools: {} })}>
              Reset
            </Button>
          )}
        </SectionHead>
        {LIMITS.map(([key, label]) => (
          <Limit
            key={key}
            label={label}
            range={ranges[key]}
            value={options[key]}
            onChange={(value) => setTools({ [key]: value })}
          />
        ))}
        <Choice
          label="Look back"
          value={options.days}
          options={DAYS}
          onChange={(days) => setTools({ days })}
        />
        <Choice
          label="Agent"
          value={options.agent}
          options={[[null, "All agents"], ...agents.map(({ name }) => [name, name] as const)]}
          onChange={(agent) => setTools({ agent })}
        />
        {changed && (
          <p className="playbook-note">
            An agent gets the defaults unless it passes limits to <code>get_context</code>.
          </p>
        )}
      </section>
      <section aria-label="Include">
        <SectionHead title="Include" />
        {INCLUDES.map(([key, label]) => (
          <CheckboxRow
            key={key}
            checked={options.include[key]}
            onChange={(on) => setTools({ include: { ...options.include, [key]: on } })}
          >
            {label}
          </CheckboxRow>
        ))}
      </section>
      {servers.length > 0 && (
        <section aria-label="Servers">
          <SectionHead title="Servers" note="tools shown" />
          {servers.map(({ name, included, tools, toolsShown }) => (
            <CheckboxRow
              key={name}
              checked={included}
              note={included ? `${toolsShown} of ${tools}` : "off"}
              onChange={(ticked) => tickServer(name, ticked)}
            >
              <ServerName name={name} colour={colourOf(name)} />
            </CheckboxRow>
          ))}
        </section>
      )}
    </div>
  );
}
