// The page of `--html`, used with a mouse and with a keyboard.

import assert from "node:assert/strict";
import { test } from "node:test";

import { group, open, photograph, text } from "./harness.js";

const NONEMPTINESS = ["check", "tests/cases/nonemptiness.ded"];

test("it has the verdicts, two diagrams side by side, and the source", async (t) => {
  const page = await open(t, "nonemptiness", NONEMPTINESS);
  assert.match(await text(page, ".verdicts"), /consistent\s+yes[^]*tolerant\s+NO/);
  const [causal, sz] = await page.locator("figure").all();
  const [left, right] = [await causal.boundingBox(), await sz.boundingBox()];
  assert.ok(left.y === right.y && left.x + left.width <= right.x);
  assert.equal(await page.locator(".loop").count(), 2);
  assert.equal(await causal.locator(".past").count(), 0);
  // Words and dashes say what colour says.
  assert.match(await sz.textContent(), /into the past/);
  const dashes = (shaft) => getComputedStyle(shaft).strokeDasharray;
  assert.notEqual(await sz.locator(".past .shaft").evaluate(dashes), "none");
  assert.match(await text(page, ".source"), /<- A\(\), B\(\)\./);
});

test("a step shows what changed, a fact shows why, and a rule leads to its line", async (t) => {
  const page = await open(t, "nonemptiness", NONEMPTINESS);
  await page.locator("figure").first().locator(".step", { hasText: "+ T" }).locator(".sign").click();
  await group(page, "New").getByRole("button", { name: "T()" }).click();
  assert.match(await text(page, "#why"), /^T\(\) at z:\d is derived by line 8[^]*R\(\) is input/);
  await photograph(page, "nonemptiness");
  await page.locator("#why").getByRole("link", { name: "line 8" }).click();
  assert.match(await text(page, ".source :target"), /^T\(\) +<- A\(\), B\(\)\./);
});

test("the first screen has the message that matters, the rule at fault and the first difference", async (t) => {
  const page = await open(t, "diff", ["diff", "tests/cases/nonemptiness.ded"]);
  await photograph(page, "diff");
  const flags = await page.locator(".flag", { hasText: "first difference" }).all();
  assert.equal(flags.length, 2);
  const sender = page.locator(".cause a").first();
  const link = page.locator(".cause").getByRole("link", { name: "line 8" }).first();
  for (const part of [sender, link, ...flags]) {
    assert.ok((await part.boundingBox()).y < page.viewportSize().height);
  }
  await sender.click();
  assert.match(await text(page, ".source :target"), /^B\(\) \| x /);
  await link.click();
  assert.match(await text(page, ".source :target"), /^T\(\) +<- A\(\), B\(\)\./);
});

test("a run that breaks a property marks the steps at which it does", async (t) => {
  const page = await open(t, "ring", ["check", "examples/bugs/ring.ded"]);
  await photograph(page, "ring");
  const flags = page.locator("figure").first().locator(".flag");
  assert.deepEqual(await flags.allTextContents(), ["* has works()", "* has works()"]);
});

test("a fact that only the other run has shows what blocks it", async (t) => {
  const page = await open(t, "nonemptiness", NONEMPTINESS);
  await page.locator("figure").nth(1).locator(".step .sign").last().click();
  await group(page, "Only in causal").getByRole("button", { name: "T()" }).click();
  assert.match(await text(page, "#why"), /line 8 is blocked by B\(\)[^]*arrives in the past/);
});

test("it works by keyboard alone", async (t) => {
  const page = await open(t, "commit", ["run", "examples/commit.ded"]);
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  await press("Tab", "ArrowDown");
  assert.match(await text(page, "#place"), /node c, step 1$/);
  await press("ArrowUp", "ArrowRight");
  assert.match(await text(page, "#place"), /node p, step 0$/);
  await press(...Array(9).fill("ArrowDown"), "Enter", "Enter");
  assert.match(await text(page, "#why"), /^decided\(abort\) at p:9/);
  await press("Escape");
  assert.ok(await page.locator("#inspector").isHidden());
  assert.match(await page.locator(":focus").getAttribute("aria-label"), /^node p, step/);
});

/** The least contrast, as WCAG measures it, of any text against the paper, and the paper's light. */
function contrast() {
  const light = (colour) => {
    const linear = (part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4);
    const [red, green, blue] = colour.match(/[\d.]+/g).map((part) => linear(part / 255));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  };
  const paper = light(getComputedStyle(document.body).backgroundColor);
  const ratios = Array.from(document.querySelectorAll("text, td, p, a, dt, li, pre"), (one) => {
    const ink = light(getComputedStyle(one)[one instanceof SVGElement ? "fill" : "color"]);
    return (Math.max(ink, paper) + 0.05) / (Math.min(ink, paper) + 0.05);
  });
  return { paper, least: Math.min(...ratios) };
}

for (const colorScheme of ["light", "dark"]) {
  test(`its text can be read in ${colorScheme} mode`, async (t) => {
    const page = await open(t, "cart", ["check", "examples/bugs/cart.ded"], { colorScheme });
    await page.locator(".step", { hasText: "+ receipt" }).first().locator(".sign").click();
    await page.locator("#facts button", { hasText: "receipt" }).first().click();
    await photograph(page, `cart-${colorScheme}`);
    const { paper, least } = await page.evaluate(contrast);
    assert.equal(paper < 0.5, colorScheme === "dark");
    assert.ok(least >= 4.5, `the contrast is ${least}`);
  });
}

/** The texts of a diagram that lie on one another, or outside it. */
function collisions(diagram) {
  const frame = diagram.getBoundingClientRect();
  const texts = Array.from(diagram.querySelectorAll("text"));
  const boxes = texts.map((one) => one.getBoundingClientRect());
  const meet = (a, b) =>
    Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1 &&
    Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 4;
  const collides = (box) =>
    box.right > frame.right || boxes.some((other) => other !== box && meet(box, other));
  return texts.filter((_, at) => collides(boxes[at])).map((one) => one.textContent);
}

test("10 nodes and 20 steps are folded, and every step can still be reached", async (t) => {
  const page = await open(t, "gossip", ["run", "tests/page/gossip.ded", "--steps", "20"]);
  await photograph(page, "gossip");
  assert.equal(await page.locator(".node").count(), 10);
  assert.ok((await page.locator(".step").count()) < 80);
  assert.ok((await page.locator(".arrow").count()) <= 20);
  assert.match(await page.locator(".footnote").last().textContent(), /not drawn: \d+ repeated messages/);
  assert.deepEqual(await page.locator(".diagram").evaluate(collisions), []);
  await page.locator(".step .sign").last().click();
  for (let step = 0; step < 20; step++) await page.keyboard.press("ArrowDown");
  assert.match(await text(page, "#place"), /step 19$/);
  await page.locator("#facts dd").first().getByRole("button").last().click();
  assert.match(await text(page, "#why"), /Source\(\) is input/);
});

test("a user's strings stay text", async (t) => {
  const page = await open(t, "strings", ["check", "tests/page/strings.ded"]);
  await page.locator(".step", { hasText: "gets" }).first().locator(".sign").click();
  await page.locator("#facts button", { hasText: "<img" }).first().click();
  await photograph(page, "strings");
  assert.ok((await text(page, "#why")).startsWith('got("</script><img src=x>")'));
  assert.ok((await text(page, ".verdicts")).includes("<i>title</i>"));
  assert.equal(await page.locator("img, i, svg b, #inspector b").count(), 0);
  assert.deepEqual(await page.locator(".diagram").first().evaluate(collisions), []);
});

/** A command, and words that its page must show. */
const COMMANDS = {
  models: [["models", "examples/coincidence.ded"], /model 2/],
  run: [["run", "examples/broadcast.ded", "--lose=2", "--crash=1", "--steps=50"], /then crashes/],
  verify: [
    ["verify", "examples/nonemptiness.ded", "--trace", "tests/page/unsent.jsonl", "--complete"],
    /rejected here/,
  ],
  faults: [["faults", "examples/molly/send_once.ded", "--nodes=a,b,c"], /\(lost\)/],
};

for (const [name, [words, shown]] of Object.entries(COMMANDS)) {
  test(`the page of ${name} has steps that show their facts`, async (t) => {
    const page = await open(t, name, words);
    assert.match((await page.locator("figure").allTextContents()).join(), shown);
    await page.locator(".step", { hasText: "sends" }).first().locator(".sign").click();
    await photograph(page, name);
    assert.match(await text(page, "#facts"), /\w\(/);
  });
}
