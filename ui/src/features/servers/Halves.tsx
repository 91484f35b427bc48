import type { ReactNode } from "react";
import { SplitPane } from "../../components/SplitPane";
import { useWidth } from "../../lib/useWidth";

const WIDE = 600;

interface HalvesProps {
  /** These two are the divider's. */
  id: string;
  label: string;
  children: [ReactNode, ReactNode];
}

/** Side by side where there is room, each scrolling alone; otherwise one above the other. */
export function Halves({ id, label, children }: HalvesProps) {
  const [box, width] = useWidth();
  const isWide = width === undefined ? undefined : width >= WIDE;
  const [first, second] = children.map((half, at) => (
    <div key={at} className="half">
      {half}
    </div>
  ));
  return (
    <div ref={box} className="halves" data-wide={isWide}>
      {isWide && (
        <SplitPane id={id} label={label} side={first} sideAt="left" size="48%" min={260}>
          {second}
        </SplitPane>
      )}
      {isWide === false && [first, second]}
    </div>
  );
}
