import { Trash2 } from "lucide-react";
import type { SavedGame } from "../../../bindings";
import { Button, IconButton } from "../../../components/Button";
import { ErrorState } from "../../../components/EmptyState";
import { SectionHead } from "../../../components/SectionHead";
import { useActions } from "../../../lib/actions/registry";
import { confirm } from "../../../lib/confirm";
import { formatMoment } from "../../../lib/format/times";
import { deleteGame, resumeGame, useSavedGames } from "../state";

const TOLD_BY: Record<string, string> = { story: "Story", model: "Model" };

function Save({ game }: { game: SavedGame }) {
  async function askToDelete() {
    if (
      await confirm({
        title: `Delete “${game.title}” for good?`,
        body: "Its recorded calls stay.",
        action: "Delete",
      })
    )
      void deleteGame(game.id);
  }
  const progress = game.phase === "over" ? "Finished" : `Turn ${game.turn}`;
  return (
    <li className="save">
      <button
        type="button"
        className="save-open"
        data-tooltip={`Open “${game.title}”`}
        onClick={() => resumeGame(game.id)}
      >
        <strong className="truncate">{game.title}</strong>
        <span className="truncate">{[progress, game.location].filter(Boolean).join(" · ")}</span>
        <span className="truncate muted">
          {TOLD_BY[game.narrator ?? ""] ?? "External agent"} · {formatMoment(game.updatedAt, "minutes")}
        </span>
      </button>
      <IconButton once icon={Trash2} label={`Delete “${game.title}”`} onClick={askToDelete} />
    </li>
  );
}

export function SavedGames() {
  const { data: games, error, refetch } = useSavedGames();
  const latest = games?.find((game) => game.phase !== "over");
  const resumeLatest = () => latest && resumeGame(latest.id);
  useActions("Game", [
    { label: "Resume the last game", keys: ["r"], hint: "Resume", run: resumeLatest, disabled: !latest },
  ]);
  return (
    <section className="saves" aria-label="Saved games">
      <SectionHead title="Saved games" note={games?.length || undefined}>
        {latest && (
          <Button chord="r" data-tooltip={`Resume “${latest.title}”`} onClick={resumeLatest}>
            Resume
          </Button>
        )}
      </SectionHead>
      {error && <ErrorState title="Could not read the saved games" error={error} onRetry={refetch} />}
      {games?.length === 0 && <p className="pane-note">None yet. A game is saved after every move.</p>}
      <ul>
        {games?.map((game) => (
          <Save key={game.id} game={game} />
        ))}
      </ul>
    </section>
  );
}
