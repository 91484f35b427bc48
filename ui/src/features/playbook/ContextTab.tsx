import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type ContextSubject, commands, type PlaybookDefaults } from "../../bindings";
import { Button } from "../../components/Button";
import { NotLoaded } from "../../components/Loaded";
import { SectionHead } from "../../components/SectionHead";
import { seriesColour } from "../../components/ServerName";
import { dataOf } from "../../lib/data/ipc";
import { keys } from "../../lib/data/keys";
import { showSettings } from "../../lib/navigation/links";
import { FileStatus, WritePane } from "./AgentFile";
import { Limit } from "./Limit";
import { startItem } from "./library/view";
import { PlaybookPanes } from "./PlaybookPanes";
import { Preview } from "./Preview";
import { setLimits, showTab, usePlaybookView } from "./view";
import { Weights } from "./Weights";

const LIMITS = [
  ["tag_limit", "tagLimit", "Top tags"],
  ["recent_limit", "recentLimit", "Items per list"],
  ["preview_length", "previewLength", "Preview length"],
] as const;

export function ContextTab({ subject, defaults }: { subject: ContextSubject; defaults: PlaybookDefaults }) {
  const { limits: chosen, writing } = usePlaybookView();
  const limits = {
    tag_limit: defaults.tagLimit.default,
    recent_limit: defaults.recentLimit.default,
    preview_length: defaults.previewLength.default,
    ...chosen,
  };
  const {
    data: context,
    error,
    refetch,
  } = useQuery({
    queryKey: keys.library("context", subject, limits),
    queryFn: () => dataOf(commands.libraryContext(subject, limits)),
    placeholderData: keepPreviousData,
  });
  const changed = Object.keys(chosen).length > 0;
  const kind = subject === "content" ? "note" : "prompt";

  function centre() {
    if (error || !context) return <NotLoaded query={{ error, refetch }} what="the library" />;
    if (!writing) return <Preview texts={context} />;
    return (
      <WritePane playbook={subject} markdown={context.fileMarkdown}>
        <p>Teams commit this file and your library is private, so it holds only counts, tags and filters.</p>
      </WritePane>
    );
  }
  const controls = (
    <div className="playbook-controls">
      <section aria-label="Limits">
        <SectionHead title="Limits">
          {changed && (
            <Button variant="link" onClick={() => usePlaybookView.setState({ limits: {} })}>
              Reset
            </Button>
          )}
        </SectionHead>
        {LIMITS.map(([key, range, label]) => (
          <Limit
            key={key}
            label={label}
            range={defaults[range]}
            value={limits[key]}
            onChange={(value) => setLimits({ [key]: value })}
          />
        ))}
      </section>
      <section aria-label="Source">
        <SectionHead title="Source" />
        <p className="playbook-note">
          The response of <code>scry serve {subject}</code> to{" "}
          <code>get_context({changed && JSON.stringify(chosen, null, 1).replace(/\s+/g, " ")})</code>
        </p>
        <div className="playbook-note form-row">
          <Button
            onClick={() => {
              startItem(kind);
              showTab("library");
            }}
          >
            New {kind}
          </Button>
          <Button onClick={() => showSettings("built-in")}>Add to a client</Button>
        </div>
      </section>
    </div>
  );
  const summary = context && (
    <>
      <Weights
        tokens={context.tokens}
        parts={context.sections.map(([name, tokens], at) => ({
          name,
          tokens,
          colour: seriesColour(at - 1),
        }))}
      />
      <FileStatus playbook={subject} markdown={context.fileMarkdown} />
    </>
  );
  return (
    <PlaybookPanes controls={controls} summary={summary}>
      {centre()}
    </PlaybookPanes>
  );
}
