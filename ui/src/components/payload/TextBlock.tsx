import { ChevronsDownUp, ChevronsUpDown, Copy, Search } from "lucide-react";
import { type KeyboardEvent, lazy, Suspense, useState } from "react";
import { chordOf } from "../../lib/actions/chord";
import { useActions } from "../../lib/actions/registry";
import { copyText } from "../../lib/clipboard";
import { IconButton } from "../Button";
import { ErrorBoundary } from "../ErrorBoundary";
import { Segmented } from "../Segmented";
import { BlockFrame } from "./BlockFrame";
import type { TextFormat } from "./blocks";

const CodeView = lazy(() => import("./CodeView"));
const MarkdownView = lazy(() => import("./MarkdownView"));

// Markdown is rendered in one go, so long text opens plain and very long text stays so.
const MARKDOWN_UNASKED = 24_000;
const MARKDOWN_AT_MOST = 200_000;

interface TextBlockProps {
  label: string;
  note?: string;
  text: string;
  format: TextFormat;
  /** Whether the find key goes here when no block has the focus. */
  primary?: boolean;
}

/** Text from a server, as JSON, Markdown or exactly as it came, with find and copy. */
export function TextBlock({ label, note, text, format, primary }: TextBlockProps) {
  const [chosen, setChosen] = useState<TextFormat>();
  const [folded, setFolded] = useState(false);
  const [findRequest, setFindRequest] = useState(0);
  const rich = format === "json" ? "json" : "markdown";
  const shown = chosen ?? (format === "markdown" && text.length > MARKDOWN_UNASKED ? "plain" : format);
  const hasChoice =
    rich === "json" ||
    (text.length <= MARKDOWN_AT_MOST && (format === rich || (format === "plain" && text.includes("\n"))));

  function find() {
    if (shown === "markdown") setChosen("plain");
    setFindRequest(findRequest + 1);
  }
  useActions("Call", [
    { label: "Find in this text", keys: ["mod+f"], hint: "Find", run: find, disabled: !primary },
  ]);

  function findHere(event: KeyboardEvent) {
    if (chordOf(event.nativeEvent) !== "mod+f") return;
    event.preventDefault();
    find();
  }

  const tools = (
    <>
      {hasChoice && (
        <Segmented<TextFormat>
          compact
          label="Show as"
          value={shown}
          onChange={setChosen}
          options={[
            { value: rich, label: rich === "json" ? "Tree" : "Markdown" },
            { value: "plain", label: "Raw" },
          ]}
        />
      )}
      {shown === "json" && (
        <IconButton
          icon={folded ? ChevronsUpDown : ChevronsDownUp}
          label={folded ? "Unfold all" : "Fold all"}
          onClick={() => setFolded(!folded)}
        />
      )}
      <IconButton icon={Search} label="Find" chord="mod+f" onClick={find} />
      <IconButton icon={Copy} label="Copy" onClick={() => copyText(text, "text")} />
    </>
  );
  const code = (
    <CodeView
      text={text}
      label={label}
      isJson={shown === "json"}
      folded={folded}
      findRequest={findRequest}
      onFindClose={() => setFindRequest(0)}
    />
  );
  if (text === "") return <BlockFrame label={label} note="empty" />;
  return (
    <BlockFrame label={label} note={note} tools={tools} onKeyDown={findHere}>
      <Suspense>
        {shown === "markdown" ? (
          <ErrorBoundary fallback={() => code}>
            <MarkdownView text={text} />
          </ErrorBoundary>
        ) : (
          code
        )}
      </Suspense>
    </BlockFrame>
  );
}
