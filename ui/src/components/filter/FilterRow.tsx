import type { ReactNode } from "react";
import { countOf, formatCount } from "../../lib/format/quantities";
import "./FilterBar.css";

/** The top of a screen: its `FilterBar`, and what stands beside that. */
export function FilterRow({ children }: { children: ReactNode }) {
  return <div className="filter-toolbar">{children}</div>;
}

interface MatchCountProps {
  counts: { matching: number; total: number } | undefined;
  noun: string;
  isFiltered: boolean;
  /** The counts are still those of the filter before. */
  isStale: boolean;
  className?: string;
}

/** "39 of 2,272 calls". */
export function MatchCount({ counts, noun, isFiltered, isStale, className = "" }: MatchCountProps) {
  return (
    <p
      className={`match-count number ${className}`}
      role="status"
      aria-live={isFiltered ? "polite" : "off"}
      aria-busy={isStale}
    >
      {counts && (
        <>
          <strong>{formatCount(counts.matching)}</strong>{" "}
          {isFiltered ? `of ${countOf(counts.total, noun)}` : counts.total === 1 ? noun : `${noun}s`}
        </>
      )}
    </p>
  );
}
