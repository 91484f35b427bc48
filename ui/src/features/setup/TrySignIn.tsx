import { useMutation } from "@tanstack/react-query";
import { commands, type FilePlan, type ServerRow } from "../../bindings";
import { Banner } from "../../components/Banner";
import { Button } from "../../components/Button";
import { Prose } from "../../components/Prose";
import { dataOf } from "../../lib/data/ipc";
import { useProject } from "../../lib/navigation/scope";

/** A line for each remote server that is about to be wrapped. Nothing is contacted until its button is pressed. */
export function SignInTrials({ plans }: { plans: FilePlan[] }) {
  return plans.flatMap(({ request, preview }) =>
    (preview?.servers ?? [])
      .filter((row) => row.picked && row.state === "remote")
      .map((row) => (
        <TrySignIn key={[request.file, row.id, row.launch].join("\n")} file={request.file} row={row} />
      )),
  );
}

function TrySignIn({ file, row }: { file: string; row: ServerRow }) {
  const project = useProject();
  const trial = useMutation({
    mutationFn: () => dataOf(commands.trySignIn(file, row.name, row.project ?? project)),
  });
  const name = <strong>{row.name}</strong>;
  const action = !trial.isSuccess && (
    <Button variant="link" once disabled={trial.isPending} onClick={() => trial.mutate()}>
      {trial.isError ? "Try again" : "Try the sign-in"}
    </Button>
  );
  return (
    <Banner tone={trial.isError ? "error" : "info"} action={action}>
      {trial.isIdle && <>Try {name} first, to learn whether it admits Scry.</>}
      {trial.isPending && <>Connecting to {name}. If a page opens in your browser, sign in there.</>}
      {trial.isSuccess && <>{name} works through Scry. Any sign-in is kept for when it is wrapped.</>}
      {trial.isError && (
        <>
          {name} does not work through Scry: <Prose text={trial.error.message} />
        </>
      )}
    </Banner>
  );
}
