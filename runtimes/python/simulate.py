#!/usr/bin/env python3
"""Runs the runtime on a random network of its own, and prints a log for `dedalus-sm verify`.

dedalus-sm vectors program.ded --out vectors -n 1
python3 simulate.py vectors/vector-0001.jsonl | dedalus-sm verify program.ded --trace - --complete

It makes choices at random. It loses and repeats nothing, and no node crashes or restarts.
"""

from __future__ import annotations

import argparse
import json
import random
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from runtime import BUGS, Json, Runtime, write_fact

NETWORK_BUGS = {"duplicates": "a message stays in flight after it has arrived"}
# These show only in requests with `chosen` or `restarted`, which this network never makes.
DRIVEN = {"ignores-chosen", "trusts-chosen", "survives-restart"}


class Coins:
    """The facts that are chosen at one step: each by a coin of its own, whenever it is asked for."""

    def __init__(self, seed: str) -> None:
        self.seed = seed

    def __contains__(self, fact: Any) -> bool:
        return random.Random(self.seed + json.dumps(write_fact(fact))).random() < 0.5


def unkept_directive(source: str) -> str | None:
    """A directive that this network would break. Only the text shows it, since `conform` keeps it."""
    code = re.sub(r'"(?:\\.|[^"\\])*"|(?://|%)[^\r\n]*|/\*.*?\*/', " ", source, flags=re.DOTALL)
    found = re.search(r"#(?:serial|fifo)\b", code)
    return found[0] if found else None


def run(init: Json, steps: int, seed: int, bug: str | None) -> Iterator[Json]:
    runtime, chance = Runtime(init, bug), random.Random(seed)
    clocks = dict.fromkeys(init["nodes"], 0)
    in_flight: dict[str, list[Json]] = {node: [] for node in clocks}
    while running := [node for node, clock in clocks.items() if clock < steps]:
        node = chance.choice(running)
        arriving: list[Json] = []
        staying: list[Json] = []
        for fact in in_flight[node]:
            chance.choice([arriving, staying]).append(fact)
        if bug != "duplicates":
            in_flight[node] = staying
        received = list({json.dumps(fact): fact for fact in arriving}.values())
        request = {"node": node, "step": clocks[node], "received": received}
        reply = runtime.step(request, Coins(f"{seed} {node} {clocks[node]}"))
        # Sorted, since the order of a set changes from one process to the next.
        for message in sorted(reply["sent"], key=json.dumps):
            in_flight[message["to"]].append(message["fact"])
        yield request | reply
        clocks[node] += 1


def main() -> None:
    bugs = {bug: what for bug, what in BUGS.items() if bug not in DRIVEN} | NETWORK_BUGS
    parser = argparse.ArgumentParser(description="Prints the log of one random run.")
    parser.add_argument("vector", type=Path, help="its `init` gives the program; no more is read")
    parser.add_argument("--steps", type=int, default=10, help="for each node")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--bug", choices=bugs, help="; ".join(map(": ".join, bugs.items())))
    arguments = parser.parse_args()
    with arguments.vector.open("rb") as vector:
        init = json.loads(vector.readline())["send"]
    if directive := unkept_directive(init["source"]):
        sys.exit(f"this network cannot keep to `{directive}`; `dedalus-sm conform` does")
    for step in run(init, arguments.steps, arguments.seed, arguments.bug):
        print(json.dumps(step))


if __name__ == "__main__":
    main()
