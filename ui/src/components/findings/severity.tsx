import { CircleX, Info, TriangleAlert } from "lucide-react";
import type { Report, Reported, Severity } from "../../bindings";
import { countOf } from "../../lib/format/quantities";

const SEVERITIES = {
  error: { icon: CircleX, className: "tone-error", noun: "error" },
  warning: { icon: TriangleAlert, className: "tone-warn", noun: "warning" },
  info: { icon: Info, className: "muted", noun: "note" },
} satisfies Record<Severity, unknown>;

export function SeverityIcon({ severity, muted }: { severity: Severity; muted?: boolean }) {
  const { icon: Icon, className, noun } = SEVERITIES[severity];
  return <Icon className={muted ? "muted" : className} role="img" aria-label={noun} />;
}

/** "1 error, 2 warnings, 1 muted". */
export function tally({ findings }: Report): string {
  const counted = findings.filter((finding) => !finding.muted);
  const parts = Object.entries(SEVERITIES).flatMap(([severity, { noun }]) => {
    const count = counted.filter((finding) => finding.severity === severity).length;
    return count > 0 ? [countOf(count, noun)] : [];
  });
  if (counted.length < findings.length) parts.push(`${findings.length - counted.length} muted`);
  return parts.join(", ") || "no findings";
}

/** For a tab: the errors, or else the warnings. */
export function FindingsBadge({ findings }: { findings: Reported[] }) {
  const serious = findings.filter(({ muted, severity }) => !muted && severity !== "info");
  if (serious.length === 0) return null;
  const severity = serious.some((finding) => finding.severity === "error") ? "error" : "warning";
  return (
    <span className={`findings-badge ${SEVERITIES[severity].className}`}>
      <SeverityIcon severity={severity} />
      {serious.filter((finding) => finding.severity === severity).length}
    </span>
  );
}
