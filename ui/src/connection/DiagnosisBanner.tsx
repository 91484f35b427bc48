import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { type Cause, type Connection, commands, type Diagnosis } from "../bindings";
import { Banner } from "../components/Banner";
import { Prose } from "../components/Prose";
import { dataOf } from "../data/ipc";
import { UnwrapOffer } from "./UnwrapOffer";

export const CAUSES: Record<Cause, { title: string; tone: "warn" | "error" }> = {
  command_not_found: { title: "Command not found", tone: "error" },
  not_executable: { title: "Not executable", tone: "error" },
  unset_variable: { title: "Variable not set", tone: "error" },
  stdout_noise: { title: "Log text on stdout", tone: "warn" },
  crash_at_start: { title: "Crashed at start-up", tone: "error" },
  no_answer: { title: "No answer", tone: "warn" },
  version_mismatch: { title: "Protocol mismatch", tone: "error" },
  crash: { title: "Crashed", tone: "error" },
  unreachable: { title: "Unreachable", tone: "error" },
  unauthorized: { title: "Not signed in", tone: "error" },
  sign_in_unsupported: { title: "Scry cannot sign in", tone: "error" },
  forbidden: { title: "Access refused", tone: "error" },
  endpoint_not_found: { title: "Endpoint not found", tone: "error" },
  session_expired: { title: "Session expired", tone: "warn" },
  rate_limited: { title: "Rate limited", tone: "warn" },
  server_error: { title: "Server error", tone: "error" },
};

interface DiagnosisBannerProps {
  diagnosis: Diagnosis;
  run: Pick<Connection, "id" | "server" | "project">;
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
    queryKey: ["summaries", "diagnosis", run.id],
    queryFn: () => dataOf(commands.diagnoseRun(run.id)),
  });
  return data && <DiagnosisBanner diagnosis={data} run={run} />;
}
