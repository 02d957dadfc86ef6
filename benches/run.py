#!/usr/bin/env python3
"""Runs dedalus-sm and its peers side by side, and prints a Markdown table for each group.

A group is a file in groups/. Its docstring is its caption, and its `rows(bench)` yields its rows.
The exit status is 1 if an answer is wrong, and 0 otherwise, even if a target is missed.
"""

from __future__ import annotations

import argparse
import importlib
import os
import platform
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from harness.bench import ROOT, Bench
from harness.rows import HEADER, WRONG

# The main job comes first, so that the budget cuts short only the groups of other commands.
FIRST = ["proofs", "literal", "spin", "large", "growth", "cases", "properties", "stateright"]
# These take so long that they run only if they are named.
ON_REQUEST = ["oracle", "raft-sizes", "repair"]


def group_names() -> list[str]:
    found = {path.stem for path in (ROOT / "benches/groups").glob("*.py")} - {"__init__"}
    return FIRST + sorted({name.replace("_", "-") for name in found} - {*FIRST})


def arguments() -> argparse.Namespace:
    names = group_names()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of: {', '.join(names)}")
    parser.add_argument("--binary", type=Path, help="by default, a release build is made")
    parser.add_argument("--small", action="store_true", help="tiny sizes, to test the benchmark")
    parser.add_argument("--budget", type=float, default=900, help="seconds for all runs together")
    parser.add_argument(
        "--limit", type=float, default=60, help="seconds for each run on Raft, repair or fuzzing"
    )
    parsed = parser.parse_args()
    if unknown := set(parsed.groups) - set(names):
        parser.error(f"no such group: {', '.join(sorted(unknown))}")
    if parsed.binary and not os.access(parsed.binary, os.X_OK):
        parser.error(f"cannot run {parsed.binary}")
    parsed.groups = parsed.groups or [name for name in names if name not in ON_REQUEST]
    return parsed


def release_binary() -> Path:
    build = ["cargo", "build", "--release", "--locked", "--target-dir", "target"]
    subprocess.run(build, cwd=ROOT, check=True)
    return ROOT / "target/release/dedalus-sm"


def machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    return f"{len(os.sched_getaffinity(0))} cores of {models[0] if models else platform.machine()}"


def main() -> int:
    parsed = arguments()
    binary = parsed.binary.resolve() if parsed.binary else release_binary()
    groups = {
        name: importlib.import_module(f"groups.{name}".replace("-", "_")) for name in parsed.groups
    }
    for group in groups.values():
        getattr(group, "prepare", lambda: None)()
    results: Counter[str] = Counter()
    start = time.monotonic()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(binary, Path(scratch), parsed.small, start + parsed.budget, parsed.limit)
        print(f"{machine()}. Every row must also stay under 1 GB.")
        print("`>` marks a run that was stopped at its cap, and a ratio that is only a bound.")
        for name, group in groups.items():
            print(f"\n### {name}\n\n{group.__doc__}\n\n{HEADER}", flush=True)
            for row in group.rows(bench):
                print(row, flush=True)
                results[row.result] += 1
    totals = ", ".join(f"{count} {result}" for result, count in results.most_common())
    print(f"\n{totals}, in {time.monotonic() - start:.0f} s.")
    return 1 if results[WRONG] else 0


if __name__ == "__main__":
    sys.exit(main())
