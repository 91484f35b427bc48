import { useState } from "react";
import { Dialog } from "../components/Dialog";
import { KeyCap } from "../components/KeyCap";
import { type Chord, chordLabel } from "../lib/actions/chord";
import { useActionGroups, useActions } from "../lib/actions/registry";
import "./KeyList.css";

/** Each group's keys, by what they do. */
function keysByGroup() {
  const groups = new Map<string, Map<string, Chord[]>>();
  for (const { title, actions } of Object.values(useActionGroups.getState())) {
    for (const { label, hint, keys = [] } of actions) {
      const name = label ?? hint;
      if (!name || keys.length === 0) continue;
      const rows = groups.get(title) ?? new Map<string, Chord[]>();
      groups.set(title, rows.set(name, [...(rows.get(name) ?? []), ...keys]));
    }
  }
  return [...groups];
}

/** All the keys that work now. The footer has room for only the main ones. */
export function KeyList() {
  const [groups, setGroups] = useState<ReturnType<typeof keysByGroup> | null>(null);
  const show = () => setGroups(keysByGroup());
  useActions("View", [{ label: "Keyboard shortcuts", keys: ["?"], run: show }]);
  return (
    <>
      <button type="button" className="footer-all-keys" aria-haspopup="dialog" onClick={show}>
        <KeyCap chord="?" /> All keys
      </button>
      {groups && (
        <Dialog title="Keyboard shortcuts" onClose={() => setGroups(null)}>
          {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys scroll it. */}
          <div className="key-list" tabIndex={0}>
            {groups.map(([title, rows]) => (
              <section key={title}>
                <h3>{title}</h3>
                <dl>
                  {[...rows].map(([name, chords]) => (
                    <div key={name}>
                      <dt className="truncate" data-tooltip={name}>
                        {name}
                      </dt>
                      <dd>
                        {chords.map((chord) => (
                          <kbd key={chord} className="key-cap" data-boxed>
                            {chordLabel(chord)}
                          </kbd>
                        ))}
                      </dd>
                    </div>
                  ))}
                </dl>
              </section>
            ))}
          </div>
        </Dialog>
      )}
    </>
  );
}
