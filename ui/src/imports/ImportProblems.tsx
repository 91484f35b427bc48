import { Banner } from "../components/Banner";
import { Prose } from "../components/Prose";
import { useImportState } from "./state";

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
