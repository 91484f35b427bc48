import type { ItemState, LibraryOutline } from "../../../bindings";
import { PickRow } from "../../../components/PickRow";
import { formatCount } from "../../../lib/format/quantities";
import { useParams } from "../../../lib/navigation/location";
import { FilterList } from "./FilterList";
import { ALL, KIND_NAMES, KINDS, type Section, sectionKey, showSection } from "./view";

function SectionRow({ section, name, count }: { section: Section; name: string; count: number }) {
  const current = sectionKey(useParams("playbook")) === sectionKey(section);
  return (
    <PickRow current={current} data-tooltip={name} onClick={() => showSection(section)}>
      <span className="truncate">{name}</span>
      <span className="muted number">{formatCount(count)}</span>
    </PickRow>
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
        <SectionRow section={{ ...ALL, state: "archived" }} name="Archive" count={total("archived")} />
        <SectionRow section={{ ...ALL, state: "trashed" }} name="Trash" count={total("trashed")} />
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
