import { screen } from "@testing-library/react";
import { expect, test } from "vitest";
import { paramsOf } from "../../lib/navigation/location";
import { renderWith } from "../../testing/render";
import { ChangedResults } from "./ChangedResults";

test("each count of changed results opens its calls", async () => {
  const counts = { compared: 9, changed: 3, cut: 1, file: 2, images: 0, structured: 0, text: 0 };
  const { user } = renderWith(<ChangedResults />, {
    changedResults: () => [{ server: "shop", tool: "orders", query: "tool:orders changed:any", ...counts }],
  });
  await screen.findByText("3 results did not reach the model as sent");
  screen.getByRole("cell", { name: "3 of 9" });
  await user.click(screen.getByRole("button", { name: "To a file: 2 calls of orders" }));
  expect(paramsOf("traffic").filter).toBe("tool:orders changed:any changed:file");
});
