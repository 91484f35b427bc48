import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually } from "./harness/eventually.mjs";
import { createScene } from "./harness/scene.mjs";

function addButtons() {
  document.body.insertAdjacentHTML(
    "beforeend",
    `<button id="shy" style="position: fixed; z-index: 99; top: 300px; left: 300px">Shy</button>
     <button id="covered" style="position: fixed; z-index: 98; top: 400px; left: 300px">Covered</button>
     <div style="position: fixed; z-index: 99; top: 390px; left: 290px; width: 200px; height: 60px"></div>`,
  );
  const shy = document.getElementById("shy");
  shy.addEventListener("pointerdown", () => {
    shy.style.left = "600px";
  });
}

test("the harness fails on a missed click, on an element that it never saw, and on an error in the page", async (t) => {
  const window = await createScene(t).launch();
  await window.evaluate(addButtons);
  await assert.rejects(window.click("#shy"), /moved away from the click/);
  await assert.rejects(window.click("#covered"), /did not take the click/);
  await assert.rejects(window.gone("#never-there"), /was never seen/);
  await assert.rejects(window.lacks("#shy"), /is there/);

  await window.evaluate(() => void setTimeout(() => document.querySelector("#never-there").remove()));
  await eventually(async () => assert.equal(await window.evaluate(() => window.pageErrors.length), 1));
  await assert.rejects(window.close(), /the page had errors/);
});
