// `--format svg`, `dot` and `mermaid`, each read by the program that it is meant for.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";

import { folder, root, tab, tool } from "./harness.js";

const RENDERERS = {
  svg: (_, code) => code,
  dot: (_, code) => execFileSync("dot", ["-Tsvg"], { input: code, encoding: "utf8" }),
  mermaid: async (page, code) => {
    await page.addScriptTag({ path: join(root, "node_modules/mermaid/dist/mermaid.min.js") });
    return page.evaluate(async (code) => (await window.mermaid.render("drawn", code)).svg, code);
  },
};

/** A command, and texts that its diagram must show. */
const SUBJECTS = {
  past: [["check", "tests/cases/nonemptiness.ded"], ["causal", "SZ", "into the past", "output T"]],
  loss: [["check", "examples/once.ded", "--lose", "1"], ["run 2", "lost"]],
  crash: [["check", "examples/commit.ded", "--crash", "1"], ["crashes"]],
  strings: [["check", "tests/page/strings.ded"], ['<b>\\"a\\";&amp;', "<i>title</i> --> ;", "<img src=x>"]],
  controls: [["check", "tests/page/controls.ded"], ["x\\ufffe\\u200f\\u0001y", "a\\uffff\\u202e"]],
  signs: [["run", "tests/page/strings.ded"], ["#35; \\\\N %%{x}%% 漢字"]],
};

/** Shows an SVG document, which must be well-formed XML, and gives its text. */
function show(svg) {
  const drawing = new DOMParser().parseFromString(svg, "image/svg+xml");
  if (drawing.querySelector("parsererror, img, b, i")) throw new Error(svg);
  document.body.replaceChildren(drawing.documentElement);
  return Array.from(document.querySelectorAll("text"), (text) => text.textContent).join("\n");
}

test("dot keeps the lanes in the order of the nodes", () => {
  const input = tool(...SUBJECTS.crash[0], "--format", "dot");
  const plain = execFileSync("dot", ["-Tplain"], { input, encoding: "utf8" });
  const across = Array.from(plain.matchAll(/^node t0n\d (\S+)/gm), (found) => Number(found[1]));
  assert.ok(across[0] < across[1] && across[1] < across[2], plain);
});

for (const [format, render] of Object.entries(RENDERERS)) {
  for (const [name, [words, texts]] of Object.entries(SUBJECTS)) {
    test(`${format} draws ${words.join(" ")}`, async (t) => {
      const page = await tab(t);
      const drawn = await page.evaluate(show, await render(page, tool(...words, "--format", format)));
      await page.locator("body > svg").screenshot({ path: join(folder, `${name}-${format}.png`) });
      assert.doesNotMatch(drawn, /[\uffff\ufffe\u202e\u200f\u061c]/);
      for (const text of texts) assert.ok(drawn.includes(text), `${text} is not in:\n${drawn}`);
    });
  }
}
