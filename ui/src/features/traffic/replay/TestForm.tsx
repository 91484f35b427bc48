import { skipToken, useQuery } from "@tanstack/react-query";
import { Play, Square } from "lucide-react";
import { commands, type ServerEntry, type TestOrder, type TestSetup } from "../../../bindings";
import { Banner } from "../../../components/Banner";
import { Button } from "../../../components/Button";
import { Labelled } from "../../../components/forms/Labelled";
import { Input } from "../../../components/Input";
import { Prose } from "../../../components/Prose";
import { Select } from "../../../components/Select";
import { AskValues, SignIn } from "../../../components/workbench/StartProblems";
import "../../../components/workbench/Questions.css";
import { useActions } from "../../../lib/actions/registry";
import { useDraft } from "../../../lib/drafts";
import { countOf, formatCount } from "../../../lib/format/quantities";
import { goTo, setParams } from "../../../lib/navigation/location";
import { optionsOf } from "../../../lib/workbench/control";
import { idOf } from "../../../lib/workbench/state";
import { Consent } from "./Consent";
import { TestResults } from "./TestResults";
import { type Outcome, outcomeKey, runTest, setOutcome, useRunningTest } from "./testRun";

const OUTCOME_KEPT_MS = 3_600_000;

function Progress({ calls }: { calls: number }) {
  const { progress } = useRunningTest();
  if (progress?.signIn) return <SignIn {...progress.signIn} />;
  const done = Math.min(progress?.calls ?? 0, calls);
  const failing = progress?.failing ? ` · ${formatCount(progress.failing)} not passed` : "";
  return (
    <div className="waiting pane-note" role="status">
      <p>
        {done > 0 ? `${formatCount(done)} of ${countOf(calls, "call")}${failing}` : "Waiting for the server…"}
      </p>
      <progress value={done} max={calls} aria-label="Calls sent" />
    </div>
  );
}

function addServer() {
  goTo("servers");
  setParams("servers", { pane: "add" });
}

interface TestFormProps {
  path: string;
  setup: TestSetup;
  /** The servers that can be chosen. */
  entries: ServerEntry[];
  onServer: (name: string) => void;
}

export function TestForm({ path, setup: { servers, server, plan }, entries, onServer }: TestFormProps) {
  const [chosen, setChosen] = useDraft<string | null>(`test target ${path} ${server}`, null);
  const target =
    entries.find(({ key }) => idOf(key) === chosen) ?? entries.find(({ key }) => key.name === server);
  // What was typed for one server is not sent to another.
  const [secrets, setSecrets] = useDraft<Record<string, string>>(
    `test secrets ${path} ${target && idOf(target.key)}`,
    {},
  );
  const outcome = useQuery<Outcome | null>({
    queryKey: outcomeKey(path),
    queryFn: skipToken,
    gcTime: OUTCOME_KEPT_MS,
  }).data;
  const running = useRunningTest(({ path }) => path);
  const isBusy = running !== null;
  const asks = outcome?.is === "needs_consent" ? outcome : null;
  const ready = !!target?.command && plan.calls > 0 && !isBusy;

  function run(more: Partial<TestOrder> = {}) {
    if (!target?.command) return;
    const given = Object.entries(secrets).filter(([name, value]) => value && plan.masked.includes(name));
    const order = { path, server, target: target.key, shown: target.command, options: optionsOf(target.key) };
    void runTest({ ...order, secrets: given, values: null, ticket: null, ...more });
  }
  function choose(entry: ServerEntry | undefined) {
    setOutcome(path, null);
    setChosen(entry ? idOf(entry.key) : null);
  }
  const cancel = () => void commands.cancelTest();
  useActions("Test", [
    { label: "Run the test", keys: ["mod+enter"], hint: "Run", run: () => run(), disabled: !ready || !!asks },
    { label: "Cancel the test", keys: ["mod+."], hint: "Cancel", run: cancel, disabled: !isBusy },
  ]);

  return (
    <>
      <div className="form">
        <div className="form-row test-target">
          <span>Send {countOf(plan.calls, "call")} of</span>
          {servers.length > 1 ? (
            <Select
              label="Recorded server"
              value={server}
              options={servers.map((name) => ({ value: name, label: name }))}
              disabled={isBusy}
              onChange={onServer}
            />
          ) : (
            <strong className="truncate">{server}</strong>
          )}
          <span>to</span>
          <Select
            label="Server to test"
            value={target}
            placeholder="Choose a server"
            options={entries.map((entry) => ({ value: entry, label: entry.key.name, note: entry.command }))}
            disabled={isBusy || entries.length === 0}
            onChange={choose}
          />
        </div>
        {target?.command && (
          <p className="field-note">
            {target.headers ? "Connects to" : "Starts"} <code>{target.command}</code>
          </p>
        )}
        {target?.obstacle && (
          <p className="field-fault">
            <Prose text={target.obstacle} />
          </p>
        )}
        {!target && (
          <p className="field-note">
            No config here defines <code>{server}</code>, and Scry never runs a command from a capture. Choose
            a server or another project, or{" "}
            <Button variant="link" onClick={addServer}>
              add a server
            </Button>
          </p>
        )}
        {plan.notes.map((note) => (
          <p key={note} className="field-note test-sentence">
            <Prose text={`${note}.`} />
          </p>
        ))}
        {plan.masked.map((name) => (
          <Labelled key={name} label={name} note="Masked in the capture. Without it, its calls are skipped.">
            {(id) => (
              <Input
                id={id}
                mono
                type="password"
                value={secrets[name] ?? ""}
                onChange={(value) => setSecrets({ ...secrets, [name]: value })}
              />
            )}
          </Labelled>
        ))}
        <div className="form-row">
          <Button
            once
            variant="filled"
            icon={Play}
            chord="mod+enter"
            disabled={!ready || !!asks}
            onClick={() => run()}
          >
            Run
          </Button>
          {isBusy && (
            <Button icon={Square} chord="mod+." onClick={cancel}>
              {running === path ? "Cancel" : "Cancel the other test"}
            </Button>
          )}
        </div>
      </div>
      {running === path && <Progress calls={plan.calls} />}
      {asks && (
        <Consent
          disabled={!ready}
          onSend={() => run({ ticket: asks.ticket })}
          onDecline={() => setOutcome(path, null)}
        >
          This test may change something. It calls tools that are not marked read-only, such as{" "}
          <code>{asks.tools.join(", ")}</code>.
        </Consent>
      )}
      {outcome?.is === "needs_values" && target && (
        <AskValues
          server={target.key}
          names={outcome.names}
          onValues={(values) => run({ values })}
          onCancel={() => setOutcome(path, null)}
        />
      )}
      {outcome?.is === "refused" && (
        <Banner tone="error">
          <Prose text={outcome.message} />
        </Banner>
      )}
      {outcome?.is === "ran" && <TestResults path={path} results={outcome} />}
    </>
  );
}
