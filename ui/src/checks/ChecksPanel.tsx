import { useIsMutating, useMutation, useQuery } from "@tanstack/react-query";
import { Copy, ListChecks } from "lucide-react";
import { useActions } from "../actions/registry";
import { commands, type Report } from "../bindings";
import { announceFailure } from "../components/announce";
import { Banner } from "../components/Banner";
import { Button } from "../components/Button";
import { copyText } from "../components/clipboard";
import { ErrorState, LoadingState } from "../components/EmptyState";
import { Prose } from "../components/Prose";
import { SectionHead } from "../components/SectionHead";
import { refresh } from "../data/client";
import { dataOf } from "../data/ipc";
import { formatMoment } from "../format/times";
import type { ServerTabProps } from "../servers/tabs";
import { RangeMenu } from "../shell/RangeMenu";
import { showCall } from "../traffic/view";
import { FindingList } from "./FindingList";
import { useServerChecks } from "./queries";
import { FindingsBadge, tally } from "./severity";
import "./panels.css";

function copyReport(report: Report) {
  commands
    .reportMarkdown(report)
    .then((text) => copyText(text, "report"), announceFailure("copy the report"));
}

function CopyReport({ report }: { report: Report }) {
  return (
    <Button icon={Copy} variant="ghost" title="As Markdown" onClick={() => copyReport(report)}>
      Copy report
    </Button>
  );
}

export function ChecksBadge(props: ServerTabProps) {
  const { data } = useServerChecks(props);
  const all = [...(data?.probed?.findings ?? []), ...(data?.recorded.findings ?? [])];
  const distinct = new Map(all.map((finding) => [`${finding.rule} ${finding.message}`, finding]));
  return <FindingsBadge findings={[...distinct.values()]} />;
}

export function ChecksPanel(props: ServerTabProps) {
  const { data, error, refetch } = useServerChecks(props);
  if (error) return <ErrorState title="Could not read the findings" error={error} onRetry={refetch} />;
  if (!data) return <LoadingState>Reading the findings…</LoadingState>;
  const { recorded } = data;
  return (
    <div className="checks-panel">
      <ProbeSection {...props} report={data.probed} />
      <section aria-label="Recorded traffic">
        <SectionHead
          title="Recorded traffic"
          note={recorded.checkedAt ? tally(recorded) : "none in this time"}
        >
          {recorded.findings.length > 0 && <CopyReport report={recorded} />}
          <RangeMenu />
        </SectionHead>
        <FindingList findings={recorded.findings} onOpenCall={showCall} />
        {recorded.findings.length === 0 && (
          <p className="checks-note">
            Every message between this server and its clients is checked as it is recorded.
          </p>
        )}
      </section>
    </div>
  );
}

function ProbeSection({ server, project, report }: ServerTabProps & { report: Report | null }) {
  const key = { name: server, project };
  const command = useQuery({
    queryKey: ["summaries", "probe command", key],
    queryFn: () => dataOf(commands.probeCommand(key)),
  });
  const mutationKey = ["probe", key];
  const probe = useMutation({
    mutationKey,
    mutationFn: (shown: string) => dataOf(commands.runProbe(key, shown)),
    onSettled: refresh,
  });
  // A probe goes on while another tab is open.
  const running = useIsMutating({ mutationKey }) > 0;
  const shown = command.error ? undefined : command.data;
  const disabled = running || shown === undefined;
  const run = () => shown !== undefined && probe.mutate(shown);
  useActions("Checks", [{ label: "Run the checks", keys: ["p"], hint: "Run checks", run, disabled }]);

  const facts = report?.checkedAt && [
    tally(report),
    report.protocolVersions.join(" and "),
    formatMoment(report.checkedAt, "minutes"),
  ];
  const failure = probe.error ?? command.error;
  return (
    <section aria-label="Probe" aria-busy={running}>
      <SectionHead title="Probe" note={facts ? facts.filter(Boolean).join(" · ") : "not run yet"}>
        {report && <CopyReport report={report} />}
        <Button icon={ListChecks} chord="p" disabled={disabled} onClick={run}>
          {running ? "Checking…" : "Run checks"}
        </Button>
      </SectionHead>
      {failure && (
        <Banner tone={probe.error ? "error" : "info"}>
          Cannot probe it: <Prose text={failure.message} />
        </Banner>
      )}
      {shown !== undefined && !report?.findings.length && (
        <p className="checks-note">
          The probe starts the command above once for each protocol era. It calls none of the server's tools.
        </p>
      )}
      {report && <FindingList findings={report.findings} />}
    </section>
  );
}
