import {
  Check,
  CircleDashed,
  CircleX,
  Clock,
  type LucideIcon,
  Minus,
  TriangleAlert,
  Zap,
} from "lucide-react";
import type { ListedRule, RuleVerdict } from "../../bindings";
import { useTimeLeft } from "../../lib/rules/timeLeft";

type Look = [word: string, icon: LucideIcon, tone?: "ok" | "warn" | "error"];

const VERDICTS: Record<RuleVerdict, Look> = {
  helps: ["helps", Check, "ok"],
  does_not_help: ["does not help", TriangleAlert, "warn"],
  not_enough_calls: ["too early to tell", CircleDashed],
  unused: ["nothing yet", Minus],
  planned: ["ended", Clock],
};

function lookOf({ until, problems, effect }: ListedRule, left: string | null): Look | null {
  if (until !== null) return left ? [left, Zap, "warn"] : VERDICTS.planned;
  if (problems.length > 0) return ["problem", CircleX, "error"];
  return effect && VERDICTS[effect.verdict];
}

/** In a word or two, how a rule is doing. */
export function Verdict({ rule }: { rule: ListedRule }) {
  const look = lookOf(rule, useTimeLeft(rule.until));
  if (!look) return null;
  const [word, Icon, tone] = look;
  return (
    <span className="rule-verdict">
      <Icon className={tone && `tone-${tone}`} />
      {word}
    </span>
  );
}
