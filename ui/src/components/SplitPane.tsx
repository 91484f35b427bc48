import { type ReactNode, useRef, useState } from "react";
import { Group, Panel, Separator, usePanelRef } from "react-resizable-panels";
import { setLayout, useLayout } from "../lib/layout";
import { number } from "../lib/params";
import "./SplitPane.css";

interface SplitPaneProps {
  /** Names the saved size: "traffic.call". */
  id: string;
  /** Names the divider for a screen reader: "Resize the call". */
  label: string;
  /** The pane that keeps its size. Without one, `children` fill the space and stay mounted. */
  side: ReactNode;
  sideAt?: "left" | "right" | "top" | "bottom";
  /** The side's size until the user changes it, in pixels or as "40%". */
  size: number | string;
  /** The least sizes, in pixels. */
  min?: number;
  minMain?: number;
  className?: string;
  children: ReactNode;
}

function Side({ id, label, side, size, min = 160, isFirst }: SplitPaneProps & { isFirst: boolean }) {
  const [saved] = useLayout(id, number(null));
  const [initial] = useState(saved ?? size);
  const panel = usePanelRef();
  function reset() {
    panel.current?.resize(size);
    setLayout(id, undefined);
  }
  const divider = (
    <Separator className="split-divider" aria-label={label} disableDoubleClick onDoubleClick={reset} />
  );
  return (
    <>
      {!isFirst && divider}
      <Panel
        id={`${id}.side`}
        panelRef={panel}
        className="split-panel"
        defaultSize={initial}
        minSize={min}
        groupResizeBehavior="preserve-pixel-size"
      >
        {side}
      </Panel>
      {isFirst && divider}
    </>
  );
}

/** Two panes, each a flex column. The divider moves by drag or arrow keys, and a double click puts it back. */
export function SplitPane(props: SplitPaneProps) {
  const { id, side, sideAt = "right", minMain = 240, className = "", children } = props;
  const group = useRef<HTMLDivElement>(null);
  const isFirst = sideAt === "left" || sideAt === "top";
  const isRow = sideAt === "left" || sideAt === "right";
  function save(percent: number | undefined) {
    const whole = isRow ? group.current?.offsetWidth : group.current?.offsetHeight;
    if (whole && percent) setLayout(id, Math.round(((whole - 1) * percent) / 100));
  }
  return (
    <Group
      elementRef={group}
      className={`split-pane ${className}`}
      orientation={isRow ? "horizontal" : "vertical"}
      resizeTargetMinimumSize={{ coarse: 20, fine: 6 }}
      onLayoutChanged={(layout, { isUserInteraction }) => isUserInteraction && save(layout[`${id}.side`])}
    >
      {side && isFirst && <Side {...props} isFirst />}
      <Panel id={`${id}.main`} className="split-panel" minSize={minMain}>
        {children}
      </Panel>
      {side && !isFirst && <Side {...props} isFirst={false} />}
    </Group>
  );
}
