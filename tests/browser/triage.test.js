// Advice is shown with its alarm, as text.

import assert from "node:assert/strict";
import { test } from "node:test";
import { report, visit } from "./harness.js";
import { open, sees, serve } from "./service.js";

const ADVICE = "Switch <b>it</b> off & wait.";
const FILES = {
  "p.adp": `channel x: V stale after 1 h\nlimit high on x {\ncritical > 5 V\nadvise immediately "${ADVICE}"\nadvise long term "Replace it."\n}`,
  "s.toml": `policy = "p.adp"\nsource = "file:d.csv"\n`,
  "d.csv": "time,x\n100,1\n101,2\n102,7\n",
};

/** @param {import("playwright-core").Page} page */
async function hasAdvice(page) {
  await sees(page, ".triage", ADVICE);
  assert.deepEqual(await page.locator(".triage > *").allTextContents(), ["immediate", ADVICE, "long term", "Replace it."]);
}

test("a report has an alarm's advice", async () => {
  await visit(report(FILES, ["run", "p.adp", "d.csv"]), async (page) => {
    await page.locator(".event").first().click();
    await hasAdvice(page);
  });
});

test("so has its card in the console", async (t) => {
  const page = await open(t, (await serve(t, FILES)).url);
  await page.locator("[data-key='live high'] .summary").click();
  await hasAdvice(page);
});
