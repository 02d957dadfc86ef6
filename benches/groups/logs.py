"""`verify --complete` on long logs that have every receipt and no arrival, whole or less one line."""

from __future__ import annotations

import json
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from harness.bench import Bench, Run
from harness.rows import Row, grows, within

RETRY, RING, STORE = "examples/retry.ded", "examples/ring.ded", "benches/programs/store.ded"

# The lines that are left out of a log, one at a time.
PLACES = 100


def rows(bench: Bench) -> Iterator[Row]:
    yield from long_log(bench)
    yield from growing_memory(bench)
    yield from missing_line(bench)
    yield from timed_facts(bench)


def long_log(bench: Bench) -> Iterator[Row]:
    steps = bench.size(100_000, 200)
    large, small = logged(bench, RETRY, steps), logged(bench, RETRY, steps // 10)
    whole, tenth = verify(bench, RETRY, large), verify(bench, RETRY, small)
    title = f"retry, {len(large):,} steps"
    yield within(title, whole, seconds=5, right=lambda: whole.status == 0)
    yield grows(
        title, whole, f"{len(small):,} steps", tenth, most=15, right=lambda: tenth.status == 0
    )

    last = next(step for step in reversed(large) if step["facts"])
    last["facts"].pop()
    wrong = verify(bench, RETRY, large)
    place = f"step {last['step']} of {last['node']} "
    yield within(f"{title}, one wrong", wrong, seconds=5, right=lambda: place in wrong.output)


def growing_memory(bench: Bench) -> Iterator[Row]:
    sizes = bench.size([1_000, 10_000, 100_000], [20, 200])
    runs = [(lines, verify(bench, STORE, stored(lines // 2))) for lines in sizes]
    for (fewer, small), (lines, large) in zip(runs, runs[1:]):
        right = (small.status == large.status == 0).__bool__
        yield grows(
            f"store, {lines:,} lines", large, f"{fewer:,} lines", small, most=15, right=right
        )


def stored(steps: int) -> list[Any]:
    """b receives `put(i)` at step i, and keeps them all."""
    lines = [{"node": "a", "step": at, "received": []} for at in range(steps)]
    return lines + [{"node": "b", "step": at, "received": [["put", at]]} for at in range(steps)]


def missing_line(bench: Bench) -> Iterator[Row]:
    log = logged(bench, RING, bench.size(10_000, 300))
    last = {line["node"]: at for at, line in enumerate(log)}
    inner = [at for at in range(len(log)) if at not in last.values()]
    places = random.Random(0).sample(inner, bench.size(PLACES, 3))
    runs = [verify(bench, RING, log[:at] + log[at + 1 :]) for at in places]
    title = f"ring, {len(log):,} lines less one, the slowest of {len(places)} places"
    slowest, right = max(runs, key=lambda it: it.seconds), all(it.status == 0 for it in runs)
    yield grows(title, slowest, "whole", verify(bench, RING, log), most=3, right=right.__bool__)


def timed_facts(bench: Bench) -> Iterator[Row]:
    steps = bench.size(10_000, 100)
    program = bench.scratch / "timed.ded"
    rules = "m(i) | y <- Put(i), Peer(y). got(i) <- m(i). #node b. #node a { Peer(b).\n"
    program.write_text(rules + "".join(f"Put({at})@{at}.\n" for at in range(steps)) + "}\n")
    log = [{"node": "a", "step": at, "received": []} for at in range(steps)]
    log += [{"node": "b", "step": at, "received": [["m", at]]} for at in range(steps)]
    whole, gap = verify(bench, program, log), 3 * steps // 2
    less = verify(bench, program, log[:gap] + log[gap + 1 :])
    title, right = f"{steps:,} timed facts, less one line", whole.status == less.status == 0
    yield grows(title, less, "whole", whole, most=3, right=right.__bool__)


def logged(bench: Bench, program: str, steps: int) -> list[Any]:
    """A random run with about so many steps in all, as a runtime would log it."""
    nodes = len(run(bench, program, 1))
    log = run(bench, program, steps // nodes)
    for step in log:
        for message in step["sent"]:
            del message["arrives"]
    return log


def run(bench: Bench, program: str, steps: int) -> list[Any]:
    return list(bench.ours("run", program, "--steps", steps, "--format", "json").json()["steps"])


def verify(bench: Bench, program: str | Path, log: list[Any]) -> Run:
    path = bench.scratch / "log.jsonl"
    path.write_text("".join(json.dumps(step) + "\n" for step in log))
    return bench.ours("verify", program, "--trace", path, "--complete")
