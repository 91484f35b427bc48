import { Copy, LoaderCircle, Play, Square } from "lucide-react";
import type { GameSoFar, NarratorProgress } from "../../../bindings";
import { Button } from "../../../components/Button";
import { useActions } from "../../../lib/actions/registry";
import { copyText } from "../../../lib/clipboard";
import { type Activity, interrupt, kindOf, narrate } from "../state";

function describe(news: NarratorProgress | null): string {
  if (news?.is === "calling") return `The model calls ${news.tool}…`;
  if (news?.is === "rate_limited") return `The provider is busy. Asking again in ${news.seconds} s…`;
  return news?.is === "thinking" ? "The model is thinking…" : "The model is writing…";
}

/** In place of the choices, while it is the narrator's move. */
export function Narrating({ open, activity }: { open: GameSoFar; activity: Activity }) {
  const { id } = open.game;
  const kind = kindOf(open);
  const { busy, news, said, problem } = activity;
  useActions("Game", [
    { label: "Stop the model", keys: ["esc"], run: () => interrupt(id), disabled: kind !== "model" || !busy },
    {
      label: "Let the narrator go on",
      keys: ["c"],
      run: () => narrate(id),
      disabled: kind === "external" || busy,
    },
  ]);

  if (kind === "external") {
    const reminder = `Go on narrating the game "${id}": call getGame and follow its Next Step. After each promptUserActions, call waitForAction until I have chosen.`;
    return (
      <div className="tale-status" role="status">
        <LoaderCircle className="tale-spinner" />
        <span>Waiting for your agent to narrate…</span>
        <Button
          icon={Copy}
          data-tooltip="For an agent that has stopped"
          onClick={() => copyText(reminder, "prompt")}
        >
          Copy a prompt to carry on
        </Button>
      </div>
    );
  }
  if (!busy) {
    return (
      <div className="tale-status" role="status">
        <span>This turn is unfinished. What has happened so far is saved.</span>
        <Button once icon={Play} chord="c" onClick={() => narrate(id)}>
          {problem ? "Try again" : "Continue"}
        </Button>
      </div>
    );
  }
  return (
    <>
      {said.trim() && <p className="tale-draft">{said.trim()}</p>}
      <div className={kind === "story" ? "tale-status loading-state" : "tale-status"} role="status">
        <LoaderCircle className="tale-spinner" />
        <span>{kind === "story" ? "Turning the page…" : describe(news)}</span>
        {kind === "model" && (
          <Button once icon={Square} chord="esc" onClick={() => interrupt(id)}>
            Stop
          </Button>
        )}
      </div>
    </>
  );
}
