import type { ComponentProps } from "react";

interface LineInputProps extends Omit<ComponentProps<"input">, "onChange"> {
  onChange: (text: string) => void;
}

/** One line of text. Esc leaves it, so that single keys work again. */
export function LineInput({ onChange, className = "", ...rest }: LineInputProps) {
  return (
    <input
      className={`text-input ${className}`}
      spellCheck={false}
      onChange={({ target }) => onChange(target.value)}
      onKeyDown={({ key, currentTarget }) => key === "Escape" && currentTarget.blur()}
      {...rest}
    />
  );
}
