import { useMutation } from "@tanstack/react-query";
import { Plus, X } from "lucide-react";
import { commands, type FilterDraft, type SavedFilter } from "../../../bindings";
import { Banner } from "../../../components/Banner";
import { Button, IconButton } from "../../../components/Button";
import { Labelled } from "../../../components/forms/Labelled";
import { Input } from "../../../components/Input";
import { SectionHead } from "../../../components/SectionHead";
import { Segmented } from "../../../components/Segmented";
import { useActions } from "../../../lib/actions/registry";
import { announceFailure } from "../../../lib/announce";
import { confirm } from "../../../lib/confirm";
import { queryClient, refreshLibrary } from "../../../lib/data/client";
import { dataOf } from "../../../lib/data/ipc";
import { keys } from "../../../lib/data/keys";
import { useDraft } from "../../../lib/drafts";
import { CheckboxRow } from "../CheckboxRow";
import { TagInput } from "./TagInput";
import { ALL, KIND_NAMES, KINDS, SORTS, showFilterForm, showSection } from "./view";

const EMPTY: FilterDraft = { name: "", content_types: KINDS, groups: [[]], default_sort_by: "updated_at" };

export function FilterForm({ filter, known }: { filter: SavedFilter | undefined; known: string[] }) {
  // The first keystroke fixes `base`, the version that the draft is an edit of.
  const [{ base, draft }, setEdit, discard] = useDraft<{ base: SavedFilter | null; draft: FilterDraft }>(
    `library filter ${filter?.id}`,
    { base: filter ?? null, draft: filter ?? EMPTY },
  );
  const change = (changes: Partial<FilterDraft>) => setEdit({ base, draft: { ...draft, ...changes } });
  const save = useMutation({
    mutationFn: () =>
      dataOf(
        commands.saveFilter(base, { ...draft, groups: draft.groups.filter((group) => group.length > 0) }),
      ),
    async onSuccess(saved) {
      // Having been shown the current version, the user may save over it.
      if (saved.outcome === "stale") return setEdit((edit) => ({ ...edit, base: saved.current }));
      // A filter that the outline lacks would be taken for deleted.
      await queryClient.invalidateQueries({ queryKey: keys.library("outline") });
      showSection({ ...ALL, savedFilter: saved.filter.id });
      discard();
    },
    onSettled: refreshLibrary,
  });
  const submit = () => save.isPending || save.mutate();
  useActions("Filter", [
    { label: "Save the filter", keys: ["mod+s"], hint: "Save", run: submit },
    { keys: ["esc"], hint: "Close", run: () => showFilterForm(null) },
  ]);
  function cancel() {
    showFilterForm(null);
    discard();
  }
  async function remove({ id, name }: SavedFilter) {
    if (
      !(await confirm({ title: `Delete the filter “${name}”?`, body: "Its items stay.", action: "Delete" }))
    )
      return;
    showSection(ALL);
    discard();
    dataOf(commands.deleteFilter(id)).then(refreshLibrary, announceFailure("delete the filter"));
  }
  const { groups, content_types: kinds } = draft;

  return (
    <section className="library-detail" aria-label="Filter">
      <SectionHead title={base ? "Edit filter" : "New filter"}>
        {base && <Button onClick={() => remove(base)}>Delete…</Button>}
        <Button once onClick={cancel}>
          Cancel
        </Button>
        <Button once variant="filled" chord="mod+s" onClick={submit}>
          Save
        </Button>
      </SectionHead>
      {save.error && <Banner tone="error">{save.error.message}</Banner>}
      {save.data?.outcome === "stale" && (
        <Banner tone="warn">
          {`Nothing was saved, because the filter was changed meanwhile. It is now “${save.data.current.name}”: ${save.data.current.description}. Save again to replace that.`}
        </Banner>
      )}
      <div className="form">
        <Labelled label="Name">
          {(id) => <Input id={id} autoFocus value={draft.name} onChange={(name) => change({ name })} />}
        </Labelled>
        <div className="field">
          <strong>Items with all the tags of any one group</strong>
          {groups.map((group, at) => (
            <div key={at} className="filter-group">
              <span className="muted">{at === 0 ? "All of" : "Or all of"}</span>
              <TagInput
                label={`Group ${at + 1}`}
                tags={group}
                known={known}
                onChange={(tags) =>
                  change({ groups: groups.map((other, index) => (index === at ? tags : other)) })
                }
              />
              <IconButton
                once
                icon={X}
                label={`Remove group ${at + 1}`}
                onClick={() => change({ groups: groups.filter((_, index) => index !== at) })}
              />
            </div>
          ))}
          <Button variant="ghost" icon={Plus} onClick={() => change({ groups: [...groups, []] })}>
            Add a group
          </Button>
        </div>
        <div className="field">
          <strong>Kinds</strong>
          <div className="form-row">
            {KINDS.map((kind) => (
              <CheckboxRow
                key={kind}
                checked={kinds.includes(kind)}
                onChange={(on) =>
                  (on || kinds.length > 1) &&
                  change({
                    content_types: KINDS.filter((other) => (other === kind ? on : kinds.includes(other))),
                  })
                }
              >
                {KIND_NAMES[kind]}
              </CheckboxRow>
            ))}
          </div>
        </div>
        <div className="field">
          <strong>Order</strong>
          <Segmented
            label="Order"
            value={draft.default_sort_by}
            options={SORTS.map(([value, label]) => ({ value, label }))}
            onChange={(default_sort_by) => change({ default_sort_by })}
          />
        </div>
      </div>
    </section>
  );
}
