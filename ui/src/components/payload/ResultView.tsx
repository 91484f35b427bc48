import { Copy } from "lucide-react";
import { useMemo, useState } from "react";
import { copyText } from "../../lib/clipboard";
import { countOf, formatCount } from "../../lib/format/quantities";
import { Button, IconButton } from "../Button";
import { BlockFrame } from "./BlockFrame";
import { type Block, readResult } from "./blocks";
import { DataBlock } from "./DataBlock";
import { TextBlock } from "./TextBlock";

const BLOCKS_AT_A_TIME = 12;

function BlockView({ block, primary }: { block: Block; primary: boolean }) {
  switch (block.kind) {
    case "text":
      return <TextBlock label={block.label} text={block.text} format={block.format} primary={primary} />;
    case "data":
      return <DataBlock label={block.label} mimeType={block.mimeType} base64={block.base64} />;
    case "link":
      return (
        <BlockFrame
          label={block.label}
          tools={<IconButton icon={Copy} label="Copy the URI" onClick={() => copyText(block.uri, "URI")} />}
        >
          <div className="block-body">
            <p className="mono">{block.uri}</p>
            <p className="muted">{[block.name, block.description].filter(Boolean).join(" · ")}</p>
          </div>
        </BlockFrame>
      );
    case "list":
      return (
        <BlockFrame label={block.label} note={formatCount(block.entries.length)}>
          <dl className="block-body block-list">
            {block.entries.map(({ name, description }, index) => (
              <div key={index}>
                <dt className="mono">{name}</dt>
                <dd>{description}</dd>
              </div>
            ))}
          </dl>
        </BlockFrame>
      );
  }
}

/** An MCP result, given as JSON text, part by part. `title` goes before the first part's label. */
export function ResultView({ json, title }: { json: string; title?: string }) {
  const blocks = useMemo(() => readResult(json), [json]);
  const [limit, setLimit] = useState(BLOCKS_AT_A_TIME);
  const firstText = blocks.findIndex((block) => block.kind === "text");
  return (
    <>
      {blocks.slice(0, limit).map((block, index) => (
        <BlockView
          key={index}
          block={title && index === 0 ? { ...block, label: `${title} · ${block.label}` } : block}
          primary={index === firstText}
        />
      ))}
      {blocks.length > limit && (
        <div className="block-more">
          <Button onClick={() => setLimit(limit * 3)}>
            Show more · {countOf(blocks.length - limit, "part")} left
          </Button>
        </div>
      )}
    </>
  );
}
