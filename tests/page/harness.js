// Runs the binary, and opens what it writes in the Chromium that is on PATH.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { after, before } from "node:test";
import { pathToFileURL } from "node:url";

import { chromium } from "playwright-core";

export const root = join(import.meta.dirname, "../..");
const target = process.env.CARGO_TARGET_DIR ?? join(root, "target");

/** The pages and their screenshots stay here, for a look. */
export const folder = join(target, "pages");

let browser;

before(async () => {
  mkdirSync(folder, { recursive: true });
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" });
  // The browser itself, too, reaches no host.
  const args = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"];
  browser = await chromium.launch({ executablePath: executablePath.trim(), args });
});

after(() => browser?.close());

/** The exit status and the output of a command whose input is good. */
export function terminal(...words) {
  const done = spawnSync(join(target, "debug/dedalus-sm"), words, { cwd: root, encoding: "utf8" });
  assert.ok([0, 1, 3].includes(done.status), done.error ?? done.stderr);
  return done;
}

/** The standard output of a command that ends with a verdict. */
export function tool(...words) {
  const { status, stdout, stderr } = terminal(...words);
  assert.notEqual(status, 3, stderr);
  return stdout;
}

/** An offline tab, which fails the test on an error or on a request for anything but its page. */
export async function tab(test, options = {}) {
  const viewport = { width: 1400, height: 900 };
  const page = await browser.newPage({ viewport, offline: true, ...options });
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (line) => line.type() === "error" && faults.push(line.text()));
  page.on("request", (request) => request.isNavigationRequest() || faults.push(request.url()));
  test.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  return page;
}

/** The page that a command saves with `--html`. */
export async function open(test, name, words, options) {
  const file = join(folder, `${name}.html`);
  rmSync(file, { force: true });
  terminal("--html", file, ...words);
  const page = await tab(test, options);
  await page.goto(pathToFileURL(file).href);
  return page;
}

export function photograph(shown, name, options = {}) {
  return shown.screenshot({ path: join(folder, `${name}.png`), ...options });
}

export const text = (page, selector) => page.locator(selector).innerText();

/** The facts of the chosen step that stand under a heading. */
export const group = (page, heading) => page.locator(`#facts dt:text-is("${heading}") + dd`);

/** Chooses a step of a node in a figure, by their positions, though it be folded with others. */
export async function choose(page, figure, node, step) {
  const lane = page.locator("figure").nth(figure).locator(`.step[data-node="${node}"]`);
  await lane.first().locator(".sign").click();
  for (let at = 0; at < step; at++) await page.locator("#later").click();
}
