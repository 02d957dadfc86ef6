"""How many of the bugs of runtimes/seminaive each test finds, one at a time. `--suite` has `-n 10`. `--fuzz` has seed 0 and
`--limit` seconds for each. The time is that of the slowest find."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Iterator

from harness.bench import ROOT, Bench, Run
from harness.rows import Row, result

RUNTIME = [sys.executable, "-B", str(ROOT / "runtimes/seminaive/runtime.py")]


def rows(bench: Bench) -> Iterator[Row]:
    listed = subprocess.run([*RUNTIME, "--list-bugs"], capture_output=True, text=True, check=True)
    bugs = listed.stdout.split()
    bugs = bench.size(bugs, bugs[:2])
    fuzz = ["--fuzz", "--timeout", bench.size(bench.limit, 2)]
    for flags, share in [(["--suite", "-n", 10], 1.0), (fuzz, 0.9)]:
        clean = conform(bench, flags, [])
        runs = {bug: conform(bench, flags, ["--bug", bug]) for bug in bugs}
        found = [run for run in runs.values() if run.status == 1]
        missed = ", ".join(bug for bug, run in runs.items() if run.status != 1)
        slowest = max(found, key=lambda run: run.seconds, default=clean)
        is_met = len(found) >= share * len(bugs)
        outcome = result([clean, *runs.values()], (clean.status == 0).__bool__, is_met)
        work = f"`conform {flags[0]}`" + (f", which misses {missed}" if missed else "")
        count = f"{len(found)} of {len(bugs)}"
        yield Row(work, slowest, "no bug, which passes", clean, count, f"≥ {share:.0%}", outcome)


def conform(bench: Bench, flags: list[object], bug: list[str]) -> Run:
    command = [bench.binary, "-q", "conform", *flags, "--out", bench.scratch / "failures"]
    return bench.measure([*command, "--", *RUNTIME, *bug], cap=2 * bench.limit + 60)
