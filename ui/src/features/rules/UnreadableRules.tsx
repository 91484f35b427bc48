import type { UnreadableRule } from "../../bindings";
import { Banner } from "../../components/Banner";
import { Button } from "../../components/Button";
import { Prose } from "../../components/Prose";
import { confirm } from "../../lib/confirm";
import { removeRules } from "../../lib/rules/changes";

async function remove(id: number) {
  const body = "It may be from a newer Scry. This one cannot read it, and so cannot put it back.";
  if (await confirm({ title: `Remove rule ${id}?`, body, action: "Remove" })) await removeRules([id]);
}

export function UnreadableRules({ rules }: { rules: UnreadableRule[] }) {
  return (
    rules.length > 0 && (
      // biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it.
      <div className="unreadable-rules" data-scrolls tabIndex={0}>
        {rules.map(({ id, server, cause }, at) => (
          <Banner
            key={at}
            tone="error"
            action={
              id !== null && (
                <Button once variant="link" onClick={() => remove(id)}>
                  Remove…
                </Button>
              )
            }
          >
            <strong>
              {id === null ? "A rule in rules.json" : `Rule ${id}`}
              {server && ` for ${server}`} cannot be read, and lets traffic through:
            </strong>{" "}
            <Prose text={cause} />
          </Banner>
        ))}
      </div>
    )
  );
}
