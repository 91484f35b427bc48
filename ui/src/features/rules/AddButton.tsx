import { useMutation } from "@tanstack/react-query";
import type { RuleDraft } from "../../bindings";
import { Button } from "../../components/Button";
import { useActions } from "../../lib/actions/registry";
import { announceFailure } from "../../lib/announce";
import { countOf } from "../../lib/format/quantities";
import { setParams } from "../../lib/navigation/location";
import { addRules } from "../../lib/rules/changes";

interface AddButtonProps {
  /** Only drafts whose preview is on the screen. With none, it is disabled. */
  drafts: RuleDraft[];
  /** Forgets what was shown. */
  onAdded: () => void;
}

export function AddButton({ drafts, onAdded }: AddButtonProps) {
  const adding = useMutation({
    mutationFn: addRules,
    onSuccess([rule]) {
      setParams("rules", { rule, pane: "rule" });
      onAdded();
    },
    onError: announceFailure("add the rule"),
    gcTime: 0,
  });
  const label = drafts.length > 1 ? `Add ${countOf(drafts.length, "rule")}` : "Add rule";
  const disabled = drafts.length === 0 || adding.isPending;
  const add = () => adding.mutate(drafts);
  useActions("Rule", [{ label, keys: ["mod+enter"], hint: "Add", run: add, disabled }]);
  return (
    <Button once variant="filled" chord="mod+enter" disabled={disabled} onClick={add}>
      {label}
    </Button>
  );
}
