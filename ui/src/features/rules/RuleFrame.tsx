import type { ReactNode } from "react";
import { Banner } from "../../components/Banner";
import { Prose } from "../../components/Prose";
import { SectionHead } from "../../components/SectionHead";

interface RuleFrameProps {
  title: string;
  note?: ReactNode;
  buttons: ReactNode;
  children: ReactNode;
}

/** What stands right of the list: a bar that stays, and a body that scrolls. */
export function RuleFrame({ title, note, buttons, children }: RuleFrameProps) {
  return (
    <section className="rule-frame" aria-label={title}>
      <SectionHead title={title} note={note}>
        {buttons}
      </SectionHead>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it. */}
      <div className="pane-body" data-scrolls tabIndex={0}>
        {children}
      </div>
    </section>
  );
}

export function Remarks({ tone, texts }: { tone: "warn" | "error"; texts: string[] }) {
  return texts.map((text) => (
    <Banner key={text} tone={tone}>
      <Prose text={text} />
    </Banner>
  ));
}
