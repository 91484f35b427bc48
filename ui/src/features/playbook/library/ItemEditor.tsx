import { useMutation } from "@tanstack/react-query";
import { Archive, ArchiveRestore, ExternalLink, History, Trash2 } from "lucide-react";
import { useState } from "react";
import {
  commands,
  type ItemAction,
  type ItemDraft,
  type LibraryItem,
  type UnsavedEdit,
} from "../../../bindings";
import { Banner } from "../../../components/Banner";
import { Button, IconButton } from "../../../components/Button";
import { DiffView } from "../../../components/DiffView";
import { NotLoaded } from "../../../components/Loaded";
import { SectionHead } from "../../../components/SectionHead";
import { useActions } from "../../../lib/actions/registry";
import { announce, announceFailure } from "../../../lib/announce";
import { confirm } from "../../../lib/confirm";
import { queryClient, refreshLibrary } from "../../../lib/data/client";
import { CommandError, dataOf } from "../../../lib/data/ipc";
import { formatMoment } from "../../../lib/format/times";
import { paramsOf, setParams } from "../../../lib/navigation/location";
import { ItemFields } from "./ItemFields";
import { actOn, itemKey, useItem } from "./queries";
import { Versions } from "./Versions";
import { editOf, isNew, selectItem, setEdit, useLibraryView } from "./view";

const TITLES = { note: "Note", bookmark: "Bookmark", prompt: "Prompt" };

function useSave(key: string) {
  return useMutation({
    mutationFn: ({ kind, base, draft }: UnsavedEdit) => dataOf(commands.saveItem(kind, base, draft)),
    onSuccess(saved, sent) {
      if (saved.outcome === "stale") return;
      const { edits, firstKeys } = useLibraryView.getState();
      const latest = edits[key];
      queryClient.setQueryData(itemKey(saved.item.id), saved.item);
      setEdit(key, null);
      // What was typed while it was being saved is an edit of the new version.
      if (latest && latest.draft !== sent.draft)
        setEdit(saved.item.id, { ...editOf(saved.item), draft: latest.draft });
      if (isNew(key)) useLibraryView.setState({ firstKeys: { ...firstKeys, [saved.item.id]: key } });
      if (paramsOf("playbook").item === key) setParams("playbook", { item: saved.item.id });
      announce("Saved");
    },
    onSettled: refreshLibrary,
  });
}

/** Saving trims a line, which would join the next word to the last if the user is still typing in it. */
function asTyped(saved: UnsavedEdit, typed: ItemDraft | undefined): UnsavedEdit {
  const line = (field: "title" | "description") =>
    typed?.[field].trim() === saved.draft[field] ? typed[field] : saved.draft[field];
  return { ...saved, draft: { ...saved.draft, title: line("title"), description: line("description") } };
}

function ItemActions({ item }: { item: LibraryItem }) {
  const act = (action: ItemAction) => () =>
    void actOn(item.id, action).then((done) => {
      if (done && action === "delete") {
        setEdit(item.id, null);
        selectItem(null);
      }
    });
  const open = () => dataOf(commands.openBookmark(item.id)).catch(announceFailure("open the link"));
  async function askToDelete() {
    const body = "Its earlier versions go too.";
    if (await confirm({ title: `Delete this ${item.type} for good?`, body, action: "Delete" }))
      act("delete")();
  }
  const trashed = item.state === "trashed";
  const archived = item.state === "archived";
  const archive = {
    label: archived ? "Take out of the archive" : "Archive",
    run: act(archived ? "unarchive" : "archive"),
  };
  useActions("Item", [
    { ...archive, keys: ["e"], hint: "Archive", disabled: trashed },
    { label: "Move to the trash", keys: ["delete"], hint: "Trash", run: act("trash"), disabled: trashed },
    { label: "Restore", keys: ["r"], hint: "Restore", run: act("restore"), disabled: !trashed },
    { label: "Open in the browser", keys: ["o"], run: open, disabled: !item.url },
  ]);
  if (trashed) {
    return (
      <>
        <Button once onClick={askToDelete}>
          Delete for good…
        </Button>
        <Button once chord="r" onClick={act("restore")}>
          Restore
        </Button>
      </>
    );
  }
  return (
    <>
      {item.url && <IconButton icon={ExternalLink} label="Open in the browser" chord="o" onClick={open} />}
      <IconButton
        once
        icon={archived ? ArchiveRestore : Archive}
        label={archive.label}
        chord="e"
        onClick={archive.run}
      />
      <IconButton once icon={Trash2} label="Move to the trash" chord="delete" onClick={act("trash")} />
    </>
  );
}

/** `id` is an item's, or the key of a new one. */
export function ItemEditor({ id, known }: { id: string; known: string[] }) {
  const stored = useItem(isNew(id) ? null : id);
  const isDeleted = stored.error instanceof CommandError && stored.error.code === "not_found";
  const item = isDeleted ? null : stored.data;
  const [showsVersions, setShowsVersions] = useState(false);
  const toggleVersions = () => setShowsVersions(!showsVersions);
  const unsaved = useLibraryView((view) => view.edits[id]);
  const save = useSave(id);
  const edit = unsaved ?? (item && asTyped(editOf(item), save.variables?.draft));
  const trashed = item?.state === "trashed";
  // An item that was deleted meanwhile is saved as a new one.
  const submit = () =>
    unsaved && !save.isPending && save.mutate(isDeleted ? { ...unsaved, base: null } : unsaved);
  useActions("Editor", [
    { label: "Save", keys: ["mod+s"], hint: "Save", run: submit, disabled: !unsaved || trashed },
    { label: "Show the versions", keys: ["v"], hint: "Versions", run: toggleVersions, disabled: !item },
  ]);
  function discard() {
    setEdit(id, null);
    save.reset();
    if (isNew(id) || isDeleted) selectItem(null);
  }

  async function askToDiscard() {
    if (await confirm({ title: "Discard what you have typed?", action: "Discard" })) discard();
  }

  if (!edit) return <NotLoaded query={stored} what="the item" gone="This item was deleted" />;
  const stale = save.data?.outcome === "stale" ? save.data : null;
  const obstacle = trashed
    ? "Take it out of the trash to restore a version."
    : unsaved
      ? "Save or discard your changes to restore a version."
      : null;
  return (
    <section className="library-detail" aria-label={TITLES[edit.kind]}>
      <SectionHead
        title={item && showsVersions ? "Versions" : TITLES[edit.kind]}
        note={item && { active: "", archived: "archived", trashed: "in the trash" }[item.state]}
      >
        {unsaved && (
          <Button once onClick={askToDiscard}>
            Discard…
          </Button>
        )}
        {item && (
          <IconButton
            icon={History}
            label="Versions"
            chord="v"
            aria-pressed={showsVersions}
            onClick={toggleVersions}
          />
        )}
        {item && <ItemActions item={item} />}
        {!trashed && (
          <Button once variant="filled" chord="mod+s" disabled={!unsaved} onClick={submit}>
            Save
          </Button>
        )}
      </SectionHead>
      {isDeleted && <Banner tone="warn">{`This ${edit.kind} was deleted. Saving makes a new one.`}</Banner>}
      {stored.error && !isDeleted && (
        <Banner tone="error" action={<Button onClick={() => stored.refetch()}>Try again</Button>}>
          {`Could not read this ${edit.kind}: ${stored.error.message}`}
        </Banner>
      )}
      {save.error && <Banner tone="error">{save.error.message}</Banner>}
      {stale && (
        <div className="item-conflict">
          <Banner tone="warn">
            {`Nothing was saved, because this ${edit.kind} was changed at ${formatMoment(stale.current.updated_at)}. Your version would change the current one like this:`}
          </Banner>
          <DiffView diff={stale.diff} />
          <div className="form-row">
            <Button once onClick={() => save.mutate({ ...editOf(stale.current), draft: edit.draft })}>
              Save mine over it
            </Button>
            <Button once onClick={discard}>
              Keep the current one
            </Button>
          </div>
        </div>
      )}
      {item && showsVersions ? (
        <Versions item={item} obstacle={obstacle} onClose={toggleVersions} />
      ) : (
        <ItemFields
          edit={edit}
          known={known}
          readOnly={trashed}
          onChange={(changes) => setEdit(id, { ...edit, draft: { ...edit.draft, ...changes } })}
        />
      )}
      {item && (
        <footer className="muted truncate">
          {`Created ${formatMoment(item.created_at, "minutes")} · edited ${formatMoment(item.updated_at, "minutes")} · last used ${formatMoment(item.last_used_at, "minutes")}`}
        </footer>
      )}
    </section>
  );
}
