import { useQuery } from "@tanstack/react-query";
import { type ConfigChange, commands } from "../../bindings";
import { Banner } from "../../components/Banner";
import { Button } from "../../components/Button";
import { announceFailure } from "../../lib/announce";
import { dataOf } from "../../lib/data/ipc";
import { keys } from "../../lib/data/keys";
import { baseName } from "../../lib/format/paths";
import { visible } from "../../lib/format/visible";
import { choicesFor } from "./choices";
import type { Setup } from "./useSetup";

const NAMED = 3;

/** The servers that are new or have lost their relay. */
export function useChanges(project: string | null) {
  const queryFn = () => commands.listConfigChanges(project);
  return useQuery({ queryKey: keys.counts("configChanges", project), queryFn });
}

function names(changes: ConfigChange[]): string {
  const named = changes
    .slice(0, NAMED)
    .map((it) => `${visible(it.server)} (${it.client ?? baseName(it.file)})`);
  return named.join(", ") + (changes.length > NAMED ? ` and ${changes.length - NAMED} more` : "");
}

const KINDS = [
  { kind: "overwritten", tone: "warn", lead: "Overwritten, and no longer recorded", step: "Wrap again…" },
  { kind: "new", tone: "info", lead: "New, and not recorded", step: "Wrap…" },
] as const;

interface BannersProps {
  changes: ConfigChange[];
  setup: Setup;
}

export function ChangeBanners({ changes, setup }: BannersProps) {
  return KINDS.map(({ kind, tone, lead, step }) => {
    const these = changes.filter((change) => change.kind === kind);
    return (
      these.length > 0 && (
        <Banner key={kind} tone={tone} action={<Steps changes={these} setup={setup} label={step} />}>
          {lead}: {names(these)}.
        </Banner>
      )
    );
  });
}

function Steps({ changes, setup, label }: BannersProps & { label: string }) {
  const review = () => setup.reviewWrapping(choicesFor(changes, setup.query.data?.wrap ?? []));
  const dismiss = () => dataOf(commands.dismissConfigChanges(changes)).catch(announceFailure("dismiss it"));
  return (
    <span className="setup-banner-actions">
      <Button variant="link" onClick={review}>
        {label}
      </Button>
      <Button once variant="link" onClick={dismiss}>
        Dismiss
      </Button>
    </span>
  );
}
