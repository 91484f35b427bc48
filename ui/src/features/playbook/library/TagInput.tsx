import { X } from "lucide-react";
import { useId, useState } from "react";
import { Input } from "../../../components/Input";

interface TagInputProps {
  id?: string;
  label?: string;
  tags: string[];
  /** Offered as the user types. */
  known: string[];
  disabled?: boolean;
  onChange: (tags: string[]) => void;
}

/**
 * Enter or a comma ends a tag. One that is still being typed already counts as the last of `tags`, so that
 * saving at any moment keeps it.
 */
export function TagInput({ id, label, tags, known, disabled, onChange }: TagInputProps) {
  const list = useId();
  const [typed, setTyped] = useState("");
  const typing = typed.trim() !== "" && tags.at(-1) === typed.trim();
  const ended = typing ? tags.slice(0, -1) : tags;
  const text = typing || typed.trim() === "" ? typed : "";
  function type(text: string) {
    const parts = text.split(/[,，、]/);
    setTyped(parts.at(-1) ?? "");
    onChange([...ended, ...parts.map((part) => part.trim()).filter(Boolean)]);
  }
  function end() {
    setTyped("");
    if (new Set(tags).size < tags.length) onChange([...new Set(tags)]);
  }
  return (
    <div className="tag-input text-input">
      {ended.map((tag, at) => (
        <span key={at} className="tag">
          <span className="truncate">{tag}</span>
          <button
            type="button"
            tabIndex={-1}
            disabled={disabled}
            aria-label={`Remove ${tag}`}
            onClick={() => onChange(tags.filter((_, index) => index !== at))}
          >
            <X />
          </button>
        </span>
      ))}
      <Input
        bare
        id={id}
        aria-label={label}
        list={list}
        disabled={disabled}
        placeholder={ended.length === 0 ? "Add a tag" : undefined}
        value={text}
        onChange={type}
        onBlur={end}
        onKeyDown={(event) => {
          if (event.nativeEvent.isComposing) return;
          if (event.key === "Enter") end();

          if (event.key === "Backspace" && !text && tags.length > 0) onChange(tags.slice(0, -1));
        }}
      />
      <datalist id={list}>
        {known
          .filter((tag) => !ended.includes(tag))
          .map((tag) => (
            <option key={tag} value={tag} />
          ))}
      </datalist>
    </div>
  );
}
