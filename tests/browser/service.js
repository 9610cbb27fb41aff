// Starts `adpc serve` in a folder of its own, and opens its console in Chromium.

import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { adpc, browser, root } from "./harness.js";

/** @typedef {import("node:test").TestContext} Context */
/** @typedef {import("playwright-core").Page} Page */

/** The limit is only for a test that has failed. @param {string} what @param {() => unknown} holds */
export async function until(what, holds) {
  for (const start = Date.now(); !(await holds()); await sleep(50)) assert.ok(Date.now() - start < 90_000, `it never came about that ${what}`);
}

/** A service with the configuration `s.toml`, until the test ends. @param {Context} context @param {Record<string, string>} files */
export async function serve(context, files) {
  const cwd = mkdtempSync(join(root, "service-"));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  const read = (/** @type {string} */ name) => (existsSync(join(cwd, name)) ? readFileSync(join(cwd, name), "utf8").trim() : "");
  /** @param {string} listen */
  const start = async (listen) => {
    rmSync(join(cwd, "state/console.url"), { force: true });
    const child = spawn(adpc, ["serve", "--config", "s.toml", "--state", "state", "--listen", listen], { cwd, stdio: ["ignore", "ignore", "pipe"] });
    const ended = once(child, "close");
    let log = "";
    child.stderr.on("data", (text) => (log += text));
    const kill = async () => void (child.kill("SIGKILL"), await ended);
    context.after(kill);
    await until("the service has a port", () => (assert.equal(child.exitCode, null, log), read("state/console.url")));
    return { kill, signal: child.kill.bind(child) };
  };
  const process = await start("127.0.0.1:0");
  const [url, token] = [read("state/console.url"), read("state/token")];
  /** @param {string} path @returns {Promise<any>} */
  const get = async (path) => (await fetch(`${url}/api/${path}`, { headers: { authorization: `Bearer ${token}` } })).json();
  await get("fleet");
  return {
    ...process,
    url,
    token,
    get,
    /** @param {string} name @param {string} text */
    append: (name, text) => appendFileSync(join(cwd, name), text),
    /** @param {string[]} words */
    adpc: (...words) => execFileSync(adpc, words, { cwd, encoding: "utf8", stdio: "pipe" }).trim(),
    /** @returns {Promise<string[]>} */
    commands: async () => (await get("spacecraft/default/entries?kind=command")).map((/** @type {{ text: string }} */ it) => it.text),
  };
}

/** The URL of a server of the test's own. @param {Context} context @param {import("node:http").RequestListener} answer */
export async function site(context, answer) {
  const server = createServer(answer).listen(0, "127.0.0.1");
  context.after(() => (server.closeAllConnections(), server.close()));
  await once(server, "listening");
  return `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`;
}

/**
 * A console's page. The test fails if it throws, breaks its policy on content, or asks another site for anything.
 * @param {Context} context @param {string} url @param {"light" | "dark"} colorScheme
 */
export async function open(context, url, colorScheme = "dark") {
  const own = await browser.newContext({ viewport: { width: 1360, height: 900 }, colorScheme });
  const page = await own.newPage();
  /** @type {string[]} */
  const troubles = [];
  page.on("console", (message) => message.text().startsWith("Failed to load resource") || troubles.push(message.text()));
  page.on("pageerror", (error) => troubles.push(String(error.stack)));
  page.on("request", (request) => request.url().startsWith(`${url}/`) || troubles.push(`asked for ${request.url()}`));
  context.after(async () => {
    await own.close();
    assert.deepEqual(troubles, []);
  });
  await page.goto(url);
  return page;
}

/** Waits until some part has these words. @param {Page} page @param {string} selector @param {string | RegExp} hasText */
export function sees(page, selector, hasText) {
  return page.locator(selector, { hasText }).first().waitFor();
}

/** Presses a button with the keyboard. @param {Page} page @param {string} within @param {string} name */
export function press(page, within, name) {
  return page.locator(within).getByRole("button", { name, exact: true }).press("Enter");
}

/** @param {Page} page @param {string} token */
export async function signIn(page, token) {
  await press(page, "header", "Sign in");
  await page.getByLabel("Token", { exact: true }).fill(token);
  await page.keyboard.press("Enter");
  await sees(page, "header", "Sign out");
}
