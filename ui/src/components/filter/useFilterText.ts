import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useEffect, useEffectEvent, useLayoutEffect, useRef } from "react";
import type { Term } from "../../bindings";
import { queryClient } from "../../lib/data/client";
import { CommandError } from "../../lib/data/ipc";
import { termsQuery } from "../../lib/filter";
import { dropTyping, filterOf, join, onlyChips, type Typing, typingOf, useTyping } from "./typing";

export interface FilterControl {
  /** The filter in force, with the terms that are still being typed. */
  value: string;
  /** It must take effect at once, as `setParams` does. Without `push` the change continues the one before. */
  onChange: (value: string, options: { push: boolean }) => void;
  /** Names what is typed here, which outlives the bar. */
  draftKey: string;
}

const textOf = (terms: Term[]) => join(...terms.map((term) => term.text));

/** A filter as chips and the text after them, and the ways to change it. */
export function useFilterText({ value, onChange, draftKey }: FilterControl) {
  const kept = useTyping((all) => all[draftKey]);
  const typing = typingOf(kept, value);
  const latest = useRef(value);
  useLayoutEffect(() => {
    latest.current = value;
    if (kept && kept !== typing) dropTyping(draftKey);
  });
  const now = () => useTyping.getState()[draftKey] ?? onlyChips(latest.current);

  function change(part: Partial<Typing>, push = !now().hasStep) {
    const next = { ...now(), ...part };
    const isNew = filterOf(next) !== filterOf(now());
    useTyping.setState({ [draftKey]: { ...next, hasStep: part.hasStep ?? (next.hasStep || isNew) } });
    if (isNew) onChange(filterOf(next), { push });
  }

  const parsed = useQuery({ ...termsQuery(typing.chips), placeholderData: keepPreviousData });
  const chips = typing.chips === "" ? [] : (parsed.data ?? []);
  // A filter that does not parse, as from another version of Scry, goes to the field, where its fault is shown.
  const reopen = useEffectEvent(() =>
    change({ ...onlyChips(""), text: join(now().chips, now().text) }, false),
  );
  const isBad = parsed.error instanceof CommandError && parsed.error.span !== null;
  useEffect(() => {
    if (isBad) reopen();
  }, [isBad]);

  /** Turns `text`, the start of the field, into chips if it parses. What was typed meanwhile stays. */
  async function makeChips(text: string): Promise<boolean> {
    const before = now().chips;
    const all = await queryClient.query(termsQuery(join(before, text))).catch(() => null);
    if (!all || now().chips !== before || !now().text.startsWith(text)) return false;
    const terms = all.filter((term, at) => all.findIndex(({ text }) => text === term.text) === at);
    queryClient.setQueryData(termsQuery(textOf(terms)).queryKey, terms);
    change({ chips: textOf(terms), text: now().text.slice(text.length).trimStart(), applied: "" });
    return true;
  }

  /** The field's first terms may become chips while the whole of it is parsed. Then the rest follows them. */
  async function finish(): Promise<boolean> {
    const { text } = now();
    if (!(await makeChips(text))) return !now().text.startsWith(text) && finish();
    change({ hasStep: false });
    return true;
  }

  /** Until a new value is parsed, the chips on screen are those of the one before. */
  const without = (term: Term) =>
    parsed.isPlaceholderData ? null : textOf(chips.filter((it) => it !== term));

  return {
    chips,
    text: typing.text,
    now,
    change,
    makeChips,
    finish,
    replace: (filter: string) => change(onlyChips(filter), true),
    remove(term: Term) {
      const rest = without(term);
      if (rest !== null) change({ chips: rest, hasStep: false }, true);
    },
    /** Moves a chip into the field. */
    edit(term: Term) {
      const [rest, { text, applied }] = [without(term), now()];
      if (rest !== null)
        change({ chips: rest, text: join(text, term.text), applied: join(applied, term.text) });
    },
  };
}
