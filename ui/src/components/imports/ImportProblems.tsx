import { useImportState } from "../../lib/imports/state";
import { Banner } from "../Banner";
import { Prose } from "../Prose";

export function Problems({ problems }: { problems: string[] }) {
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

/** Why turns may be missing. */
export function ImportProblems() {
  return <Problems problems={useImportState().data?.problems ?? []} />;
}
