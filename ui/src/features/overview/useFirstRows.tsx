import { useState } from "react";
import { Button } from "../../components/Button";
import { formatCount } from "../../lib/format/quantities";

const AT_FIRST = 8;

/** The top of a long table, and the link that shows the rest. */
export function useFirstRows<Row>(rows: Row[]) {
  const [all, setAll] = useState(false);
  const link = rows.length > AT_FIRST && (
    <p className="overview-note">
      <Button variant="link" onClick={() => setAll(!all)}>
        {all ? "Show fewer" : `Show ${formatCount(rows.length - AT_FIRST)} more`}
      </Button>
    </p>
  );
  return [all ? rows : rows.slice(0, AT_FIRST), link] as const;
}
