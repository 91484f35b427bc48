import type { FormEvent } from "react";
import type { BenchKey, Run, SignInWait } from "../../bindings";
import { copyText } from "../../lib/clipboard";
import { useDraft } from "../../lib/drafts";
import { showServer } from "../../lib/navigation/links";
import { useLocation } from "../../lib/navigation/location";
import { useServerStatus } from "../../lib/workbench/control";
import { idOf, updateWorkbench, useWorkbench } from "../../lib/workbench/state";
import { Banner } from "../Banner";
import { Button } from "../Button";
import { DiagnosisBanner } from "../connection/DiagnosisBanner";
import { Labelled } from "../forms/Labelled";
import { Input } from "../Input";
import { Prose } from "../Prose";

type OnValues = (values: Record<string, string>) => void;

interface AskValuesProps {
  server: BenchKey;
  names: string[];
  onValues: OnValues;
  onCancel: () => void;
}

export function AskValues({ server, names, onValues, onCancel }: AskValuesProps) {
  const [values, setValues, discard] = useDraft(
    `values ${idOf(server)} ${names}`,
    Object.fromEntries(names.map((name) => [name, ""])),
  );
  function submit(event: FormEvent) {
    event.preventDefault();
    onValues(values);
    discard();
  }
  return (
    <form className="form ask-values" aria-label="Missing values" onSubmit={submit}>
      <p>
        This server uses {names.length === 1 ? "a variable that is" : "variables that are"} not set. Scry
        keeps what you enter in memory until it closes.
      </p>
      {names.map((name, at) => (
        <Labelled key={name} label={name}>
          {(id) => (
            <Input
              id={id}
              mono
              type="password"
              autoFocus={at === 0}
              value={values[name] ?? ""}
              onChange={(value) => setValues({ ...values, [name]: value })}
            />
          )}
        </Labelled>
      ))}
      <div className="form-row">
        <Button type="submit" chord="enter">
          Continue
        </Button>
        <Button variant="ghost" onClick={onCancel}>
          Cancel
        </Button>
      </div>
    </form>
  );
}

export function SignIn({ page }: SignInWait) {
  const copy = page && (
    <Button variant="link" onClick={() => copyText(page, "link")}>
      Copy the link
    </Button>
  );
  return (
    <Banner tone="info" action={copy}>
      <strong>Waiting for you to sign in.</strong>{" "}
      {page ? `Your browser has opened ${new URL(page).host}.` : "Another client has opened the page."}
    </Banner>
  );
}

interface StartProblemsProps {
  server: BenchKey;
  lastRun: Run | undefined;
  failedRun?: Run;
  onValues: OnValues;
}

/** What keeps a server from running: values that it lacks, a sign-in, or what went wrong the last time. */
export function StartProblems({ server, lastRun, failedRun, onValues }: StartProblemsProps) {
  const { missing, problem } = useWorkbench(server);
  const { phase, signIn } = useServerStatus(server) ?? {};
  const showsConnections = useLocation(
    ({ screen, screens }) => screen === "servers" && screens.servers.params.tab === "connections",
  );
  if (missing.length > 0)
    return (
      <AskValues
        key={missing.join()}
        server={server}
        names={missing}
        onValues={onValues}
        onCancel={() => updateWorkbench(server, { missing: [] })}
      />
    );
  if (signIn) return <SignIn {...signIn} />;

  const isStale = phase?.is === "starting" || (phase?.is === "running" && lastRun?.state !== "running");
  const diagnosis = isStale ? null : lastRun?.diagnosis;
  const message = problem ?? (phase?.is === "failed" && !diagnosis ? phase.message : null);
  const showConnections = (label: string) =>
    !showsConnections && (
      <Button variant="link" onClick={() => showServer(server, "connections")}>
        {label}
      </Button>
    );
  return (
    <>
      {message && (
        <Banner tone="error">
          <Prose text={message} />
        </Banner>
      )}
      {diagnosis && lastRun && (
        <DiagnosisBanner
          diagnosis={diagnosis}
          run={lastRun}
          action={showConnections("Show the connection")}
        />
      )}
      {failedRun?.diagnosis && failedRun.diagnosis !== diagnosis && (
        <Banner tone="error" action={showConnections("Show the connections")}>
          <strong>{failedRun.client ?? "A client"} has lost this server, and has not reconnected.</strong>{" "}
          <Prose text={failedRun.diagnosis.message} />
        </Banner>
      )}
    </>
  );
}
