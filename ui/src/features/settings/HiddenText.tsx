import { useMutation, useQuery } from "@tanstack/react-query";
import { commands, type Hidden } from "../../bindings";
import { Button } from "../../components/Button";
import { Setting } from "../../components/Setting";
import { announce } from "../../lib/announce";
import { confirm } from "../../lib/confirm";
import { refresh } from "../../lib/data/client";
import { dataOf } from "../../lib/data/ipc";
import { keys } from "../../lib/data/keys";
import { countOf } from "../../lib/format/quantities";

const placesOf = ({ calls, otherRecords }: Hidden) =>
  [calls > 0 && countOf(calls, "call"), otherRecords > 0 && countOf(otherRecords, "other record")]
    .filter(Boolean)
    .join(" and ");

export function HiddenText() {
  const hidden = useQuery({
    queryKey: keys.summaries("hidden"),
    queryFn: () => dataOf(commands.countHidden()),
  });
  const erase = useMutation({
    mutationFn: (shown: Hidden) => dataOf(commands.eraseHidden(shown)),
    onSuccess: (_, shown) => announce(`Erased the hidden text in ${placesOf(shown)}`),
    onSettled: refresh,
  });
  async function ask(shown: Hidden) {
    const title = `Erase the hidden text in ${placesOf(shown)}?`;
    if (await confirm({ title, body: "It will not come back if you remove a rule.", action: "Erase" }))
      erase.mutate(shown);
  }
  const { data } = hidden;
  const places = data && placesOf(data);
  const problem = hidden.error ?? erase.error;
  return (
    <Setting
      title="Hidden text"
      about="What a rule hides in earlier calls stays in the database, and comes back if you remove the rule, until you erase it."
    >
      <fieldset className="form-row plain-fieldset hidden-text" disabled={erase.isPending}>
        {data && places ? (
          <>
            The rules hide text in {places}.<Button onClick={() => ask(data)}>Erase it…</Button>
          </>
        ) : (
          <span className="muted">
            {data ? "The database holds nothing that the rules hide." : !problem && "Counting…"}
          </span>
        )}
      </fieldset>
      {problem && <p className="tone-error small">{problem.message}</p>}
    </Setting>
  );
}
