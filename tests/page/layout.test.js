// A page can be read on a phone, and its diagrams do not mislead the eye.

import assert from "node:assert/strict";
import { test } from "node:test";

import { COMMANDS } from "./commands.js";
import { choose, open, photograph, text } from "./harness.js";

const PHONE = { viewport: { width: 390, height: 844 } };

/** The texts outside the diagrams that are cut off, or squeezed to a few letters a line. */
function unreadable() {
  const isUnreadable = (one) => {
    const { right, width } = one.getBoundingClientRect();
    return right > window.innerWidth || (one.textContent.length > 60 && width < 60);
  };
  const texts = document.querySelectorAll("main :is(h1, h2, p, th, td, li, .lines span):not(figure *)");
  return Array.from(texts).filter(isUnreadable).map((one) => one.textContent);
}

async function isOnScreen(page, locator) {
  const [{ x, y, width, height }, screen] = [await locator.boundingBox(), page.viewportSize()];
  return x >= -1 && y >= -1 && x + width <= screen.width + 1 && y + height <= screen.height + 1;
}

for (const [name, words] of Object.entries(COMMANDS)) {
  test(`the page of ${name} fits 390 pixels`, async (t) => {
    const page = await open(t, name, words, PHONE);
    await photograph(page, `${name}-390`, { fullPage: true });
    assert.deepEqual(await page.evaluate(unreadable), []);
    assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
  });
}

for (const width of [390, 1280]) {
  const screen = { viewport: { width, height: 844 } };

  test(`a long property name leaves room for the verdicts at ${width} pixels`, async (t) => {
    const page = await open(t, "long", COMMANDS["check-long"], screen);
    for (const grounds of await page.locator(".verdicts td:last-child").all()) {
      assert.ok((await grounds.boundingBox()).width > 350);
    }
  });

  test(`an explanation opens on screen, and is wide at level 40, at ${width} pixels`, async (t) => {
    const page = await open(t, "long", COMMANDS["check-long"], screen);
    await choose(page, 0, 0, 0);
    await page.locator("#facts").getByRole("button", { name: "level(40)" }).click();
    assert.ok(await isOnScreen(page, page.locator("#why summary").first()));
    await photograph(page, `why-${width}`);
    const folded = page.locator("#why details:not([open]) > summary");
    const deepest = page.locator("#why .leaf", { hasText: "Source() is input" });
    while ((await deepest.count()) === 0) {
      await folded.first().click();
      await page.locator("#why details[open] > .causes:empty").waitFor({ state: "detached" });
    }
    await deepest.scrollIntoViewIfNeeded();
    await photograph(page, `deep-${width}`);
    assert.ok((await deepest.boundingBox()).width > 280);
    assert.equal(await deepest.locator(".level").innerText(), "41");
  });

  test(`Esc brings the focus back on screen at ${width} pixels`, async (t) => {
    const page = await open(t, "cart", COMMANDS["check-fails"], screen);
    await page.locator(".step", { hasText: "+ receipt" }).first().locator(".sign").click();
    await page.locator("#facts button", { hasText: "receipt" }).first().click();
    await page.locator("#why a").first().click();
    assert.ok(!(await isOnScreen(page, page.locator("[aria-current=true] .dot"))));
    await page.keyboard.press("Escape");
    assert.ok(await isOnScreen(page, page.locator(":focus .dot")));
  });

  test(`the names of the lanes stay in sight at ${width} pixels`, async (t) => {
    const page = await open(t, "tall", ["run", "examples/paxos.ded", "--steps", "30"], screen);
    await page.locator(".diagram").evaluate((diagram) => {
      window.scrollBy(0, diagram.getBoundingClientRect().top + 300);
      return new Promise((done) => window.addEventListener("scroll", done));
    });
    await photograph(page, `names-${width}`);
    assert.ok((await page.locator(".diagram").boundingBox()).y < -250);
    assert.ok(await isOnScreen(page, page.locator(".node").first()));
  });
}

test("long names of nodes can be told apart", async (t) => {
  const page = await open(t, "long", COMMANDS["check-long"]);
  const names = await page.locator(".names").first().textContent();
  assert.match(names, /replica-01.*replica-02/);
  assert.match(await text(page, ".verdicts"), /replica-02/);
});

/** Each arrow that touches a mark which is neither of its ends. */
function trespasses(diagram) {
  const dots = Array.from(diagram.querySelectorAll(".dot"), (dot) => [dot, dot.getBBox()]);
  return Array.from(diagram.querySelectorAll(".arrow")).flatMap((arrow) => {
    const [shaft, ends] = [arrow.querySelector(".shaft"), arrow.dataset.marks.split(" ")];
    const length = Math.ceil(shaft.getTotalLength() / 3);
    const points = Array.from({ length }, (_, at) => shaft.getPointAtLength(3 * at));
    const touches = ({ x, y, width, height }) =>
      points.some((at) => at.x > x && at.x < x + width && at.y > y && at.y < y + height);
    const others = dots.filter(([dot]) => !ends.includes(dot.parentElement.dataset.mark));
    return others.filter(([, box]) => touches(box)).map(() => arrow.textContent);
  });
}

const BUSY = {
  paxos: ["check", "examples/bugs/paxos.ded", "--horizon", "10"],
  gossip: ["run", "tests/page/gossip.ded", "--steps", "20"],
  lossy: ["run", "examples/paxos.ded", "--steps", "120", "--lose", "3", "--seed", "2"],
  past: ["diff", "examples/nonemptiness.ded"],
};

for (const [name, words] of Object.entries(BUSY)) {
  test(`no arrow runs through another step in ${words.join(" ")}`, async (t) => {
    const page = await open(t, `arrows-${name}`, words);
    await photograph(page.locator("figure").first(), `arrows-${name}`);
    assert.ok((await page.locator(".arrow").count()) > 2);
    for (const diagram of await page.locator(".diagram").all()) {
      assert.deepEqual(await diagram.evaluate(trespasses), []);
    }
  });
}
