import { X } from "lucide-react";
import type { Term } from "../../bindings";
import { chipText } from "../../lib/filter";

interface ChipProps {
  term: Term;
  onEdit: () => void;
  onRemove: () => void;
}

export function Chip({ term, onEdit, onRemove }: ChipProps) {
  const [head, value] = chipText(term);
  return (
    <span className="chip">
      <button
        type="button"
        className="mono truncate"
        tabIndex={-1}
        data-tooltip={`Edit ${term.text}`}
        onClick={onEdit}
      >
        <span className="muted">{head}</span>
        {value}
      </button>
      <button type="button" aria-label={`Remove ${term.text}`} onClick={onRemove}>
        <X />
      </button>
    </span>
  );
}
