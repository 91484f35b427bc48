import { Button } from "../../components/Button";
import { useDraft } from "../../lib/drafts";
import { formatCount } from "../../lib/format/quantities";

/** The top of a long list, and the link for the section's head, where it stays put as the list opens and closes. */
export function useFirstRows<Row>(section: string, rows: Row[], first: number) {
  const [all, setAll] = useDraft(`overview ${section}`, false);
  const link = rows.length > first && (
    <Button variant="link" aria-expanded={all} onClick={() => setAll(!all)}>
      {all ? "Show fewer" : `Show ${formatCount(rows.length - first)} more`}
    </Button>
  );
  return [all ? rows : rows.slice(0, first), link, all, setAll] as const;
}
