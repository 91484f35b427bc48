import { GraduationCap } from "lucide-react";
import { useRef } from "react";
import type { Lesson, ToolsOptions } from "../../../bindings";
import { EmptyState } from "../../../components/EmptyState";
import { useActions } from "../../../lib/actions/registry";
import { useFirstOrder } from "../../../lib/useFirstOrder";
import { LessonRow } from "./LessonRow";
import "./LessonList.css";

const isOut = ({ state, expired }: Lesson) => state === "dropped" || expired !== null;

export function countLessons(lessons: Lesson[]) {
  const out = lessons.filter(isOut).length;
  return `${lessons.length - out}${out > 0 ? `, and ${out} dropped or expired` : ""}`;
}

export function LessonList({ lessons, options }: { lessons: Lesson[]; options: ToolsOptions }) {
  const inForceFirst = lessons.toSorted((a, b) => Number(isOut(a)) - Number(isOut(b)));
  const ordered = useFirstOrder(inForceFirst, ({ id }) => id);
  const list = useRef<HTMLUListElement>(null);
  function move(by: number) {
    const rows = [...(list.current?.querySelectorAll("li") ?? [])];
    rows[Math.max(rows.findIndex((row) => row.contains(document.activeElement)) + by, 0)]?.focus();
  }
  const disabled = lessons.length === 0;
  useActions("Lessons", [
    { keys: ["j", "down"], hint: "Move", run: () => move(1), disabled },
    { keys: ["k", "up"], hint: "Move", run: () => move(-1), disabled },
  ]);

  if (lessons.length === 0) {
    return (
      <EmptyState icon={GraduationCap} title="No lessons yet">
        Scry learns one when a tool’s failures, in several sessions, have something in common that its
        successes lack. Calls that Scry makes itself do not count.
      </EmptyState>
    );
  }
  return (
    <ul className="lessons" aria-label="Lessons" ref={list}>
      {ordered.map((lesson) => (
        <LessonRow key={lesson.id} lesson={lesson} options={options} />
      ))}
    </ul>
  );
}
