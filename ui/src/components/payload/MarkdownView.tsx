import Markdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import { copyText } from "../../lib/clipboard";
import "./MarkdownView.css";

// Nothing a server writes may navigate the window or make it fetch. Raw HTML stays text by default.
const components: Components = {
  a: ({ href, children }) => (
    <button
      type="button"
      className="markdown-link"
      data-tooltip={`Copy ${href}`}
      onClick={() => copyText(href ?? "", "link")}
    >
      {children}
    </button>
  ),
  img: ({ src, alt }) =>
    src?.startsWith("data:image/") ? (
      <img src={src} alt={alt ?? ""} />
    ) : (
      <span className="markdown-image" data-tooltip={src}>
        Image not loaded{alt ? `: ${alt}` : ""}
      </span>
    ),
};

export default function MarkdownView({ text }: { text: string }) {
  return (
    <div className="markdown">
      <Markdown remarkPlugins={[remarkGfm]} components={components} urlTransform={(url) => url}>
        {text}
      </Markdown>
    </div>
  );
}
