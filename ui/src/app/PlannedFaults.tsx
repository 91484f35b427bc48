import { Zap } from "lucide-react";
import type { ListedRule } from "../bindings";
import { Button } from "../components/Button";
import { useActions } from "../lib/actions/registry";
import { countOf } from "../lib/format/quantities";
import { showRule } from "../lib/navigation/links";
import { removeRules, useRules } from "../lib/rules/changes";
import { useTimeLeft } from "../lib/rules/timeLeft";
import "./PlannedFaults.css";

function Mark({ faults, last }: { faults: ListedRule[]; last: ListedRule }) {
  const left = useTimeLeft(last.until);
  const isOne = faults.length === 1;
  const title = isOne ? "Planned fault" : countOf(faults.length, "planned fault");
  const servers = [...new Set(faults.map(({ server }) => server))].join(", ");
  const ids = faults.map(({ id }) => id);
  const end = () => void removeRules(ids, `Ended ${isOne ? "the planned fault" : title}`);
  useActions("Rules", [{ label: "End the planned faults now", run: end, disabled: !left }]);
  if (!left) return null;
  return (
    <section className="planned-faults" aria-label={title}>
      <button
        type="button"
        data-tooltip={faults.map(({ summary }) => summary.replaceAll("`", "")).join("\n")}
        onClick={() => showRule(last.id)}
      >
        <Zap className="tone-warn" />
        <strong className="truncate">{title}</strong>
        <span className="truncate">{servers}</span>
        {isOne && last.tool && <code className="truncate">{last.tool}</code>}
        <span>{left}</span>
      </button>
      <Button once onClick={end}>
        End now
      </Button>
    </section>
  );
}

/** Calls that are slowed or failed on purpose must never be taken for the server's own trouble. */
export function PlannedFaults() {
  const faults = useRules().data?.rules.filter(({ until, ended }) => until !== null && !ended) ?? [];
  const last = faults.toSorted((a, b) => Date.parse(b.until ?? "") - Date.parse(a.until ?? ""))[0];
  return last && <Mark faults={faults} last={last} />;
}
