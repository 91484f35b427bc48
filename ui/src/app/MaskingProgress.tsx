import { useQuery } from "@tanstack/react-query";
import { commands } from "../bindings";
import { dataOf } from "../lib/data/ipc";
import { keys } from "../lib/data/keys";
import "./MaskingProgress.css";

/** No call can be read until the stored ones are under the current rules, so this is drawn apart from the app. */
export function MaskingProgress() {
  const { data: share } = useQuery({
    queryKey: keys.manual("maskingProgress"),
    queryFn: () => dataOf(commands.maskingProgress()),
    refetchInterval: ({ state }) => (typeof state.data === "number" ? 500 : false),
  });
  // At 0 the first batch is under way, and in most stores it is also the last.
  if (!share) return null;
  return (
    <div className="masking-progress" role="status">
      Applying the redaction rules to the stored calls
      <span className="muted number">{Math.floor(share * 100)}%</span>
    </div>
  );
}
