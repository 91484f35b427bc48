import type { ReactNode } from "react";
import { Banner } from "../../../components/Banner";
import { Prose } from "../../../components/Prose";
import { SplitPane } from "../../../components/SplitPane";
import { type NarratorKind, useActivity } from "../state";
import { ExternalStart } from "./ExternalStart";
import { ModelStart } from "./ModelStart";
import { SavedGames } from "./SavedGames";
import { StoryStart } from "./StoryStart";
import "./Lobby.css";

const STARTS = { story: StoryStart, model: ModelStart, external: ExternalStart };

/** Saved games on the left, and a new one on the right. `children` choose its narrator. */
export function Lobby({ narrator, children }: { narrator: NarratorKind; children: ReactNode }) {
  const { problem } = useActivity();
  const Start = STARTS[narrator];
  return (
    <SplitPane
      id="game.saves"
      label="Resize the saved games"
      side={<SavedGames />}
      sideAt="left"
      size="25%"
      min={240}
      minMain={480}
    >
      <div className="game-main">
        <header className="game-bar">
          <h2>New game</h2>
          {children}
        </header>
        {problem && (
          <Banner tone="error">
            <Prose text={problem} />
          </Banner>
        )}
        <div className="lobby">
          <Start />
        </div>
      </div>
    </SplitPane>
  );
}
