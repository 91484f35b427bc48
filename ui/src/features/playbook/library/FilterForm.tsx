import { useMutation } from "@tanstack/react-query";
import { Plus, X } from "lucide-react";
import { useState } from "react";
import { commands, type FilterDraft, type SavedFilter } from "../../../bindings";
import { Banner } from "../../../components/Banner";
import { Button, IconButton } from "../../../components/Button";
import { Confirming } from "../../../components/Confirming";
import { Labelled } from "../../../components/forms/Labelled";
import { SectionHead } from "../../../components/SectionHead";
import { Segmented } from "../../../components/Segmented";
import { useActions } from "../../../lib/actions/registry";
import { announceFailure } from "../../../lib/announce";
import { refreshLibrary } from "../../../lib/data/client";
import { dataOf } from "../../../lib/data/ipc";
import { CheckboxRow } from "../CheckboxRow";
import { LineInput } from "./LineInput";
import { TagInput } from "./TagInput";
import { ALL, KIND_NAMES, KINDS, SORTS, showFilterForm, showSection } from "./view";

const EMPTY: FilterDraft = { name: "", content_types: KINDS, groups: [[]], default_sort_by: "updated_at" };

export function FilterForm({ filter, known }: { filter: SavedFilter | undefined; known: string[] }) {
  const [base, setBase] = useState(filter ?? null);
  const [draft, setDraft] = useState<FilterDraft>(filter ?? EMPTY);
  const change = (changes: Partial<FilterDraft>) => setDraft({ ...draft, ...changes });
  const save = useMutation({
    mutationFn: () =>
      dataOf(
        commands.saveFilter(base, { ...draft, groups: draft.groups.filter((group) => group.length > 0) }),
      ),
    onSuccess(saved) {
      // Having been shown the current version, the user may save over it.
      if (saved.outcome === "stale") setBase(saved.current);
      else showSection({ ...ALL, filter: saved.filter.id });
    },
    onSettled: refreshLibrary,
  });
  const submit = () => save.isPending || save.mutate();
  useActions("Filter", [
    { label: "Save the filter", keys: ["mod+s"], hint: "Save", run: submit },
    { keys: ["esc"], hint: "Cancel", run: () => showFilterForm() },
  ]);
  function remove(id: string) {
    showSection(ALL);
    dataOf(commands.deleteFilter(id)).then(refreshLibrary, announceFailure("delete the filter"));
  }
  const { groups, content_types: kinds } = draft;

  return (
    <section className="library-detail" aria-label="Filter">
      <SectionHead title={base ? "Edit filter" : "New filter"}>
        {base && <Confirming label="Delete" question="Delete this filter?" run={() => remove(base.id)} />}
        <Button onClick={() => showFilterForm()}>Cancel</Button>
        <Button variant="filled" chord="mod+s" onClick={submit}>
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
          {(id) => <LineInput id={id} autoFocus value={draft.name} onChange={(name) => change({ name })} />}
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
