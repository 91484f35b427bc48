import { Copy, FilePen } from "lucide-react";
import type { ReactNode } from "react";
import type { Statement } from "../../bindings";
import { Button } from "../../components/Button";
import { SectionHead } from "../../components/SectionHead";
import { Segmented } from "../../components/Segmented";
import { useActions } from "../../lib/actions/registry";
import { copyText } from "../../lib/clipboard";
import { countOf } from "../../lib/format/quantities";
import { setParams, useParam } from "../../lib/navigation/location";
import { type Format, setWriting, showEvidence, usePlaybookView } from "./view";

const FORMATS = [
  { value: "markdown", label: "Markdown" },
  { value: "json", label: "JSON" },
] as const;
const VIEWS = [{ value: "lessons", label: "Lessons" }, ...FORMATS] as const;

export interface Texts {
  markdown: string;
  json: string;
  tokens: number;
  jsonTokens: number;
}

interface PreviewProps {
  texts: Texts;
  statements?: Statement[];
  /** What the text is made of, as a view before the two formats. */
  lessons?: { note: string; list: ReactNode };
  /** Shown under the text, such as why there is little of it. */
  children?: ReactNode;
}

function show(view: Format | "lessons") {
  setParams("playbook", { lessons: view === "lessons" });
  if (view !== "lessons") usePlaybookView.setState({ format: view });
}

export function Preview({ texts, statements = [], lessons, children }: PreviewProps) {
  const { format, file } = usePlaybookView();
  const listed = useParam("playbook", "lessons") ? lessons : undefined;
  const isMarkdown = format === "markdown";
  const copy = () =>
    listed || isMarkdown ? copyText(texts.markdown, "Markdown") : copyText(texts.json, "JSON");
  useActions("Preview", [
    {
      label: "Switch between Markdown and JSON",
      keys: ["m"],
      hint: "Markdown or JSON",
      run: () => show(isMarkdown && !listed ? "json" : "markdown"),
    },
    {
      label: "Show the lessons",
      keys: ["l"],
      hint: "Lessons",
      run: () => show("lessons"),
      disabled: !lessons,
    },
    { label: "Copy the playbook", keys: ["c"], hint: "Copy", run: copy },
    { label: `Write to ${file}`, keys: ["mod+enter"], run: () => setWriting(true) },
  ]);
  const linked = new Map(isMarkdown ? statements.map((statement) => [statement.line, statement]) : []);

  return (
    <>
      <div className="playbook-actions">
        <Button icon={Copy} chord="c" onClick={copy}>
          Copy
        </Button>
        <Button variant="filled" icon={FilePen} chord="mod+enter" onClick={() => setWriting(true)}>
          Write to {file}
        </Button>
      </div>
      <section className="playbook-text" aria-label="Preview">
        <SectionHead
          title={listed ? "Lessons" : "What the agent receives"}
          note={listed?.note ?? `about ${countOf(isMarkdown ? texts.tokens : texts.jsonTokens, "token")}`}
        >
          <Segmented
            label="Format"
            value={listed ? "lessons" : format}
            options={lessons ? VIEWS : FORMATS}
            onChange={show}
          />
        </SectionHead>
        {listed?.list ?? (
          <div className="playbook-lines mono">
            {texts[format]
              .replace(/\n$/, "")
              .split("\n")
              .map((text, at) => (
                <Line key={at} text={text} marked={isMarkdown} statement={linked.get(at + 1)} />
              ))}
            {children}
          </div>
        )}
      </section>
    </>
  );
}

function Line({ text, marked, statement }: { text: string; marked: boolean; statement?: Statement }) {
  const pieces = marked ? text.split(/(`[^`]+`)/) : [text];
  return (
    <div className="playbook-line" data-heading={marked && /^#+ /.test(text)}>
      <code>{pieces.map((piece, at) => (at % 2 ? <mark key={at}>{piece}</mark> : piece))}</code>
      {statement && statement.calls > 0 && (
        <Button
          variant="link"
          data-tooltip="Show these calls in Traffic"
          onClick={() => showEvidence(statement.query)}
        >
          {countOf(statement.calls, "call")}
        </Button>
      )}
    </div>
  );
}
