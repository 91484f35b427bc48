import { type CSSProperties, useId, useState } from "react";
import type { ToolsRange } from "../../bindings";
import { Input } from "../../components/Input";
import { formatCount } from "../../lib/format/quantities";

/** A range this many times its least value gets a logarithmic slider. */
const WIDE = 100;
const STEPS = 200;

interface LimitProps {
  label: string;
  range: ToolsRange;
  value: number | undefined;
  onChange: (value: number) => void;
}

export function Limit({ label, range: { min, max, default: usual }, value = usual, onChange }: LimitProps) {
  const id = useId();
  const [typed, setTyped] = useState<string | null>(null);
  const fits = (text: string) => /^\d+$/.test(text.trim()) && Number(text) >= min && Number(text) <= max;
  const faulty = typed !== null && !fits(typed);

  const wide = max / min > WIDE;
  const share = wide ? Math.log(value / min) / Math.log(max / min) : (value - min) / (max - min);
  const [dragged, setDragged] = useState<{ step: number; value: number } | null>(null);
  function slide(step: number) {
    const next = wide ? Number(Math.round(min * (max / min) ** (step / STEPS)).toPrecision(2)) : step;
    // Several steps can round to one value, and the arrow keys must get past them.
    setDragged({ step, value: next });
    setTyped(null);
    onChange(Math.min(max, Math.max(min, next)));
  }
  const step = dragged?.value === value ? dragged.step : Math.round(share * STEPS);

  return (
    <div className="limit field" data-invalid={faulty}>
      <label htmlFor={id}>{label}</label>
      <Input
        id={id}
        className="number"
        inputMode="numeric"
        value={typed ?? String(value)}
        onChange={(text) => {
          setTyped(text);
          if (fits(text)) onChange(Number(text));
        }}
        onBlur={() => setTyped(null)}
      />
      <input
        type="range"
        aria-label={label}
        aria-valuetext={String(value)}
        min={wide ? 0 : min}
        max={wide ? STEPS : max}
        value={wide ? step : value}
        style={{ "--filled": `${100 * share}%` } as CSSProperties}
        onChange={({ target }) => slide(target.valueAsNumber)}
      />
      {faulty && <p className="field-fault">{`Must be from ${formatCount(min)} to ${formatCount(max)}`}</p>}
    </div>
  );
}
