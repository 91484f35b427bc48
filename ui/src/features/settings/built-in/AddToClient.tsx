import { useMutation, useQuery } from "@tanstack/react-query";
import { Check } from "lucide-react";
import { useId, useState } from "react";
import { type Addition, commands } from "../../../bindings";
import { Banner } from "../../../components/Banner";
import { Button } from "../../../components/Button";
import { Checkbox } from "../../../components/Checkbox";
import { DiffView } from "../../../components/DiffView";
import { Segmented } from "../../../components/Segmented";
import { useActions } from "../../../lib/actions/registry";
import { refresh } from "../../../lib/data/client";
import { dataOf } from "../../../lib/data/ipc";
import { keys } from "../../../lib/data/keys";
import { useAppInfo } from "../../../lib/data/queries";
import { shortenHome } from "../../../lib/format/paths";
import { useProject } from "../../../lib/navigation/scope";
import { type Target, TargetMenu, useTargets } from "./TargetMenu";

export function AddToClient({ names, first }: { names: string[]; first: string }) {
  const project = useProject();
  const [server, setServer] = useState(first);
  const [chosen, setChosen] = useState<{ target: Target; project: string | null }>();
  const targets = useTargets(project);
  const target = chosen?.project === project ? chosen.target : targets.data?.[0];
  const addition = target && { server, file: target.file, project: target.project, shared: false };

  return (
    <div className="addition">
      <div className="addition-row">
        <Segmented
          label="Server"
          value={server}
          options={names.map((name) => ({ value: name, label: name }))}
          onChange={setServer}
        />
        <span className="muted">to</span>
        {!targets.isPending && (
          <TargetMenu
            targets={targets.data ?? []}
            target={target}
            onChoose={(target) => setChosen({ target, project })}
          />
        )}
      </div>
      {targets.error && <Banner tone="error">{targets.error.message}</Banner>}
      {targets.data && !target && (
        <p className="muted small">No MCP client was found. Open a project, or choose a config file.</p>
      )}
      {addition && <Change key={JSON.stringify(addition)} addition={addition} />}
    </div>
  );
}

function Change({ addition }: { addition: Addition }) {
  const plan = useQuery({
    queryKey: keys.manual("addition", addition),
    queryFn: () => dataOf(commands.planAddition(addition)),
    // A diff never changes by itself, or a click could approve one that nobody has read.
    staleTime: "static",
    gcTime: 0,
  });
  const [shared, setShared] = useState(false);
  const id = useId();
  const home = useAppInfo().data?.homeDir;
  const add = useMutation({
    mutationFn: (fingerprint: string) => dataOf(commands.applyAddition({ ...addition, shared }, fingerprint)),
    onSettled: () => {
      refresh();
      return plan.refetch();
    },
  });
  const name = `scry-${addition.server}`;
  const preview = plan.error ? undefined : plan.data;
  const diff = preview?.diffs[0];
  const offer = preview?.servers[0]?.offer;
  const verb = offer === "repair" ? "Repair" : "Add";
  const needsConsent = Boolean(diff && preview?.tracked);
  const disabled = !offer || add.isPending || (needsConsent && !shared);
  const run = () => preview && add.mutate(preview.fingerprint);
  useActions("Built-in servers", [{ label: `${verb} ${name} as shown`, run, disabled }]);

  if (plan.error) {
    return (
      <Banner tone="error" action={<Button onClick={() => plan.refetch()}>Try again</Button>}>
        {plan.error.message}
      </Banner>
    );
  }
  if (!preview) return null;
  if (!offer) {
    return (
      <p className="addition-row" role="status">
        <Check />
        {add.isSuccess
          ? `${name} is in this config now. ${preview.restart} to use it.`
          : `This config has ${name}.`}
      </p>
    );
  }
  return (
    <>
      {add.error && <Banner tone="error">{add.error.message}</Banner>}
      {offer === "repair" && (
        <Banner tone="warn">This config has {name}, but the program that it names is gone.</Banner>
      )}
      {needsConsent && (
        <Banner tone="warn">Git tracks this file, and the entry names folders that only you have.</Banner>
      )}
      <p className="mono muted truncate">{shortenHome(addition.file, home)}</p>
      {diff && <DiffView diff={diff} />}
      <div className="addition-row">
        {needsConsent && (
          <>
            <Checkbox id={id} checked={shared} onChange={setShared} />
            <label htmlFor={id}>Edit it anyway</label>
          </>
        )}
        <Button once disabled={disabled} onClick={run}>
          {verb} {name}
        </Button>
        <span className="muted small">{add.isPending ? "Writing…" : "Nothing is written yet"}</span>
      </div>
    </>
  );
}
