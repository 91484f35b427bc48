import type { Basis, TokenRanking as Ranking, ToolTokens } from "../../bindings";
import { Loaded } from "../../components/Loaded";
import { SectionHead } from "../../components/SectionHead";
import { ServerName, useServerColour } from "../../components/ServerName";
import { countOf, formatCompact, formatCount } from "../../lib/format/quantities";
import { showMarked } from "./links";
import { useTokenRanking } from "./queries";
import { useFirstRows } from "./useFirstRows";
import "./TokenRanking.css";

const AT_FIRST = 8;
const ROW_HEIGHT = 26;
const NOTE_HEIGHT = 44;
const REREAD_OPACITY = 0.45;
const BASES: Record<Basis, string> = {
  measured: "measured",
  estimated: "estimated",
  mixed: "partly measured",
};

const inAll = ({ resultTokens, rereadTokens }: ToolTokens | Ranking) => resultTokens + rereadTokens;

function conclusion(ranking: Ranking | undefined) {
  if (!ranking || ranking.tools.length <= AT_FIRST) return "results and their re-reads, the most first";
  const top = ranking.tools.slice(0, AT_FIRST).reduce((sum, tool) => sum + inAll(tool), 0);
  const share = Math.floor((100 * top) / Math.max(inAll(ranking), 1));
  return `${AT_FIRST} of ${countOf(ranking.tools.length, "tool")} take about ${share}% of all, with re-reads`;
}

function Row({ row, most, colour }: { row: ToolTokens; most: number; colour: string }) {
  const { server, tool, calls, medianTokens, maxTokens, resultTokens, rereadTokens, basis, query } = row;
  const figure = (tokens: number) =>
    `${basis.resultTokens === "measured" ? "" : "~"}${formatCompact(tokens)}`;
  const open = () => showMarked(query, { sort: "tokens" });
  return (
    <tr>
      <th scope="row">
        <button type="button" data-stop onClick={open}>
          <code className="truncate" data-tooltip={tool}>
            {tool}
          </code>
        </button>
      </th>
      <td>
        <ServerName name={server} colour={colour} />
      </td>
      <td className="tokens-bar">
        <button
          type="button"
          className="bar-track"
          tabIndex={-1}
          aria-label={`${tool}: ${figure(inAll(row))} tokens with re-reads`}
          onClick={open}
        >
          <span style={{ width: `${(100 * resultTokens) / most}%`, background: colour }} />
          {rereadTokens > 0 && (
            <span
              style={{
                width: `${(100 * rereadTokens) / most}%`,
                background: colour,
                opacity: REREAD_OPACITY,
              }}
            />
          )}
        </button>
      </td>
      <td className="number">{formatCount(calls)}</td>
      <td className="number">{figure(medianTokens)}</td>
      <td className="number">
        <button
          type="button"
          aria-label={`The largest result of ${tool}: ${figure(maxTokens)} tokens`}
          onClick={() => showMarked(query, { sort: "tokens", call: row.largestCall })}
        >
          {figure(maxTokens)}
        </button>
      </td>
      <td className="number">{figure(resultTokens)}</td>
      <td className="number">{rereadTokens > 0 ? figure(rereadTokens) : "0"}</td>
      <td className="muted tokens-basis">{BASES[basis.rereads]}</td>
    </tr>
  );
}

/** There are at most as many tools as `calls`, which says how much room to keep. */
export function TokenRanking({ calls }: { calls: number }) {
  const colourOf = useServerColour();
  const query = useTokenRanking(calls);
  const tools = query.data?.tools ?? [];
  const [shown, more] = useFirstRows("tokens", tools, AT_FIRST);
  const most = Math.max(1, ...tools.slice(0, 1).map(inAll));
  const height = ROW_HEIGHT * (1 + Math.min(calls, AT_FIRST)) + NOTE_HEIGHT;
  return (
    <section className="overview-tokens" aria-label="Tokens by tool">
      <SectionHead title="Tokens by tool" note={conclusion(query.data)}>
        {more}
      </SectionHead>
      <Loaded query={query} what="the tokens" height={height}>
        {() =>
          tools.length === 0 ? (
            <p className="overview-note">No result reached an agent in this time.</p>
          ) : (
            <>
              <div className="tokens-scroll">
                <table className="overview-table tokens">
                  <thead>
                    <tr>
                      <th>Tool</th>
                      <th>Server</th>
                      <td className="tokens-bar" />
                      <th className="number">Calls</th>
                      <th className="number">Median</th>
                      <th className="number">Max</th>
                      <th className="number">
                        <span className="tokens-key" />
                        Results
                      </th>
                      <th className="number">
                        <span className="tokens-key" style={{ opacity: REREAD_OPACITY }} />
                        Re-read
                      </th>
                      <th className="tokens-basis">Re-reads are</th>
                    </tr>
                  </thead>
                  <tbody>
                    {shown.map((row) => (
                      <Row key={row.query} row={row} most={most} colour={colourOf(row.server)} />
                    ))}
                  </tbody>
                </table>
              </div>
              <p className="overview-note truncate">
                ~ is estimated from the text. Each later request to the model re-reads a result; a transcript
                measures how many did.
              </p>
            </>
          )
        }
      </Loaded>
    </section>
  );
}
