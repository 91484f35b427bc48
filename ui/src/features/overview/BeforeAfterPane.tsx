import { CircleDashed, Equal, TrendingDown, TrendingUp, X } from "lucide-react";
import { useId } from "react";
import type { BeforeAfter, ComparedCalls, ComparedMeasure, Interval, Moment } from "../../bindings";
import { Button, IconButton } from "../../components/Button";
import { Input } from "../../components/Input";
import { Loaded } from "../../components/Loaded";
import { Pane } from "../../components/Pane";
import { Prose } from "../../components/Prose";
import { Select } from "../../components/Select";
import { useActions } from "../../lib/actions/registry";
import { useDraft } from "../../lib/drafts";
import { countOf, formatCount, formatDuration, formatShare } from "../../lib/format/quantities";
import { formatMoment } from "../../lib/format/times";
import { setParams } from "../../lib/navigation/location";
import { showMarked } from "./links";
import { useComparedAt, useComparison, useMoments, WHOLE_TIME } from "./queries";
import "./BeforeAfterPane.css";

const MEASURES = [
  {
    field: "failures",
    title: "Failures",
    unit: " points",
    format: (share: number) => formatShare(share, 100),
  },
  {
    field: "tokens",
    title: "Tokens per call, estimated",
    unit: "%",

    format: (tokens: number) => formatCount(Math.round(tokens)),
  },
  { field: "latency", title: "Typical latency", unit: "%", format: formatDuration },
] as const;

const TRENDS = {
  better: { word: "Better", icon: TrendingDown, tone: "tone-ok" },
  worse: { word: "Worse", icon: TrendingUp, tone: "tone-error" },
  unclear: { word: "No clear change", icon: Equal, tone: "muted" },
  not_enough_calls: { word: "Not enough calls", icon: CircleDashed, tone: "muted" },
};

const KINDS = { definition: "definitions", version: "version" };

const choose = (compare: string | null) => setParams("overview", { compare });

function signed(change: number | null) {
  const size = Math.abs(change ?? 0);
  return `${(change ?? 0) < 0 ? "−" : "+"}${size < 9.95 ? size.toFixed(1) : formatCount(Math.round(size))}`;
}

/** The interval about a line for no change, which is in the middle. */
function IntervalBar({ change, tone }: { change: Interval; tone: string }) {
  const [low, estimate, high] = [change.low ?? 0, change.estimate ?? 0, change.high ?? 0];
  const at = (value: number) => 50 + (45 * value) / Math.max(-low, high, Number.MIN_VALUE);
  return (
    <div className={`interval ${tone}`} aria-hidden>
      <span className="interval-zero" />
      <span className="interval-span" style={{ left: `${at(low)}%`, right: `${100 - at(high)}%` }} />
      <span className="interval-estimate" style={{ left: `${at(estimate)}%` }} />
    </div>
  );
}

function Measure({ title, unit, format, measure }: (typeof MEASURES)[number] & { measure: ComparedMeasure }) {
  const { before, after, change, verdict, summary } = measure;
  const { word, icon: Icon, tone } = TRENDS[verdict];
  return (
    <section className="compared" aria-label={title}>
      <header>
        <h3>{title}</h3>
        <span className={`compared-trend ${tone}`}>
          <Icon /> {word}
        </span>
      </header>
      {before !== null && after !== null && (
        <p className="compared-figures">
          <strong>{format(before)}</strong> before, <strong>{format(after)}</strong> after
        </p>
      )}
      {change && <IntervalBar change={change} tone={tone} />}
      <p className="compared-summary">
        {change
          ? `${signed(change.estimate)}${unit}, likely from ${signed(change.low)} to ${signed(change.high)}${unit}`
          : summary}
      </p>
    </section>
  );
}

function Side({ title, side: { calls, sessions, query } }: { title: string; side: ComparedCalls }) {
  return (
    <div>
      <dt>{title}</dt>
      <dd>
        {calls === 0 ? (
          "No calls"
        ) : (
          <Button variant="link" onClick={() => showMarked(query, {}, WHOLE_TIME)}>
            {countOf(calls, "call")} in {countOf(sessions, "session")}
          </Button>
        )}
      </dd>
    </div>
  );
}

function Compared({ comparison }: { comparison: BeforeAfter }) {
  const { moment, at, before, after } = comparison;
  return (
    <>
      <dl className="facts compared-sides">
        <div>
          <dt>{moment ? "Change" : "Time"}</dt>
          <dd>{moment ? <Prose text={moment.label} /> : formatMoment(at)}</dd>
        </div>
        <Side title="Before" side={before} />
        <Side title="After" side={after} />
      </dl>
      {MEASURES.map((kind) => (
        <Measure key={kind.field} {...kind} measure={comparison[kind.field]} />
      ))}
      <p className="pane-note compared-note">
        Both sides are weighted to the same mix of tools, and intervals are at 95%. The filter applies, and
        the time range does not. Whatever else changed at that time counts too.
      </p>
    </>
  );
}

function MomentChoice({ moments, at }: { moments: Moment[]; at: string | undefined }) {
  const id = useId();
  const isTime = at !== undefined && !moments.some((moment) => moment.id === at);
  const [typed, setTyped, discard] = useDraft("overview compare", isTime ? at : "");
  function settle(next: string) {
    choose(next);
    discard();
  }
  return (
    <form
      className="moment-choice"
      onSubmit={(event) => {
        event.preventDefault();
        settle(typed.trim());
      }}
    >
      <label htmlFor={`${id}change`}>A change</label>
      <Select
        id={`${id}change`}
        label="A change"
        placeholder={moments.length > 0 ? "Choose" : "No server has changed"}
        disabled={moments.length === 0}
        value={at ?? ""}
        options={moments.map(({ id, server, kind, at }) => ({
          value: id,
          label: `${formatMoment(at, "minutes")} · ${server}, new ${KINDS[kind]}`,
        }))}
        onChange={settle}
      />
      <label htmlFor={id}>Or a time</label>
      <div>
        <Input id={id} mono placeholder="2d, or 2026-12-24T09:30" value={typed} onChange={setTyped} />
        <Button type="submit" disabled={typed.trim() === ""}>
          Compare
        </Button>
      </div>
    </form>
  );
}

/** The pane comes after the whole page, which the keyboard would otherwise have to cross. */
const takeFocus = (element: HTMLElement | null) => element?.focus();

export function BeforeAfterPane() {
  const [moments, at, comparison] = [useMoments(), useComparedAt(), useComparison()];
  const close = () => choose(null);
  useActions("Before and after", [{ keys: ["esc"], hint: "Close", run: close }]);
  return (
    <Pane label="Before and after">
      <header className="pane-head pane-title">
        <h2>Before and after</h2>
        <div className="pane-buttons">
          <IconButton icon={X} label="Close" chord="esc" onClick={close} />
        </div>
      </header>
      <Loaded query={moments} what="the changes">
        {(moments) => (
          <div className="pane-body" tabIndex={-1} ref={takeFocus}>
            <MomentChoice moments={moments} at={at} />
            {at ? (
              <Loaded query={comparison} what="the comparison">
                {(comparison) => <Compared comparison={comparison} />}
              </Loaded>
            ) : (
              <p className="pane-note">
                Give the time at which you changed something, such as a prompt or a config, to see what became
                of failures, tokens and latency. A server’s new version or definitions are listed here by
                themselves.
              </p>
            )}
          </div>
        )}
      </Loaded>
    </Pane>
  );
}
