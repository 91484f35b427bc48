import { useIsMutating, useMutation } from "@tanstack/react-query";
import { Copy, ListChecks } from "lucide-react";
import { commands, type Report } from "../../../bindings";
import { Banner } from "../../../components/Banner";
import { Button } from "../../../components/Button";
import { FindingList } from "../../../components/findings/FindingList";
import { FindingsBadge, tally } from "../../../components/findings/severity";
import { NotLoaded } from "../../../components/Loaded";
import { Prose } from "../../../components/Prose";
import { SectionHead } from "../../../components/SectionHead";
import { useActions } from "../../../lib/actions/registry";
import { announceFailure } from "../../../lib/announce";
import { copyText } from "../../../lib/clipboard";
import { refresh } from "../../../lib/data/client";
import { dataOf } from "../../../lib/data/ipc";
import { formatMoment } from "../../../lib/format/times";
import { showCall } from "../../../lib/navigation/links";
import { refreshListing } from "../../../lib/workbench/control";
import type { ServerTabProps } from "../tabs";
import { useServerChecks } from "./queries";
import "./panels.css";

function copyReport(report: Report) {
  commands
    .reportMarkdown(report)
    .then((text) => copyText(text, "report"), announceFailure("copy the report"));
}

function CopyReport({ report }: { report: Report }) {
  return (
    <Button icon={Copy} variant="ghost" data-tooltip="As Markdown" onClick={() => copyReport(report)}>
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
  if (error || !data) return <NotLoaded query={{ error, refetch }} what="the findings" />;
  const { recorded } = data;
  return (
    <div className="checks-panel">
      {(props.command || data.probed) && <CheckSection {...props} report={data.probed} />}
      <section aria-label="Recorded traffic">
        <SectionHead
          title="Recorded traffic"
          note={recorded.checkedAt ? tally(recorded) : "none in this time"}
        >
          {recorded.findings.length > 0 && <CopyReport report={recorded} />}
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

function CheckSection({ server, project, command, report }: ServerTabProps & { report: Report | null }) {
  const key = { name: server, project };
  const mutationKey = ["check", key];
  const check = useMutation({
    mutationKey,
    mutationFn: (shown: string) => dataOf(commands.runProbe(key, shown)),
    onSettled: () => {
      refresh();
      void refreshListing();
    },
  });
  // A check goes on while another tab is open.
  const running = useIsMutating({ mutationKey }) > 0;
  const disabled = running || command === null;
  const run = () => command !== null && check.mutate(command);
  useActions("Checks", [{ label: "Run the checks", keys: ["c"], hint: "Run checks", run, disabled }]);

  const facts = report?.checkedAt && [
    tally(report),
    report.protocolVersions.join(" and "),
    formatMoment(report.checkedAt, "minutes"),
  ];

  return (
    <section aria-label="Active check" aria-busy={running}>
      <SectionHead title="Active check" note={facts ? facts.filter(Boolean).join(" · ") : "not run yet"}>
        {report && <CopyReport report={report} />}
        <Button icon={ListChecks} chord="c" disabled={disabled} onClick={run}>
          {running ? "Checking…" : "Run checks"}
        </Button>
      </SectionHead>
      {check.error && (
        <Banner tone="error">
          Could not check it: <Prose text={check.error.message} />
        </Banner>
      )}
      {command !== null && !report?.findings.length && (
        <p className="checks-note">
          The check starts the command above twice, with <code>initialize</code> and with{" "}
          <code>server/discover</code>. It calls none of the server’s tools.
        </p>
      )}
      {report && <FindingList findings={report.findings} />}
    </section>
  );
}
