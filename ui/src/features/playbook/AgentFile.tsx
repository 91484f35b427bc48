// The marked block in a project's AGENTS.md or CLAUDE.md: how it stands, and the diff before it is written.

import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { Check, FilePen, FolderOpen, TriangleAlert } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { type BlockRequest, type BlockState, commands, type Playbook } from "../../bindings";
import { Banner } from "../../components/Banner";
import { Button } from "../../components/Button";
import { DiffCounts, DiffView } from "../../components/DiffView";
import { EmptyState, ErrorState, LoadingState } from "../../components/EmptyState";
import { SectionHead } from "../../components/SectionHead";
import { Segmented } from "../../components/Segmented";
import { useActions } from "../../lib/actions/registry";
import { announce } from "../../lib/announce";
import { refresh } from "../../lib/data/client";
import { dataOf } from "../../lib/data/ipc";
import { keys } from "../../lib/data/keys";
import { useProject } from "../../lib/navigation/scope";
import { setWriting, usePlaybookView } from "./view";

const FILES = (["AGENTS.md", "CLAUDE.md"] as const).map((value) => ({ value, label: value }));
const STATES: Record<BlockState, string> = {
  no_file: "No such file yet",
  no_block: "No block yet",
  outdated: "Differs from this",
  up_to_date: "Up to date",
};

/** Longer than the gap between the presses of a double click or a double keystroke. */
const READING_MS = 600;

interface Block {
  playbook: Playbook;
  markdown: string | undefined;
}

/** Whether the diff with this fingerprint has been on screen long enough to be seen. */
function useSeen(fingerprint: string | undefined) {
  const [seen, setSeen] = useState<string>();
  useEffect(() => {
    const timer = setTimeout(() => setSeen(fingerprint), READING_MS);
    return () => clearTimeout(timer);
  }, [fingerprint]);
  return seen === fingerprint;
}

function useBlock({ playbook, markdown }: Block) {
  const project = useProject();
  const file = usePlaybookView((view) => view.file);
  const request = project && markdown !== undefined ? { project, file, playbook, markdown } : null;
  const plan = useQuery({
    queryKey: keys.summaries("block", request),
    queryFn: () => request && dataOf(commands.planBlock(request)),
    placeholderData: keepPreviousData,
  });
  return { project, file, request, plan };
}

export function FileStatus(block: Block) {
  const { project, file, plan } = useBlock(block);
  const state = plan.error ? undefined : plan.data?.state;
  return (
    <section className="file-status" aria-label={file}>
      <SectionHead title={file}>
        {state && (
          <span className="file-state" data-state={state}>
            {state === "outdated" && <TriangleAlert />}
            {state === "up_to_date" && <Check />}
            {STATES[state]}
          </span>
        )}
      </SectionHead>
      {plan.error && <p className="playbook-note tone-error">{plan.error.message}</p>}
      <p className="playbook-note">
        {project
          ? "Writing replaces only this playbook’s marked block. You see the diff first."
          : "Choose a project to write this to its file."}
      </p>
    </section>
  );
}

interface WritePaneProps extends Block {
  /** What the file will hold, and the ticks that add to it. */
  children: ReactNode;
}

export function WritePane({ children, ...block }: WritePaneProps) {
  const { project, file, request, plan } = useBlock(block);
  const close = () => setWriting(false);
  const write = useMutation({
    mutationFn: (shown: { request: BlockRequest; fingerprint: string }) =>
      dataOf(commands.writeBlock(shown.request, shown.fingerprint)),
    onSuccess() {
      announce(`Wrote ${file}`);
      close();
    },
    onSettled: refresh,
  });
  const shown = plan.isPlaceholderData || plan.error ? null : plan.data;
  const isSeen = useSeen(shown?.fingerprint);
  const ready = request && shown && isSeen && shown.state !== "up_to_date" && !write.isPending;
  const apply = () => ready && write.mutate({ request, fingerprint: shown.fingerprint });
  useActions("Write", [
    { label: `Write ${file}`, keys: ["mod+enter"], hint: "Write", run: apply, disabled: !ready },
    { label: "Back to the preview", keys: ["esc"], hint: "Back", run: close },
  ]);

  function body() {
    if (!project) {
      return (
        <EmptyState icon={FolderOpen} title="No project is open">
          Choose one in the top bar. The file is written in its folder.
        </EmptyState>
      );
    }
    if (plan.error)
      return <ErrorState title={`Cannot write ${file}`} error={plan.error} onRetry={plan.refetch} />;
    if (!plan.data) return <LoadingState>Reading {file}…</LoadingState>;
    if (plan.data.state === "up_to_date") return <EmptyState icon={Check} title={`${file} is up to date`} />;
    return <DiffView diff={plan.data.diff} />;
  }
  return (
    <>
      <div className="playbook-actions">
        <Button once chord="esc" onClick={close}>
          Back
        </Button>
        <Button once variant="filled" icon={FilePen} chord="mod+enter" disabled={!ready} onClick={apply}>
          Write {file}
        </Button>
      </div>
      <section className="playbook-text" aria-label={`Changes to ${file}`}>
        <SectionHead title="Changes" note={shown && <DiffCounts diff={shown.diff} />}>
          <Segmented
            label="File"
            value={file}
            options={FILES}
            onChange={(file) => usePlaybookView.setState({ file })}
          />
        </SectionHead>
        {write.error && <Banner tone="error">{write.error.message}</Banner>}
        {shown?.linkedTo && (
          <Banner tone="info">{`${file} is a link, so ${shown.linkedTo} is written.`}</Banner>
        )}
        <div className="file-contents">{children}</div>
        <div className="playbook-diff">{body()}</div>
      </section>
    </>
  );
}
