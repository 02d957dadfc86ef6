// A command of each kind that has a page, in each way in which it can end.

import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

import { folder, tool } from "./harness.js";

const SMALL = "examples/nonemptiness.ded";

function saved(name, ...words) {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, name), tool("run", SMALL, "--format", "json", ...words));
  return join(folder, name);
}

const [long, short] = [saved("long.json"), saved("short.json", "--steps", "2")];

const failures = join(folder, "failures");
rmSync(failures, { recursive: true, force: true });

/** A runtime that observes one relation, and derives nothing. */
const MUTE = `read -r _; echo '{"ok":true,"observe":["A"]}'
  while read -r _; do echo '{"facts":[],"sent":[]}'; done`;

export const COMMANDS = {
  "check-fails": ["check", "examples/bugs/cart.ded", "--horizon", "10", "--full"],
  "check-holds": ["check", "tests/cases/patience.ded", "--horizon", "6"],
  "check-unknown": ["check", SMALL, "--horizon", "1"],
  "check-long": ["check", "tests/page/long.ded", "--horizon", "4", "--full"],
  "diff-closest": ["diff", SMALL],
  "diff-none": ["diff", "examples/closure.ded"],
  "diff-prefix": ["diff", SMALL, "--prefix", "--horizon", "2", "-n", "1"],
  "diff-saved": ["diff", long, short],
  "models-one": ["models", "examples/coincidence.ded", "-n", "1"],
  "models-count": ["models", "examples/coincidence.ded", "--count"],
  "models-none": ["models", SMALL, "--horizon", "1"],
  "run-crash": ["run", "examples/broadcast.ded", "--lose=2", "--crash=1"],
  "run-limit": ["run", "tests/page/long.ded", "--max-int", "3"],
  "explain-deep": ["explain", SMALL, "--trace", long, "--fact", "T", "--at", "z:0"],
  "verify-accepts": ["verify", SMALL, "--trace", long],
  "verify-rejects": ["verify", SMALL, "--trace", "tests/page/unsent.jsonl", "--complete"],
  "conform-fails": ["conform", SMALL, "--out", failures, "--", "sh", "-c", MUTE],
  "faults-all": ["faults", "examples/molly/send_once.ded", "--nodes=a,b,c", "--all"],
  "faults-none": ["faults", "examples/molly/retry.ded", "--nodes=a,b,c", "-t4"],
  "calm-fails": ["calm", "examples/calm/first.ded", "--nodes", "2"],
};
