import { Copy, Play } from "lucide-react";
import { useState } from "react";
import { copyText } from "../../lib/clipboard";
import { formatBytes } from "../../lib/format/quantities";
import { Button, IconButton } from "../Button";
import { BlockFrame } from "./BlockFrame";

interface DataBlockProps {
  label: string;
  mimeType: string;
  base64: string;
}

/** An image, a sound or other bytes. An SVG in an `img` runs no script and loads nothing. */
export function DataBlock({ label, mimeType, base64 }: DataBlockProps) {
  const [broken, setBroken] = useState(false);
  const [playing, setPlaying] = useState(false);
  const [pixels, setPixels] = useState<string>();
  const [type, medium] = /^(image|audio)\/[\w.+-]+/.exec(mimeType) ?? [];
  const source = `data:${type};base64,${base64}`;
  const size = formatBytes(Math.floor((base64.replace(/={1,2}$/, "").length * 3) / 4));

  return (
    <BlockFrame
      label={label}
      note={pixels ? `${pixels} · ${size}` : size}
      tools={<IconButton icon={Copy} label="Copy as Base64" onClick={() => copyText(base64, "Base64")} />}
    >
      <div className="block-body">
        {!medium && (
          <p className="muted">Binary data of type {mimeType}. Copy it as Base64 to open it elsewhere.</p>
        )}
        {broken && (
          <p className="muted">This {medium} cannot be decoded here. Its data is in the JSON tab.</p>
        )}
        {medium === "image" && !broken && (
          <img
            src={source}
            alt={label}
            onError={() => setBroken(true)}
            onLoad={({ currentTarget: image }) => setPixels(`${image.naturalWidth} × ${image.naturalHeight}`)}
          />
        )}
        {/* The web view's player is slow to start and animates while it waits, so it comes on request. */}
        {medium === "audio" && !playing && (
          <Button icon={Play} onClick={() => setPlaying(true)}>
            Play
          </Button>
        )}
        {playing && !broken && (
          // biome-ignore lint/a11y/useMediaCaption: MCP audio content has no captions.
          <audio controls autoPlay src={source} onError={() => setBroken(true)} />
        )}
      </div>
    </BlockFrame>
  );
}
