import { useQuery } from "@tanstack/react-query";
import { Anchor, X } from "lucide-react";
import { useState } from "react";
import { type Call, type CallDetail, commands } from "../../../bindings";
import { Button } from "../../../components/Button";
import { lookOf } from "../../../components/CallStatus";
import { Loaded } from "../../../components/Loaded";
import { SectionHead } from "../../../components/SectionHead";
import { Select } from "../../../components/Select";
import { ComparisonView } from "../../../components/workbench/ComparisonView";
import { useActions } from "../../../lib/actions/registry";
import { dataOf } from "../../../lib/data/ipc";
import { keys } from "../../../lib/data/keys";
import { editFilter } from "../../../lib/filter";
import { formatMoment } from "../../../lib/format/times";
import { useBaseline } from "./baseline";

const NEWEST = { sort: "time", descending: true, offset: 0, limit: 12 } as const;
const EVERYWHERE = { project: null, since: null, lastCall: null };

function describe(call: Call) {
  const subject = call.preview.slice(0, 48) || (call.tool ?? call.method);
  return `${formatMoment(call.startedAt)} · ${lookOf(call).word} · ${subject}`;
}

function useSameTool({ id }: Call) {
  return useQuery({
    queryKey: keys.stored("same tool", id),
    async queryFn() {
      const filter = await editFilter("", { do: "like", call: id, by: "tool", hide: false });
      return dataOf(commands.listCalls(filter, EVERYWHERE, NEWEST, null));
    },
    gcTime: 0,
  });
}

function Differences({ before, after }: { before: Call; after: Call }) {
  const query = useQuery({
    queryKey: keys.stored("diff", before.id, before.status, after.id, after.status),
    queryFn: () => dataOf(commands.diffCalls(before.id, after.id)),
  });
  return (
    <Loaded query={query} what="the differences">
      {(diff) => (
        <div className="pane-section">
          <ComparisonView label="Arguments" comparison={diff.arguments} />
          <ComparisonView label="Result" comparison={diff.answer} />
        </div>
      )}
    </Loaded>
  );
}

function Comparing({ detail: { call, sameArguments }, sameTool }: { detail: CallDetail; sameTool: Call[] }) {
  const baseline = useBaseline().call;
  const [chosen, setChosen] = useState<number>();
  // Those with the same arguments come first, and among them the successes.
  const successes = sameArguments.filter(({ status }) => status === "ok");
  const all = [...(baseline ? [baseline] : []), ...successes, ...sameArguments, ...sameTool];
  const others = all.filter(({ id }, at) => id !== call.id && all.findIndex((it) => it.id === id) === at);
  const other = others.find(({ id }) => id === chosen) ?? others[0];
  if (baseline?.id === call.id) {
    return (
      <p className="pane-note">This is the baseline. Select any other call to compare it with this one.</p>
    );
  }
  if (!other) {
    return (
      <p className="pane-note">
        There is no other call like this one. Make it the baseline, then select any call to compare the two.
      </p>
    );
  }
  return (
    <>
      <div className="form">
        <Select
          label="Compare with"
          name="against"
          value={other.id}
          options={others.map((it) => ({ value: it.id, label: describe(it) }))}
          onChange={setChosen}
        />
        <p className="field-note">− is call {other.id}, + is this call</p>
      </div>
      <Differences before={other} after={call} />
    </>
  );
}

export function DiffPanel({ detail }: { detail: CallDetail }) {
  const hasBaseline = useBaseline().call !== null;
  const sameTool = useSameTool(detail.call);
  const toggle = () => useBaseline.setState({ call: hasBaseline ? null : detail.call });
  const label = hasBaseline ? "Clear the baseline" : "Use as baseline";
  useActions("Diff", [{ label, keys: ["shift+d"], hint: "Baseline", run: toggle }]);
  return (
    <section className="pane-body call-tool" aria-label="Diff">
      <SectionHead title="Diff">
        <Button variant="ghost" icon={hasBaseline ? X : Anchor} onClick={toggle}>
          {label}
        </Button>
      </SectionHead>
      <Loaded query={sameTool} what="the calls to compare with">
        {(calls) => <Comparing detail={detail} sameTool={calls} />}
      </Loaded>
    </section>
  );
}
