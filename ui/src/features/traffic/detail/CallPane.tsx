import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useLayoutEffect, useRef, useState } from "react";
import type { CallReport } from "../../../bindings";
import { NotLoaded } from "../../../components/Loaded";
import { Pane } from "../../../components/Pane";
import { Tabs } from "../../../components/Tabs";
import { useActions } from "../../../lib/actions/registry";
import { setParams, useParam } from "../../../lib/navigation/location";
import { callQuery } from "../readCall";
import { CallToolPanel } from "../replay/CallTools";
import { CallHead } from "./CallHead";
import { TABS } from "./tabs";
import "./CallPane.css";

/** A finished call with more text than this is not read again whenever the store changes. */
const REREAD_LIMIT = 200_000;

function isSettled(detail: CallReport | undefined): boolean {
  if (!detail || detail.call.status === "pending" || detail.call.source === "transcript") return false;
  return (detail.result?.length ?? 0) + (detail.arguments?.length ?? 0) > REREAD_LIMIT;
}

function CallTabs({ detail }: { detail: CallReport }) {
  const chosen = useParam("traffic", "tab");
  const body = useRef<HTMLDivElement>(null);
  const tabs = TABS.filter(({ isShown }) => isShown?.(detail) ?? true);
  const current = tabs.find(({ title }) => title === chosen) ?? TABS[0];
  const choose = (tab?: string) => setParams("traffic", { tab });
  const turn = (by: number) => choose(tabs.at((tabs.indexOf(current) + by) % tabs.length)?.title);
  const scroll = (pages: number) => body.current?.scrollBy({ top: pages * 0.8 * body.current.clientHeight });
  useActions("Call", [
    { label: "Previous tab", keys: ["["], hint: "Switch tab", run: () => turn(-1) },
    { label: "Next tab", keys: ["]"], hint: "Switch tab", run: () => turn(1) },
    { keys: ["shift+j", "shift+down"], run: () => scroll(1) },
    { keys: ["shift+k", "shift+up"], run: () => scroll(-1) },
  ]);
  // biome-ignore lint/correctness/useExhaustiveDependencies: another call starts at its top.
  useLayoutEffect(() => {
    body.current?.scrollTo({ top: 0 });
  }, [detail.call.id]);

  return (
    <Tabs
      label="Parts of the call"
      value={current.title}
      tabs={tabs.map(({ title, count, badge: Badge }) => ({
        value: title,
        label: title,
        badge: (
          <>
            <span className="muted">{count?.(detail) || ""}</span>
            {Badge && <Badge detail={detail} />}
          </>
        ),
      }))}
      onChange={choose}
      panel={{ ref: body, className: "pane-body call-body" }}
    >
      <current.component key={detail.call.id} detail={detail} />
    </Tabs>
  );
}

export function CallPane({ id, onStep }: { id: number; onStep: (by: number) => void }) {
  const [wide, setWide] = useState(false);
  const hasPanel = useParam("traffic", "panel") !== null;
  const { data, error, isPlaceholderData, refetch } = useQuery({
    ...callQuery(id),
    placeholderData: keepPreviousData,
    staleTime: (query) => (isSettled(query.state.data) ? "static" : Number.POSITIVE_INFINITY),
  });

  function body() {
    if (error || !data || (hasPanel && isPlaceholderData))
      return <NotLoaded query={{ error, refetch }} what="this call" gone="This call is no longer stored" />;
    return hasPanel ? <CallToolPanel detail={data} /> : <CallTabs detail={data} />;
  }
  return (
    <Pane label="Call" wide={wide}>
      <CallHead id={id} shown={error ? undefined : data?.call} wide={wide} onWide={setWide} onStep={onStep} />
      {body()}
    </Pane>
  );
}
