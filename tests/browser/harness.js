// Has adpc write a report in a folder of its own, and opens that in Chromium.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { after } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/** @typedef {import("playwright-core").Page} Page */

export const adpc = resolve(process.env.ADPC ?? assert.fail("ADPC must name the program to test"));
const onPath = (process.env.PATH ?? "").split(delimiter).map((folder) => join(folder, "chromium"));
export const browser = await chromium.launch({
  executablePath: process.env.CHROMIUM ?? onPath.find(existsSync) ?? assert.fail("chromium is not on PATH; CHROMIUM can name it"),
  args: [
    ...["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"],
    // As another site would point its own name at a console.
    "--host-resolver-rules=MAP rebound.test 127.0.0.1",
  ],
});
export const root = mkdtempSync(join(tmpdir(), "adp-browser-"));
after(async () => {
  await browser.close();
  rmSync(root, { recursive: true });
});

/** The path of the report. @param {Record<string, string>} files @param {string[]} words */
export function report(files, words) {
  const cwd = mkdtempSync(join(root, "case-"));
  for (const [name, text] of Object.entries(files)) writeFileSync(join(cwd, name), text);
  execFileSync(adpc, [...words, "--report", "r.html"], { cwd, stdio: ["ignore", "ignore", "pipe"] });
  return join(cwd, "r.html");
}

/**
 * Looks at a report. It fails if the page logs, throws or asks for anything that `look` leaves in `troubles`.
 * @param {string} path @param {(page: Page, troubles: string[]) => Promise<void>} look @param {"light" | "dark"} colorScheme
 */
export async function visit(path, look, colorScheme = "light") {
  const page = await browser.newPage({ viewport: { width: 1360, height: 900 }, colorScheme });
  const url = pathToFileURL(path).href;
  /** @type {string[]} */
  const troubles = [];
  page.on("console", (message) => troubles.push(message.text()));
  page.on("pageerror", (error) => troubles.push(String(error.stack)));
  page.on("request", (request) => request.url() === url || troubles.push(`asked for ${request.url()}`));
  await page.goto(url);
  await painted(page);
  assert.deepEqual(troubles, []);
  await look(page, troubles);
  await painted(page);
  assert.deepEqual(troubles, []);
  await page.close();
}

/** @param {Page} page */
export function painted(page) {
  return page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
}

/** @param {Page} page @param {string} selector */
export async function text(page, selector) {
  await painted(page);
  return (await page.locator(selector).first().textContent()) ?? "";
}

/** The place at a share of a chart's width. @param {Page} page @param {string} selector @param {number} share @returns {Promise<[number, number]>} */
export async function place(page, selector, share) {
  const box = (await page.locator(selector).first().boundingBox()) ?? assert.fail(`${selector} is not shown`);
  return [box.x + share * box.width, box.y + box.height / 2];
}

/**
 * Where a chart has one of the style sheet's colours, as shares of its width and height.
 * @param {Page} page @param {string} selector @param {string} name
 */
export async function pixels(page, selector, name) {
  await painted(page);
  return page.locator(`${selector} canvas`).first().evaluate((/** @type {HTMLCanvasElement} */ canvas, colour) => {
    const { width, height } = canvas;
    const hex = getComputedStyle(document.documentElement).getPropertyValue(`--${colour}`);
    const wanted = [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));
    const copy = new OffscreenCanvas(width, height).getContext("2d");
    copy?.drawImage(canvas, 0, 0);
    const data = copy?.getImageData(0, 0, width, height).data ?? [];
    const found = [];
    for (let at = 0; at < width * height; at += 1) {
      const isLike = wanted.every((part, index) => Math.abs(data[4 * at + index] - part) < 24);
      if (isLike && data[4 * at + 3] > 160) found.push({ x: (at % width) / width, y: Math.floor(at / width) / height });
    }
    return found;
  }, name);
}
