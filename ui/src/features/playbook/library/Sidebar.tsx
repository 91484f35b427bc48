import type { ItemState, LibraryOutline } from "../../../bindings";
import { formatCount } from "../../../lib/format/quantities";
import { FilterList } from "./FilterList";
import { ALL, KIND_NAMES, KINDS, type Section, showSection, useLibraryView } from "./view";

function SectionRow({ section, name, count }: { section: Section; name: string; count: number }) {
  const current = useLibraryView((view) => JSON.stringify(view.section) === JSON.stringify(section));
  return (
    <button
      type="button"
      className="pick-row"
      aria-current={current}
      data-tooltip={name}
      onClick={() => showSection(section)}
    >
      <span className="truncate">{name}</span>
      <span className="muted number">{formatCount(count)}</span>
    </button>
  );
}

export function Sidebar({ outline: { counts, filters, tags } }: { outline: LibraryOutline }) {
  const total = (state: ItemState) => counts.reduce((sum, count) => sum + count[state], 0);
  return (
    <div className="library-sidebar pick-list">
      <section aria-label="Kinds">
        <SectionRow section={ALL} name="Everything" count={total("active")} />
        {KINDS.map((kind) => (
          <SectionRow
            key={kind}
            section={{ ...ALL, kind }}
            name={KIND_NAMES[kind]}
            count={counts.find((count) => count.type === kind)?.active ?? 0}
          />
        ))}
        <SectionRow section={{ state: "archived" }} name="Archive" count={total("archived")} />
        <SectionRow section={{ state: "trashed" }} name="Trash" count={total("trashed")} />
      </section>
      <FilterList filters={filters} />
      {tags.length > 0 && (
        <section aria-label="Tags">
          <h3>Tags</h3>
          {tags.map(({ name, count }) => (
            <SectionRow key={name} section={{ ...ALL, tag: name }} name={name} count={count} />
          ))}
        </section>
      )}
    </div>
  );
}
