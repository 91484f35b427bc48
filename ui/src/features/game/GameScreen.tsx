import { LoadingState } from "../../components/EmptyState";
import { SplitPane } from "../../components/SplitPane";
import "@fontsource/charis-sil/400.css";
import "@fontsource/charis-sil/400-italic.css";
import { Plus, RotateCcw } from "lucide-react";
import { useEffect } from "react";
import type { GameSoFar } from "../../bindings";
import { Button, IconButton } from "../../components/Button";
import { Segmented } from "../../components/Segmented";
import { useActions } from "../../lib/actions/registry";
import { paramsOf, setParams, useParams } from "../../lib/navigation/location";
import { Lobby } from "./lobby/Lobby";
import { RecentCalls } from "./RecentCalls";
import { Steps } from "./Steps";
import { Sheet } from "./sheet/Sheet";
import {
  beginBuiltInStory,
  kindOf,
  NARRATORS,
  type NarratorKind,
  openLobby,
  restart,
  resumeGame,
  useActivity,
  useGameState,
} from "./state";
import { StoryView } from "./story/StoryView";
import "./GameScreen.css";

const CHOICES = Object.entries(NARRATORS).map(([value, label]) => ({
  value: value as NarratorKind,
  label,
  title: `A new game with this narrator: ${label}`,
}));

function NarratorChoice({ value }: { value: NarratorKind }) {
  return (
    <>
      <span className="game-narrator small muted">Narrator</span>
      <Segmented label="Narrator" value={value} options={CHOICES} onChange={openLobby} />
    </>
  );
}

function Play({ open }: { open: GameSoFar }) {
  const { game } = open;
  const { busy } = useActivity(game.id);
  const canRestart = open.narrator !== null || game.ending !== null;
  useActions("Game", [
    { label: "New game", keys: ["n"], run: () => openLobby() },
    { label: "Saved games", keys: ["s"], run: () => openLobby() },
    {
      label: "Restart this story",
      keys: game.ending ? ["r"] : [],
      run: () => restart(game),
      disabled: !canRestart,
    },
  ]);
  return (
    <>
      <header className="game-bar">
        <h2 className="truncate" data-tooltip={game.title}>
          {game.title}
        </h2>
        <span className="game-turn small muted number">Turn {game.turn.number}</span>
        <NarratorChoice value={kindOf(open)} />
        {canRestart && (
          <IconButton
            once
            icon={RotateCcw}
            label="Restart, and keep this save"
            disabled={busy}
            onClick={() => restart(game)}
          />
        )}
        <Button once variant="ghost" chord="s" onClick={() => openLobby()}>
          Saves
        </Button>
        <Button once icon={Plus} chord="n" onClick={() => openLobby()}>
          New game
        </Button>
      </header>
      <SplitPane
        id="game.sheet"
        label="Resize the character sheet"
        side={<Sheet game={game} />}
        size="24%"
        min={220}
        minMain={480}
      >
        <div className="game-main">
          <Steps game={game} />
          <StoryView open={open} />
        </div>
      </SplitPane>
      <RecentCalls open={open} />
    </>
  );
}

export function GameScreen() {
  const open = useGameState((state) => state.open);
  const { game, narrator } = useParams("game");
  const isOpen = open !== null;
  // After Back, Forward or a restart.
  useEffect(() => {
    if (game !== null && !isOpen) resumeGame(game);
  }, [game, isOpen]);
  useEffect(() => {
    if (!paramsOf("game").demo) return;
    setParams("game", { demo: false });
    void beginBuiltInStory();
  }, []);
  if (open) return <Play key={open.game.id} open={open} />;
  if (game !== null) return <LoadingState>Opening the game…</LoadingState>;
  return (
    <Lobby narrator={narrator}>
      <NarratorChoice value={narrator} />
    </Lobby>
  );
}
