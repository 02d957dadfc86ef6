// A page says all that the terminal says, and nothing that misleads.

import assert from "node:assert/strict";
import { test } from "node:test";

import { COMMANDS } from "./commands.js";
import { choose, group, open, photograph, terminal, text } from "./harness.js";

const wordsOf = (said) => said.replaceAll("`", "").split(/[\s│├└─]+/).filter(Boolean);

for (const [name, words] of Object.entries(COMMANDS)) {
  test(`the page of ${name} opens with the result, and has the terminal's words`, async (t) => {
    const page = await open(t, name, words, { viewport: { width: 1280, height: 900 } });
    await photograph(page, `${name}-1280`);
    const { status, stdout, stderr } = terminal(...words);
    assert.match(await text(page, "h1 + .result"), new RegExp(`\\w[^]*\\nExit status ${status}$`));
    // What follows "Next," is the command that makes a page.
    const said = stdout.split("\nNext, ")[0] + stderr;
    const parts = await page.locator(".result, .report, .remarks").allInnerTexts();
    const shown = new Set(wordsOf(parts.join("\n")));
    // The terminal breaks a very long word.
    const isShown = (word) => shown.has(word) || (word.length > 12 && parts.join().includes(word));
    assert.deepEqual(wordsOf(said).filter((word) => !isShown(word)), []);
    assert.doesNotMatch(parts.join("").replace(/".*"/g, ""), /`/);
    const notes = page.locator(".verdicts th:text-is('note'), h1 ~ .report td:text-is('note:')");
    assert.equal(await notes.count(), (stdout.match(/^note:/gm) ?? []).length);
  });
}

test("a caveat is on the page though the terminal is told to be quiet", async (t) => {
  const page = await open(t, "quiet", [...COMMANDS["models-one"], "--quiet"]);
  assert.match(await text(page, ".remarks"), /There are more than 1; -n 0 takes all/);
});

test("a verdict that is not required does not look like a failure", async (t) => {
  const words = ["check", "examples/coincidence.ded", "--require", "consistent"];
  const failing = await open(t, "required", words);
  assert.equal(await failing.locator(".verdicts td.no").count(), 1);
  const page = await open(t, "paxos", ["check", "examples/paxos.ded", "--horizon", "10"]);
  await photograph(page, "paxos");
  assert.match(await text(page, ".result"), /^Holds/);
  assert.match(await text(page, ".verdicts"), /consistent\s+NO \(not required\)/);
  assert.equal(await page.locator(".verdicts td.no").count(), 0);
});

/** For each step of the two runs, the facts that it has and those said to be only in the other. */
function comparisons() {
  const [left, right] = JSON.parse(document.getElementById("data").textContent);
  const under = (groups, wanted) =>
    groups.filter(([heading]) => wanted(heading)).flatMap(([, all]) => all.map(([fact]) => fact));
  const held = (groups) => under(groups, (one) => /^(Received|New|Unchanged|Input at)/.test(one));
  return [[left, right], [right, left]].flatMap(([ours, theirs]) =>
    ours.lanes.flatMap((lane, node) =>
      lane.steps.map((groups, step) => ({
        claimed: under(groups, (heading) => heading === `Only in ${theirs.title}`).sort(),
        actual: held(theirs.lanes[node].steps[step] ?? [])
          .filter((fact) => !held(groups).includes(fact))
          .sort(),
      })),
    ),
  );
}

const CRASH = ["check", "examples/commit.ded", "--crash", "1"];

for (const words of [CRASH, ["check", "tests/page/toggle.ded"]]) {
  test(`"Only in" compares the same step in ${words.join(" ")}`, async (t) => {
    const steps = await (await open(t, "compared", words)).evaluate(comparisons);
    assert.ok(steps.some(({ actual }) => actual.length > 0));
    for (const { claimed, actual } of steps) assert.deepEqual(claimed, actual);
  });
}

test("facts of another step are named by their step, and a crash is told", async (t) => {
  const page = await open(t, "crash", ["check", "tests/page/crash.ded", "--crash", "1"]);
  await choose(page, 1, 0, 0);
  assert.match(await text(page, "#facts"), /Later in run 1, at c:[1-9]/);
  await choose(page, 0, 0, 1);
  assert.equal(await group(page, "In run 2").innerText(), "c has crashed");
});

test("a busy run says that only first occurrences are drawn", async (t) => {
  const words = ["run", "examples/ring.ded", "--steps", "150", "--seed", "1"];
  const page = await open(t, "busy", words);
  await photograph(page, "busy");
  assert.match(await text(page, "figcaption + .notice"), /only first occurrences are drawn/);
  for (const format of ["svg", "dot", "mermaid"]) {
    assert.match(terminal(...words, "--format", format).stdout, /only first occurrences are drawn/);
  }
  assert.equal(await (await open(t, "calm", COMMANDS["diff-closest"])).locator(".notice").count(), 0);
});

test("a step lists its input", async (t) => {
  const page = await open(t, "input", COMMANDS["diff-closest"]);
  await choose(page, 0, 0, 1);
  assert.match(await group(page, "Built in").innerText(), /Id\(z\)/);
  await group(page, "Input").getByRole("button", { name: "R()" }).click();
  assert.equal(await text(page, "#why"), "R() is input at z");
  const timed = await open(t, "timed", ["check", "tests/page/toggle.ded"]);
  await choose(timed, 0, 0, 0);
  assert.equal(await group(timed, "Input at this step").innerText(), "Start()");
});

test("faults explains a fact down to the input, and a missing one down to the fault", async (t) => {
  const page = await open(t, "faults", COMMANDS["faults-all"]);
  await choose(page, 0, 1, 2);
  await group(page, "Received").getByRole("button").first().click();
  assert.match(await text(page, "#why"), /at time 2 is sent at time 1 by line[^]*is input at time 1/);
  await choose(page, 1, 2, 2);
  await group(page, "Only in the run with no fault").getByRole("button", { name: "has(" }).click();
  await photograph(page, "faults-why");
  const told = await text(page, "#why");
  assert.match(told, /blocked by a fault[^]*nothing that a sends at time 1 reaches c/);
  assert.doesNotMatch(told, /<(cut|node|time|sent)/);
});

/** Words of the legend, and what they explain. */
const SIGNS = {
  "↻": ".loop",
  "into the past": ".past",
  "lost message": ".lost",
  "✕": ".crash",
  "* marks": ".flag",
  "dotted mark": ".idle",
  "An output": ".output",
};

for (const words of [COMMANDS["faults-all"], COMMANDS["diff-closest"], CRASH]) {
  test(`the legend has the signs that are drawn, and no other, in ${words.join(" ")}`, async (t) => {
    const page = await open(t, "legend", words);
    const legend = await text(page, ".legend");
    for (const [sign, selector] of Object.entries(SIGNS)) {
      const isDrawn = (await page.locator(`.diagram ${selector}`).count()) > 0;
      assert.equal(legend.includes(sign), isDrawn, sign);
    }
  });
}

test("only a citation of the program is a link, and a string keeps its backticks", async (t) => {
  const page = await open(t, "long", COMMANDS["check-long"]);
  const links = await page.locator("main a").allInnerTexts();
  assert.ok(links.includes("line 9") && !links.includes("line 3") && !links.includes("line 2"));
  assert.match(await text(page, ".report"), /in spite of `all`/);
  const log = await open(t, "log", COMMANDS["verify-rejects"]);
  assert.match(await text(log, ".result"), /line 1 of the log/);
  assert.equal(await log.locator(".result a").count(), 0);
});

test("characters that reorder text or that XML forbids are written as codes", async (t) => {
  const page = await open(t, "controls", ["check", "tests/page/controls.ded"]);
  await page.locator(".step .sign").first().click();
  await group(page, "Input").getByRole("button").click();
  const all = await page.evaluate(() => document.documentElement.textContent);
  assert.doesNotMatch(all, /[\uffff\ufffe\u202e\u200f\u061c]/);
  assert.match(await text(page, "#why"), /x\\ufffe\\u200f\\u0001y/);
});
