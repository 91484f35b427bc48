import type { ModelText, PastEffect, RulePreview } from "../../bindings";
import { Banner } from "../../components/Banner";
import { Button } from "../../components/Button";
import { Prose } from "../../components/Prose";
import { SectionHead } from "../../components/SectionHead";
import { formatCount } from "../../lib/format/quantities";
import { showRule } from "../../lib/navigation/links";
import { Figure, plural, Tokens } from "./Figure";
import { Remarks } from "./RuleFrame";

/** The server's words can be long, so they open at their end, where Scry's begin. */
export function ModelTexts({ texts }: { texts: ModelText[] }) {
  return texts.map(({ place, before, added }) => (
    <figure key={place} className="model-text">
      <figcaption>
        <Prose text={place} />
      </figcaption>
      {before && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
        <div className="model-text-before" data-scrolls tabIndex={0}>
          <pre>{before}</pre>
        </div>
      )}
      <pre className="model-text-added">{before ? added.replace(/^\n+/, "") : added}</pre>
    </figure>
  ));
}

function Past({ past }: { past: PastEffect }) {
  const { calls, query, blocked, blockedQuery, tokensKeptOut, tokensAdded, summary } = past;
  return (
    <section className="pane-section" aria-label="On past calls">
      <SectionHead title="On past calls" note="of all projects" />
      <p className="rule-lead">
        <Prose text={summary} />
      </p>
      <div className="rule-figures">
        {calls > 0 && <Figure value={formatCount(calls)} of={plural(calls, "call")} query={query} />}
        {blocked > 0 && (
          <Figure value={formatCount(blocked)} of="that worked, refused" query={blockedQuery} />
        )}
        {tokensKeptOut > 0 && <Tokens count={tokensKeptOut} of="kept out, at most" />}
        {tokensAdded > 0 && <Tokens count={tokensAdded} of="added" />}
      </div>
    </section>
  );
}

export function Existing({ id }: { id: number | null }) {
  const show = id !== null && (
    <Button variant="link" onClick={() => showRule(id)}>
      Show it
    </Button>
  );
  return (
    show && (
      <Banner tone="info" action={show}>
        Rule {id} does this already.
      </Banner>
    )
  );
}

/** The exact text that a rule gives the model, and what it would have done. */
export function Preview({ preview, isStale }: { preview: RulePreview; isStale?: boolean }) {
  const { texts, past, remarks, existing } = preview;
  return (
    <div className="rule-preview" aria-busy={isStale}>
      <Existing id={existing} />
      <Remarks tone="warn" texts={remarks} />
      {texts.length > 0 && (
        <section className="pane-section" aria-label="What the model gets">
          <SectionHead
            title="What the model gets"
            note={
              texts.some(({ before }) => before)
                ? "Scry’s exact words, after the server’s in grey"
                : "exactly"
            }
          />
          <ModelTexts texts={texts} />
        </section>
      )}
      {past && <Past past={past} />}
    </div>
  );
}
