// The console as an operator meets it, on a real service.

import assert from "node:assert/strict";
import { test } from "node:test";
import { open, press, sees, serve, signIn, site, until } from "./service.js";

const POLICY = `channel x: V stale after 1 h
channel y: V stale after 1 h
action cut(rail: int) id 1
limit high on x {
    critical > 5 V
    latch
    on critical do cut(0)
}
limit low on y {
    warning < 0 V
    on warning do cut(1)
}
`;
const CONFIG = `policy = "p.adp"\nsource = "file:d.csv"\n`;
/** `high` is critical from 102 s. */
const FILES = { "p.adp": POLICY, "s.toml": CONFIG, "d.csv": "time,x,y\n100,1,1\n101,2,1\n102,7,1\n" };
const [HIGH, LOW] = ["[data-key='live high']", "[data-key='live low']"];

test("an alarm is explained, acknowledged, shelved, reset and disabled, by keyboard", async (t) => {
  const service = await serve(t, FILES);
  const page = await open(t, service.url);
  await sees(page, HIGH, "x = 7 V > 5 V");
  await page.keyboard.press("j");
  await page.keyboard.press("Enter");
  await sees(page, "figure", "x was 7 V");
  const [line, bound] = await Promise.all([".chart path.line", ".chart .bound.critical"].map((it) => page.locator(it).evaluate((own) => own.getBoundingClientRect().toJSON())));
  assert.ok(Math.abs((line.bottom - bound.top) / line.height - (5 - 1) / (7 - 1)) < 0.02, "the bound is at 5 V, between 1 V and 7 V");

  await press(page, HIGH, "Acknowledge");
  await page.keyboard.type("wrong\n");
  await sees(page, "dialog", "this token is wrong");
  await page.getByLabel("Token", { exact: true }).fill(service.adpc("token", "state", "alice"));
  await page.keyboard.press("Enter");
  await sees(page, HIGH, "✓ alice");

  await press(page, HIGH, "Shelve…");
  await page.getByLabel("For").selectOption("8 hours");
  await page.getByLabel("Reason").pressSequentially("a known fault\n");
  await sees(page, "[aria-label=Monitors]", /By alice until .* a known fault/);
  await sees(page, "#headline", /^1 shelved$/);
  await press(page, "[aria-label=Monitors]", "Unshelve");
  await sees(page, "#headline", "1 critical");

  service.append("d.csv", "103,1,1\n");
  await sees(page, ".title", "103 s");
  await press(page, HIGH, "Reset…");
  await press(page, "dialog", "Reset");
  await sees(page, "#headline", /^Nominal$/);
  await press(page, "[aria-label=Monitors]", "Disable…");
  await page.keyboard.type("low\n");
  await sees(page, "[aria-label=Alarms]", "1 monitor of 2 cannot tell");
  await press(page, "[aria-label=Monitors]", "Enable…");
  await press(page, "dialog", "Enable");
  await sees(page, "[aria-label=Journal]", "alice: enabled low");
  const done = ["acknowledged high", "shelved high for 8 h: a known fault", "took high off the shelf", "reset high", "disabled low", "enabled low"];
  assert.deepEqual(await service.commands(), done.map((text) => `alice: ${text}`));
});

test("all that was shown is acknowledged in one command, and shadow is marked", async (t) => {
  const service = await serve(t, { ...FILES, "p.adp": POLICY.replace("warning < 0 V", "warning < 0 V\ncritical < -5 V\nshadow") });
  service.append("d.csv", "103,7,-1\n");
  const page = await open(t, service.url);
  await signIn(page, service.token);
  await sees(page, LOW, "in shadow");
  await press(page, "[aria-label=Alarms]", "Acknowledge all 2…");
  service.append("d.csv", "104,7,-6\n");
  await sees(page, `${LOW} .badge`, "critical");
  await press(page, "dialog", "Acknowledge");
  await sees(page, HIGH, "✓ operator");
  assert.deepEqual(await service.commands(), ["operator: acknowledged 1 alarm (high), but not 1 alarm (low) that changed or went meanwhile"]);
});

test("a held action is sent only once it is approved", async (t) => {
  /** @type {number[][]} */
  const sent = [];
  const hook = await site(t, async (request, response) => {
    sent.push(JSON.parse((await request.toArray()).join("")).args);
    response.end();
  });
  const service = await serve(t, { ...FILES, "s.toml": `${CONFIG}[action.cut]\nwebhook = "${hook}"\napproval = true\n` });
  service.append("d.csv", "103,7,-1\n");
  const page = await open(t, service.url);
  await signIn(page, service.token);
  await sees(page, "#headline", "2 to approve");
  const row = (/** @type {number} */ rail) => `[aria-label=Actions] li:has-text("cut(${rail})")`;
  await press(page, row(0), "Approve…");
  // A second Enter cancels.
  await page.keyboard.press("Enter");
  await press(page, row(0), "Reject…");
  await press(page, "dialog", "Reject");
  await page.locator(row(0)).waitFor({ state: "detached" });
  await press(page, row(1), "Approve…");
  await press(page, "dialog", "Approve");
  await page.locator("[aria-label=Actions]").waitFor({ state: "detached" });
  assert.deepEqual(sent, [[1]]);
});

test("an alarm in a dump is marked as past, and is not active", async (t) => {
  const files = { "s.toml": `${CONFIG}dumps = "file:old.csv"\ndump_wait = "100ms"\n`, "d.csv": "time,x,y\n100,1,1\n101,1,1\n", "old.csv": "time,x,y\n" };
  const service = await serve(t, { ...FILES, ...files });
  const page = await open(t, service.url);
  await sees(page, "#headline", /^Nominal$/);
  service.append("old.csv", "10,1,1\n11,1,-2\n12,1,1\n");
  await sees(page, "[data-key='past low'] .badge", "past warning");
  await sees(page, "#headline", /^1 past$/);
  await page.locator("[data-key='past low'] .summary").click();
  await sees(page, "figure", "y was -2 V");
});

test("a candidate is promoted and rolled back", async (t) => {
  const service = await serve(t, { ...FILES, "new.adp": POLICY.replace("< 0 V", "< 2 V") });
  const page = await open(t, service.url);
  await signIn(page, service.token);
  await sees(page, HIGH, "critical");
  service.adpc("deploy", "new.adp", "--shadow", "--state", "state");
  service.append("d.csv", "103,7,1\n");
  await sees(page, "[aria-label=Candidate]", /only in the candidate.*low/);
  assert.equal(await page.locator(LOW).count(), 0);
  await press(page, "[aria-label=Candidate]", "Promote…");
  await press(page, "dialog", "Promote");
  await sees(page, "[aria-label=Journal]", "operator: deployed");
  await press(page, "[aria-label=Service]", "Roll back…");
  await press(page, "dialog", "Roll back");
  await sees(page, "[aria-label=Journal]", "operator: rolled back");
});

test("blindness, silence and a lost connection never look nominal", async (t) => {
  const tables = `[spacecraft.WELL]\n[spacecraft.BLIND]\n[spacecraft.NEVER]\n[spacecraft.LOST]\npolicy = "quick.adp"\nsilence = "stale"\n`;
  const service = await serve(t, {
    "p.adp": POLICY,
    "quick.adp": POLICY.replaceAll("1 h", "1 s"),
    "s.toml": `policy = "p.adp"\nsource = "file:{spacecraft}.csv"\n${tables}[spacecraft.PASS]\npolicy = "quick.adp"\nsilence = "stale"\nexpect_silence = "2h"\n`,
    ...Object.fromEntries(["WELL", "LOST", "PASS"].map((name) => [`${name}.csv`, "time,x,y\n0,1,1\n0.5,1,1\n"])),
    "BLIND.csv": "time,x,y\n0,1,\n1,1,\n",
    "NEVER.csv": "time,x,y\n",
  });
  const page = await open(t, service.url);
  const words = { WELL: "Nominal", BLIND: "1 blind", NEVER: "No telemetry yet", LOST: "Signal lost", PASS: "Between passes" };
  for (const [name, text] of Object.entries(words)) await sees(page, `.tile[data-key=${name}]`, text);
  await sees(page, "#headline", /2 unprotected.*1 of 5 nominal/);
  await page.locator(".tile[data-key=PASS]").click();
  await sees(page, ".notice", /Between passes.* 2 of 2 monitors cannot tell/);
  await sees(page, "[aria-label=Alarms]", "no alarm can be seen");
  assert.equal(await page.locator("[aria-label=Blind]").count(), 0);
  await page.locator("nav [data-key=BLIND]").click();
  await sees(page, "[aria-label=Blind]", /low.*has never seen/);

  await page.locator("nav [data-key=WELL]").click();
  await sees(page, "[aria-label=Alarms]", "No active alarms.");
  const isLost = async () => {
    await sees(page, "#headline", /^No connection to the service/);
    await sees(page, "[aria-label=Alarms]", "is not known");
    assert.equal(await page.title(), "No connection · ADP");
    assert.equal(await page.locator("nav").evaluate((nav) => getComputedStyle(nav).filter), "grayscale(1)");
  };
  // A service that hangs refuses no connection.
  service.signal("SIGSTOP");
  await isLost();
  service.signal("SIGCONT");
  await sees(page, "[aria-label=Alarms]", "No active alarms.");
  await service.kill();
  await isLost();
});

test("a refresh disturbs neither typing nor a click", async (t) => {
  const service = await serve(t, { ...FILES, "d.csv": "time,x,y\n0,1,1\n1,1,-1\n" });
  const page = await open(t, service.url);
  await signIn(page, service.token);
  const box = (await page.locator(`${LOW} .command`).boundingBox()) ?? assert.fail();
  await page.mouse.move(box.x + 9, box.y + 9);
  await page.keyboard.type("/V");
  // The page's clock stands still, long after the pointer came to rest, so the click below is at the moment of the move.
  await page.evaluate(() => {
    const later = performance.now() + 60_000;
    performance.now = () => later;
  });
  service.append("d.csv", "2,9,-1\n");
  await sees(page, HIGH, "critical");
  await page.keyboard.type(" ");
  assert.equal(await page.getByLabel("Filter the alarms").inputValue(), "V ");
  await page.mouse.down();
  await page.mouse.up();
  await sees(page, "#said p", "nothing was done");

  await page.mouse.move(box.x + 12, box.y + 9);
  service.append("d.csv", "3,9,1\n");
  await sees(page, "#headline", "1 over");
  assert.equal(await page.locator(`${LOW} .badge`).textContent(), "warning", "the list waits for a moving pointer");
  await page.evaluate(() => Reflect.deleteProperty(performance, "now"));
  await page.mouse.move(0, 0);
  await sees(page, LOW, "was warning");
  assert.deepEqual(await service.commands(), []);
});

test("thousands of alarms make a small page, with the worst first", async (t) => {
  const limits = Array.from({ length: 3000 }, (_, at) => `limit m${at} on x { ${at === 1500 ? "severe" : "warning"} > ${at + 1} V }\n`);
  const service = await serve(t, { ...FILES, "p.adp": `channel x: V stale after 1 h\n${limits.join("")}`, "d.csv": "time,x\n0,0\n1,5000\n" });
  const page = await open(t, service.url);
  await sees(page, "[aria-label=Alarms]", "2,950 are not shown");
  assert.equal(await page.locator(".alarm b").first().textContent(), "m1500");
  assert.ok((await page.locator("*").count()) < 1500);
  await signIn(page, service.token);
  await page.getByLabel("Filter the alarms").fill("m299");
  await press(page, "[aria-label=Alarms]", "Acknowledge all 11…");
  await press(page, "dialog", "Acknowledge");
  await until("they are acknowledged", async () => (await service.get("fleet"))[0].unacknowledged === 2989);
});

test("texts stay text", async (t) => {
  const markup = `<img src=x onerror=alert(1)></script><b id=injected>`;
  const service = await serve(t, { ...FILES, "p.adp": POLICY.replace("limit high", `/// ${markup}\nlimit high`) });
  const page = await open(t, service.url);
  await signIn(page, service.token);
  await page.locator(`${HIGH} .summary`).click();
  await press(page, HIGH, "Shelve…");
  await page.getByLabel("Reason").fill(markup);
  await page.keyboard.press("Enter");
  service.append("d.csv", "103,<img src=x>,1\n");
  for (const part of [".doc", "[aria-label=Monitors]", "[aria-label=Journal]"]) await sees(page, part, markup);
  await sees(page, "[aria-label=Problems]", "<img src=x>");
  assert.equal(await page.locator("img, #injected").count(), 0);
});

test("a private console shows nothing without a token, or once it is revoked", async (t) => {
  const service = await serve(t, { ...FILES, "s.toml": `${CONFIG}[console]\nprivate = true\n` });
  const page = await open(t, service.url);
  await sees(page, "main", "needs a token");
  await signIn(page, service.adpc("token", "state", "alice"));
  await page.reload();
  await sees(page, HIGH, "critical");
  service.adpc("token", "state", "alice", "--revoke");
  await sees(page, "#headline", "Not signed in");
  await page.locator(HIGH).waitFor({ state: "detached" });
});

test("another site can neither read it, drive it nor frame it, even with a token", async (t) => {
  const service = await serve(t, FILES);
  const operator = await open(t, service.url);
  await signIn(operator, service.token);
  const page = await operator.context().newPage();
  await page.goto(await site(t, (_, response) => response.setHeader("content-type", "text/html").end("<p>Another site")));
  const outcomes = await page.evaluate(async ({ url, token }) => {
    const [commands, body] = [`${url}/api/spacecraft/default/commands`, `{"command": "disable", "monitor": "high"}`];
    /** @param {HTMLScriptElement | HTMLIFrameElement} element @param {string} src */
    const load = (element, src) => new Promise((onload, onerror) => document.body.append(Object.assign(element, { src, onload, onerror })));
    await load(document.createElement("iframe"), url);
    const tries = [
      fetch(`${url}/api/fleet`),
      fetch(commands, { method: "POST", body, headers: { authorization: `Bearer ${token}` } }),
      fetch(commands, { method: "POST", body, mode: "no-cors", credentials: "include" }),
      new Promise((onopen, onerror) => Object.assign(new EventSource(`${url}/api/events`), { onopen, onerror })),
      load(document.createElement("script"), `${url}/console.js`),
    ];
    return (await Promise.allSettled(tries)).map(({ status }) => status);
  }, { url: service.url, token: service.token });
  assert.deepEqual(outcomes, Array(5).fill("rejected"));
  assert.equal(await page.frames()[1].locator(".brand").count(), 0);

  await page.setContent(`<form method=post enctype=text/plain action="${service.url}/api/spacecraft/default/commands"><button>`);
  const [posted] = await Promise.all([page.waitForResponse(/commands$/), page.locator("button").click()]);
  assert.equal(posted.status(), 403);
  assert.equal((await page.goto(`${service.url.replace("127.0.0.1", "rebound.test")}/api/fleet`))?.status(), 403);
  assert.deepEqual(await service.commands(), []);

  // A link to it works, and brings no token.
  await page.goto(await site(t, (_, response) => response.setHeader("content-type", "text/html").end(`<a href="${service.url}">link</a>`)));
  await page.getByText("link").click();
  await sees(page, "header", /1 critical.*Sign in/);
});
