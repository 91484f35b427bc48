import { Circle, CircleCheck, CircleDot, Repeat } from "lucide-react";
import type { GamePhase, GameView } from "../../bindings";

const STEPS = ["createGame", "progressStory", "promptUserActions", "selectAction", "updateGame"] as const;
const ICONS = { done: CircleCheck, next: CircleDot, later: Circle };

/** The index of the step that the game waits for. */
const AWAITED: Record<GamePhase, number> = {
  opening: 1,
  narrated: 2,
  waiting: 3,
  chosen: 4,
  updated: 1,
  over: 5,
};

export function Steps({ game }: { game: GameView }) {
  const awaited = AWAITED[game.phase];
  return (
    <ol className="game-steps" aria-label="The five steps">
      {STEPS.map((tool, index) => {
        const state = index < awaited ? "done" : index === awaited ? "next" : "later";
        const Icon = ICONS[state];
        return (
          <li key={tool} data-state={state} aria-current={state === "next" ? "step" : undefined}>
            <span className="game-step" data-tooltip={`Step ${index + 1}/5`}>
              <Icon />
              <code>{tool}</code>
              {state === "next" && (
                <span className="game-step-note">{tool === "selectAction" ? "your move" : "narrator"}</span>
              )}
              {tool === "updateGame" && <Repeat className="game-step-repeats" />}
            </span>
          </li>
        );
      })}
    </ol>
  );
}
