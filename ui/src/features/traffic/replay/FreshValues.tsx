import type { FreshValue } from "../../../bindings";
import { BlockFrame } from "../../../components/payload/BlockFrame";

/** What differed from the recording, and was not counted as a change. */
export function FreshValues({ values }: { values: FreshValue[] }) {
  if (values.length === 0) return null;
  return (
    <BlockFrame label="Treated as fresh" note="new on each run">
      <dl className="fresh-values">
        {values.map(({ kind, recorded, replayed }, at) => (
          <div key={at}>
            <dt>{kind}</dt>
            <dd>
              <code>{recorded}</code> → <code>{replayed}</code>
            </dd>
          </div>
        ))}
      </dl>
    </BlockFrame>
  );
}
