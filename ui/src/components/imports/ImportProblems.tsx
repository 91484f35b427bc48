import { useImportState } from "../../lib/imports/state";
import { Banner } from "../Banner";
import { Prose } from "../Prose";

/** Why turns may be missing. */
export function ImportProblems() {
  const problems = useImportState().data?.problems ?? [];
  if (problems.length === 0) return null;
  return (
    <Banner tone="warn">
      {problems.map((problem) => (
        <p key={problem}>
          <Prose text={problem} />
        </p>
      ))}
    </Banner>
  );
}
