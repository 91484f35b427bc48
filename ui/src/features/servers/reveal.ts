/** As the `ref` of a list's current row, scrolls each row into view when it becomes current. */
export function reveal(row: HTMLElement | null) {
  row?.scrollIntoView({ block: "nearest" });
}
