import { Check, ChevronRight, CircleHelp, CircleMinus, CircleX, Diff, type LucideIcon } from "lucide-react";
import { useState } from "react";
import type { TestOutcome, TestRow, Verdict } from "../../../bindings";
import { Banner } from "../../../components/Banner";
import { Button } from "../../../components/Button";
import { Prose } from "../../../components/Prose";
import { TextBlock } from "../../../components/payload/TextBlock";
import { SectionHead } from "../../../components/SectionHead";
import { ComparisonView } from "../../../components/workbench/ComparisonView";
import { useActions } from "../../../lib/actions/registry";
import { withoutEscapes } from "../../../lib/connections";
import { countOf, formatCount } from "../../../lib/format/quantities";
import { reveal } from "./Consent";
import { FreshValues } from "./FreshValues";
import { acceptResults } from "./testRun";

const PAGE = 100;
const OPEN_AT_FIRST = 5;

/** The gravest first. */
const VERDICTS: Record<Verdict, { word: string; icon: LucideIcon; tone?: "error" | "warn" }> = {
  failed: { word: "failed", icon: CircleX, tone: "error" },
  changed: { word: "changed", icon: Diff, tone: "error" },
  unapproved: { word: "not sent", icon: CircleMinus, tone: "warn" },
  uncompared: { word: "not compared", icon: CircleHelp, tone: "warn" },
  skipped: { word: "skipped", icon: CircleMinus, tone: "warn" },
  same: { word: "same", icon: Check },
};
const ORDER = Object.keys(VERDICTS) as Verdict[];

function Details({ replay: { method, judged, fresh, stderr } }: { replay: TestRow }) {
  const { verdict, reason, comparison } = judged;
  return (
    <div className="test-details">
      {reason && (
        <p className="test-reason test-sentence">
          <Prose text={reason} />
        </p>
      )}
      {(comparison.changes.length > 0 || (verdict === "same" && fresh.length === 0)) && (
        <ComparisonView label={method === "tools/list" ? "Definitions" : "Result"} comparison={comparison} />
      )}
      <FreshValues values={fresh} />
      {stderr.length > 0 && (
        <TextBlock label="Stderr" text={withoutEscapes(stderr.join("\n"))} format="log" />
      )}
    </div>
  );
}

function Row({ replay, opens }: { replay: TestRow; opens: boolean }) {
  const [isOpen, setOpen] = useState(opens);
  const { word, icon: Icon, tone } = VERDICTS[replay.judged.verdict];
  return (
    <li>
      <button
        type="button"
        className="pane-row test-row"
        aria-expanded={isOpen}
        onClick={() => setOpen(!isOpen)}
      >
        <ChevronRight />
        <span className="truncate mono" data-tooltip={`Line ${replay.line} of the capture`}>
          <code>{replay.title}</code> <span className="muted">{replay.preview}</span>
        </span>
        <span className="muted">
          {replay.fresh.length > 0 && `${formatCount(replay.fresh.length)} fresh`}
        </span>
        <span className="call-status">
          <Icon className={tone && `tone-${tone}`} />
          {word}
        </span>
      </button>
      {isOpen && <Details replay={replay} />}
    </li>
  );
}

export function TestResults({
  path,
  results,
}: {
  path: string;
  results: Extract<TestOutcome, { is: "ran" }>;
}) {
  const { replays, acceptable, cancelled, startFailure } = results;
  const [shown, setShown] = useState(PAGE);
  const groups = ORDER.map((verdict) => replays.filter(({ judged }) => judged.verdict === verdict));
  const count = (verdict: Verdict) => groups[ORDER.indexOf(verdict)]?.length ?? 0;
  const counts = ORDER.filter(count).map(
    (verdict) => `${formatCount(count(verdict))} ${VERDICTS[verdict].word}`,
  );
  const hasPassed = replays.length > 0 && count("same") === replays.length;
  const canAccept = acceptable !== null && count("changed") > 0;
  const accept = () => canAccept && acceptResults(path, acceptable, count("changed"));
  useActions("Test", [{ label: "Accept the new results…", run: accept, disabled: !canAccept }]);

  return (
    <section className="pane-section test-results" aria-label="Results of the test">
      <div ref={reveal}>
        <SectionHead
          title={cancelled ? "Cancelled" : hasPassed ? "Passed" : "Not passed"}
          note={counts.join(" · ")}
        >
          {canAccept && <Button onClick={accept}>Accept…</Button>}
        </SectionHead>
      </div>
      {startFailure && (
        <Banner tone="error">
          <Prose text={startFailure} />
        </Banner>
      )}
      <ul>
        {groups
          .flat()
          .slice(0, shown)
          .map((replay, at) => (
            <Row
              key={at}
              replay={replay}
              opens={at < (startFailure ? 1 : OPEN_AT_FIRST) && replay.judged.verdict !== "same"}
            />
          ))}
      </ul>
      {replays.length > shown && (
        <p className="pane-note">
          {countOf(replays.length - shown, "more result")}.{" "}
          <Button variant="link" onClick={() => setShown(shown + PAGE)}>
            Show more
          </Button>
        </p>
      )}
    </section>
  );
}
