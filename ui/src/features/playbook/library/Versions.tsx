import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { History } from "lucide-react";
import { useState } from "react";
import { commands, type LibraryItem } from "../../../bindings";
import { Banner } from "../../../components/Banner";
import { Button } from "../../../components/Button";
import { DiffCounts, DiffView } from "../../../components/DiffView";
import { EmptyState } from "../../../components/EmptyState";
import { NotLoaded } from "../../../components/Loaded";
import { PickRow } from "../../../components/PickRow";
import { SectionHead } from "../../../components/SectionHead";
import { useActions } from "../../../lib/actions/registry";
import { announce } from "../../../lib/announce";
import { queryClient, refreshLibrary } from "../../../lib/data/client";
import { dataOf } from "../../../lib/data/ipc";
import { keys } from "../../../lib/data/keys";
import { formatBytes } from "../../../lib/format/quantities";
import { formatMoment } from "../../../lib/format/times";
import { itemKey } from "./queries";

interface VersionsProps {
  item: LibraryItem;
  /** Why no version can be restored now. */
  obstacle: string | null;
  onClose: () => void;
}

/** An item's earlier versions, and what restoring the chosen one would change. */
export function Versions({ item: { id, type }, obstacle, onClose }: VersionsProps) {
  const [chosen, setChosen] = useState<number>();
  const versions = useQuery({
    queryKey: keys.library("versions", id),
    queryFn: () => dataOf(commands.itemVersions(id)),
    gcTime: 0,
  });
  const earlier = versions.data?.slice(0, -1).reverse() ?? [];
  const number = chosen ?? earlier[0]?.number;
  const diff = useQuery({
    queryKey: keys.library("version", id, number),
    queryFn: () => (number ? dataOf(commands.diffVersion(id, number)) : null),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const restore = useMutation({
    mutationFn: (number: number) => dataOf(commands.restoreVersion(id, number)),
    onSuccess(item, number) {
      queryClient.setQueryData(itemKey(id), item);
      announce(`Restored version ${number}`);
      onClose();
    },
    onSettled: refreshLibrary,
  });
  useActions("Versions", [{ label: "Close the versions", keys: ["esc"], hint: "Back", run: onClose }]);

  const error = versions.error ?? diff.error;
  if (error || !versions.data)
    return <NotLoaded query={{ error, refetch: refreshLibrary }} what="the versions" />;
  if (!number) {
    return (
      <EmptyState icon={History} title="No earlier versions">
        {`Each edit of this ${type} keeps the version before it, whoever makes it.`}
      </EmptyState>
    );
  }
  const isSame = diff.data?.hunks.length === 0;
  const canRestore = diff.data && !diff.isPlaceholderData && !isSame && !obstacle && !restore.isPending;
  return (
    <>
      <section className="item-versions" aria-label="Earlier versions">
        {earlier.map((version) => (
          <PickRow
            key={version.number}
            current={version.number === number}
            onClick={() => setChosen(version.number)}
          >
            <span className="muted number">{version.number}</span>
            <span className="truncate">{version.label}</span>
            <span className="muted number">{formatBytes(version.bytes)}</span>
            <span className="muted number">{formatMoment(version.updatedAt)}</span>
          </PickRow>
        ))}
      </section>
      <SectionHead title="What restoring changes" note={diff.data && <DiffCounts diff={diff.data} />}>
        <Button once disabled={!canRestore} onClick={() => restore.mutate(number)}>
          Restore version {number}
        </Button>
      </SectionHead>
      {obstacle && <Banner tone="info">{obstacle}</Banner>}
      {restore.error && <Banner tone="error">{restore.error.message}</Banner>}
      <div className="item-version-diff">
        {isSame ? (
          <p className="pane-note">It is the same as the current version.</p>
        ) : (
          diff.data && <DiffView diff={diff.data} />
        )}
      </div>
    </>
  );
}
