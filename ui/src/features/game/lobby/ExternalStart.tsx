import { useQuery } from "@tanstack/react-query";
import { Copy, LoaderCircle } from "lucide-react";
import { useEffect, useRef } from "react";
import { commands } from "../../../bindings";
import { Banner } from "../../../components/Banner";
import { IconButton } from "../../../components/Button";
import { LoadingState } from "../../../components/EmptyState";
import { copyText } from "../../../lib/clipboard";
import { dataOf } from "../../../lib/data/ipc";
import { keys } from "../../../lib/data/keys";
import { resumeGame, useSavedGames } from "../state";

const PROMPT =
  "Narrate a short adventure with the game server. Begin with createGame and follow each response’s Next Step. " +
  "I choose in the Scry app, so never call selectAction: after promptUserActions, call waitForAction until I have chosen.";

function Copyable({ text, what }: { text: string; what: string }) {
  return (
    <div className="lobby-copy">
      <pre>{text}</pre>
      <IconButton icon={Copy} label={`Copy the ${what}`} onClick={() => copyText(text, what)} />
    </div>
  );
}

/** Opens the first game that an outside agent creates from now on. */
function useArrivingGame() {
  const games = useSavedGames().data;
  const known = useRef<Set<string>>(null);
  useEffect(() => {
    if (!games) return;
    const arrived = games.find(({ id, narrator }) => !narrator && known.current?.has(id) === false);
    known.current = new Set(games.map(({ id }) => id));
    if (arrived) resumeGame(arrived.id);
  }, [games]);
}

export function ExternalStart() {
  const entry = useQuery({
    queryKey: keys.manual("gameClientEntry"),
    queryFn: () => dataOf(commands.gameClientEntry()),
  });
  useArrivingGame();
  if (entry.isPending) return <LoadingState>Making the config entry…</LoadingState>;
  return (
    <>
      <p className="lobby-lead">
        Your own agent tells the story through Scry’s game server, and you choose here.
      </p>
      <section className="lobby-step">
        <h3>1. Add the server to your client’s config, and restart the client</h3>
        {entry.data && <Copyable text={entry.data} what="config entry" />}
        {entry.error && <Banner tone="error">{entry.error.message}</Banner>}
      </section>
      <section className="lobby-step">
        <h3>2. Ask your agent</h3>
        <Copyable text={PROMPT} what="prompt" />
      </section>
      <section className="lobby-step">
        <h3>3. Play</h3>
        <p className="tale-status" role="status">
          <LoaderCircle className="tale-spinner" />
          Waiting for an agent to create a game. It opens here by itself.
        </p>
      </section>
    </>
  );
}
