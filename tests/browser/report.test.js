// Reports as a reader meets them.

import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { test } from "node:test";
import { pixels, place, report, text, visit } from "./harness.js";

const POLICY = `channel x: V stale after 3 s
channel y: V stale never
limit high on x {
    critical > 5 V
}
rule both {
    warning when x > 1 V and y < 0 V
}
`;

/** @param {number} count @param {(at: number) => string} row */
const rows = (count, row) => Array.from({ length: count }, (_, at) => row(at)).join("\n");

// Over 100 s, `high` is raised from 20 s to 30 s and `both` from 60 s to 70 s, and x is stale from 82 s to 90 s.
const DATA = `time,x,y\n${rows(101, (at) => `${at},${at >= 80 && at < 90 ? "" : at >= 20 && at < 30 ? 7 : 2},${at >= 60 && at < 70 ? -1 : 1}`)}`;
const small = report({ "p.adp": POLICY, "d.csv": DATA }, ["run", "p.adp", "d.csv"]);

/** @param {{ x: number }[]} found @param {number} first @param {number} last */
function spans(found, first, last) {
  const places = found.map(({ x }) => x);
  const [least, greatest] = [places.reduce((a, b) => Math.min(a, b), 9), places.reduce((a, b) => Math.max(a, b), -9)];
  assert.ok(Math.abs(least - first) < 0.01 && Math.abs(greatest - last) < 0.01, `drawn from ${least} to ${greatest}`);
}

for (const scheme of /** @type {const} */ (["light", "dark"])) {
  test(`alarms and blindness are drawn where they were, in ${scheme}`, () =>
    visit(small, async (page) => {
      spans(await pixels(page, "[data-monitor=high]", "critical"), 0.2, 0.3);
      spans(await pixels(page, "[data-monitor=both]", "warning"), 0.6, 0.7);
      spans(await pixels(page, "[data-monitor=high]", "blind"), 0.82, 0.9);
      const paper = await page.evaluate(() => getComputedStyle(document.body).backgroundColor);
      assert.equal(Number(paper.match(/\d+/)?.[0]) < 128, scheme === "dark");
    }, scheme));
}

test("dragging zooms every chart, and a double click undoes that", () =>
  visit(small, async (page) => {
    await page.mouse.move(...(await place(page, ".signal", 10.5 / 101)));
    await page.mouse.down();
    await page.mouse.move(...(await place(page, ".signal", 50.5 / 101)));
    await page.mouse.up();
    assert.deepEqual((await text(page, ".shown")).match(/[\d.]+/g)?.map((it) => Math.round(Number(it))), [10, 50]);
    spans(await pixels(page, "[data-monitor=high]", "critical"), 0.25, 0.5);
    await page.mouse.dblclick(...(await place(page, ".signal", 0.5)));
    assert.equal(await text(page, ".shown"), "0 s to 100 s");
    await page.getByLabel("Zoom in").click();
    await page.getByLabel("Later").click();
    assert.equal(await text(page, ".shown"), "50 s to 100 s");
  }));

test("clicking an alarm shows its clauses, its values and its line", () =>
  visit(small, async (page) => {
    assert.equal(await text(page, ".why"), "20 s x = 7 V > 5 V");
    await page.mouse.click(...(await place(page, "[data-monitor=both] .chart", 0.65)));
    assert.deepEqual(await page.locator(".clause .values").allTextContents(), ["x = 2 V", "y = -1 V"]);
    assert.equal(await text(page, ".cause"), "7    warning when x > 1 V and y < 0 V");
    assert.equal(await page.locator(".signal").count(), 2);
    await page.getByLabel("Filter the events").fill("critical → nominal");
    await page.locator(".event:visible").click();
    assert.equal(await text(page, ".why"), "30 s x = 2 V");
    assert.equal(await text(page, ".shown"), "0 s to 60 s");
  }));

test("texts stay text, and the page may load nothing", () => {
  const markup = "</script><!--<script><img src=x onerror=alert(1)>&amp;";
  const name = "<img src=x onerror=alert(2)>.csv";
  const files = {
    "<b>.adp": POLICY.replace("limit high on x {", `/// ${markup}\nlimit high on x { // ${markup}`),
    [name]: DATA,
    "d.csv": DATA,
    "l.csv": `file,start,end,tag\n${name},20,25,${markup}\n`,
  };
  return visit(report(files, ["eval", "<b>.adp", name, "d.csv", "--labels", "l.csv"]), async (page, troubles) => {
    assert.equal(await page.title(), "Evaluation of <b>.adp");
    for (const part of [".detail p.faint", ".source", "pre"]) assert.ok((await text(page, part)).includes(markup), part);
    assert.ok((await text(page, ".about")).startsWith(name));
    assert.equal(await page.locator("img, b").count(), 0);
    assert.equal(await page.locator("script").count(), 2);
    await page.getByLabel("Recording").selectOption({ index: 1 });
    assert.ok((await text(page, ".about")).startsWith("d.csv"));
    assert.deepEqual(troubles, []);
    // Any page may fetch its own data, unless its policy forbids it.
    assert.equal(await page.evaluate(() => fetch("data:,").then(() => "fetched", () => "refused")), "refused");
    await text(page, "h1");
    assert.match(troubles.splice(0).join(), /Content Security Policy/);
  });
});

test("one sample among millions is drawn, and those around an alarm are all there", () => {
  // The spike at 500,000 s is below the limit, so that no alarm keeps it.
  const value = (/** @type {number} */ at) => (at === 500_000 ? 4 : at === 1_500_000 ? 6 : (at % 7) / 10);
  const files = { "p.adp": "channel x: V\nlimit high on x { critical > 5 V }", "d.csv": `time,x\n${rows(2_000_001, (at) => `${at},${value(at)}`)}` };
  const path = report(files, ["run", "p.adp", "d.csv"]);
  assert.ok(statSync(path).size < 400_000, `${statSync(path).size} bytes`);
  return visit(path, async (page) => {
    const high = (await pixels(page, ".signal", "line")).filter(({ x, y }) => y < 0.6 && x < 0.7);
    spans(high, 0.252, 0.252);
    // The plot runs from -0.75 V to 6.75 V.
    assert.ok(Math.abs(Math.min(...high.map(({ y }) => y)) - 2.75 / 7.5) < 0.02);
    await page.mouse.move(...(await place(page, ".signal", 0.1)));
    assert.match(await text(page, ".reading"), /: 0 V to 0.6 V in 501 points$/);
    await page.locator(".event").first().click();
    assert.equal(await text(page, ".shown"), "1499920 s to 1500080 s");
    await page.mouse.move(...(await place(page, ".signal", 10.5 / 160)));
    assert.match(await text(page, ".reading"), new RegExp(`: ${value(1_499_930)} V$`));
  });
});

test("dates, infinities, a single frame and no monitors are drawn without trouble", async () => {
  const dates = "time,x,y\n2027-03-01T23:59:58Z,inf,1e308\n2027-03-02T00:00:02Z,-inf,-1e308";
  await visit(report({ "p.adp": POLICY, "d.csv": dates }, ["run", "p.adp", "d.csv"]), async (page) => {
    assert.equal(await text(page, ".shown"), "2027-03-01 23:59:58.000 to 2027-03-02 00:00:02.000 UTC");
    await page.locator("[data-monitor=both] button").click();
  });
  for (const policy of [POLICY, "channel x: V"]) {
    await visit(report({ "p.adp": policy, "d.csv": "time,x,y\n5,1,1" }, ["run", "p.adp", "d.csv"]), async (page) => {
      assert.equal(await text(page, ".shown"), "5 s to 5 s");
    });
  }
});

test("a diff has each monitor's old and new lanes side by side, and needs no data", async () => {
  // `high` no longer fires at 7 V, and `both` is unchanged.
  const files = { "old.adp": POLICY, "new.adp": POLICY.replace("> 5 V", "> 8 V"), "d.csv": DATA };
  await visit(report(files, ["diff", "old.adp", "new.adp", "d.csv"]), async (page) => {
    assert.deepEqual(await page.locator("[data-monitor=high] .policy").allTextContents(), ["old", "new"]);
    spans(await pixels(page, "[data-monitor=high] .row:first-child", "critical"), 0.2, 0.3);
    assert.deepEqual(await pixels(page, "[data-monitor=high] .row:last-child", "critical"), []);
    spans(await pixels(page, "[data-monitor=both] .row:last-child", "warning"), 0.6, 0.7);
    assert.equal(await page.locator(".signal").count(), 2);
  });
  await visit(report(files, ["diff", "old.adp", "new.adp"]), async (page) => assert.match(await text(page, "pre"), /high/));
});
