import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { type Connection, commands, type Diagnosis } from "../../bindings";
import { CAUSES } from "../../lib/connections";
import { dataOf } from "../../lib/data/ipc";
import { keys } from "../../lib/data/keys";
import { countOf } from "../../lib/format/quantities";
import { Banner } from "../Banner";
import { Prose } from "../Prose";
import { UnwrapOffer } from "./UnwrapOffer";

interface DiagnosisBannerProps {
  diagnosis: Diagnosis;
  run: Pick<Connection, "id" | "server" | "project"> &
    Partial<Pick<Connection, "gaveUpAfter" | "continuedBy">>;
  action?: ReactNode;
}

export function DiagnosisBanner({ diagnosis, run, action }: DiagnosisBannerProps) {
  const { title, tone } = CAUSES[diagnosis.cause];
  return (
    <>
      <Banner tone={tone} action={action}>
        <p>
          <strong>{title}.</strong> <Prose text={diagnosis.message} />
        </p>
        <p className="muted">
          <Prose text={diagnosis.fix} />
        </p>
        {!!run.gaveUpAfter && !run.continuedBy && (
          <p>
            Keep-alive gave up after {countOf(run.gaveUpAfter, "failure")} in a row. Restart for clients, or a
            change to a watched file, tries again.
          </p>
        )}
      </Banner>
      {diagnosis.cause === "sign_in_unsupported" && (
        <UnwrapOffer key={run.id} server={run.server} project={run.project} />
      )}
    </>
  );
}

/** Nothing, if the run went well. */
export function RunDiagnosis({ run }: { run: Connection }) {
  const { data } = useQuery({
    queryKey: keys.summaries("diagnosis", run.id),
    queryFn: () => dataOf(commands.diagnoseRun(run.id)),
  });
  return data && <DiagnosisBanner diagnosis={data} run={run} />;
}
