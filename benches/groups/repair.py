"""Whether the faulty line is among the three suspects, and whether `repair` mends the program within
`--limit`. A mutant is an example with one seeded slip, after which a required verdict fails."""

from __future__ import annotations

import difflib
import random
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from harness.bench import ROOT, Bench, Run
from harness.mutants import mutants
from harness.programs import flags_of
from harness.rows import Row, result, within

SMALL = ["cart", "commit", "election", "lww", "paxos", "recovery", "ring"]
PROTOCOLS = ["abp", "chain", "commit", "lease", "multipaxos", "wal", "abd", "snapshot", "raft"]
OLDER = ["abd", "bracha", "chain", "multipaxos", "snapshot", "wal"]

# The mutants that are drawn from each example, before those that pass or are refused are left out.
DRAWN = 40

# A mutant whose failure takes longer to find is left out.
CHECK_SECONDS = 3


@dataclass(frozen=True)
class Case:
    file: Path
    faulty: set[int]


@dataclass(frozen=True)
class Trial:
    check: Run
    is_blamed: bool
    repair: Run
    is_mended: bool


def rows(bench: Bench) -> Iterator[Row]:
    named = [
        ["examples/nonemptiness.ded"],
        ["examples/bugs/cart.ded"],
        ["tests/cases/environment/revote.ded", "--restart=1", "--require=properties"],
        ["examples/protocols/bugs/abp.ded"],
    ]
    for file, *flags in named:
        run, is_mended = repair(bench, ROOT / file, flags)
        yield within(f"repair {file}", run, seconds=60, right=is_mended.__bool__)
    pairs = [(f"examples/{it}.ded", f"examples/bugs/{it}.ded") for it in SMALL]
    pairs += [
        (f"examples/protocols/{it}.ded", f"examples/protocols/bugs/{it}.ded") for it in PROTOCOLS
    ]
    older = [(f"benches/programs/{it}.ded", f"benches/programs/{it}_bug.ded") for it in OLDER]
    older += [("examples/raft.ded", "benches/programs/raft_bug.ded")]
    twins = [twin(*pair) for pair in bench.size(pairs + older, pairs[:1])]
    yield from tally(bench, "twins", twins, 0)
    correct = [ROOT / file for file, _ in bench.size(pairs[:-3], pairs[:1])]
    yield from tally(bench, "mutants", [it for file in correct for it in drawn(bench, file)], 0.5)


def twin(correct: str, faulty: str) -> Case:
    """The faulty lines are those that differ. A line that is missing blames the next."""
    old, new = ((ROOT / file).read_text().splitlines() for file in (correct, faulty))
    changes = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    spans = [range(start, max(end, start + 1)) for tag, *_, start, end in changes if tag != "equal"]
    return Case(ROOT / faulty, {at + 1 for span in spans for at in span})


def drawn(bench: Bench, file: Path) -> Iterator[Case]:
    every = mutants(file.read_text())
    chosen = random.Random(0).sample(every, min(len(every), bench.size(DRAWN, 6)))
    for number, mutant in enumerate(chosen):
        path = bench.scratch / f"{file.parent.name}-{file.stem}-{number}.ded"
        path.write_text(mutant.text)
        if (
            once(bench, "check", path, "--no-suspects", "--fail-fast", cap=CHECK_SECONDS).status
            == 1
        ):
            yield Case(path, {mutant.line})


def once(bench: Bench, command: str, file: Path, *flags: str, cap: float) -> Run:
    """What it says of a mutant that is refused is of no interest."""
    words = [bench.binary, "-q", command, file, *flags_of(file), *flags]
    return bench.measure(["sh", "-c", 'exec "$@" 2>/dev/null', "sh", *words], cap)


def repair(bench: Bench, file: Path, flags: list[str]) -> tuple[Run, bool]:
    """True if `patch` applies the diff, and `check` passes the result."""
    run = once(bench, "repair", file, *flags, f"--timeout={bench.limit}", cap=bench.limit + 5)
    if run.status != 0:
        return run, False
    mended = bench.scratch / "mended.ded"
    subprocess.run(["patch", "-so", mended, file], input=run.output, text=True, check=True)
    return run, once(bench, "check", mended, *flags, cap=60).status == 0


def attempt(bench: Bench, case: Case) -> Trial:
    check = once(bench, "check", case.file, "--format=json", f"--timeout={bench.limit}", cap=90)
    report = check.json()
    lists = [it["suspects"] for it in report.get("properties", []) if it["holds"] == "no"]
    if {"consistent", "tolerant"} & set(report.get("required", [])):
        lists.append(report.get("suspects", []))
    is_blamed = any(it["line"] in case.faulty for suspects in lists for it in suspects)
    return Trial(check, is_blamed, *repair(bench, case.file, []))


def tally(bench: Bench, name: str, cases: list[Case], mended: float) -> Iterator[Row]:
    """The times are medians. A repair that `check` does not pass is a wrong answer."""
    trials = [attempt(bench, case) for case in cases]
    is_right = all(it.is_mended or it.repair.status != 0 for it in trials)
    for work, runs, count, share in [
        (
            "faulty line blamed",
            [it.check for it in trials],
            sum(it.is_blamed for it in trials),
            0.75,
        ),
        ("repaired", [it.repair for it in trials], sum(it.is_mended for it in trials), mended),
    ]:
        median = (
            sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]
            if runs
            else Run(0, 0, None, "")
        )
        outcome = result([median], is_right.__bool__, count >= share * len(trials))
        target = f"≥ {share:.0%}" if share else ""
        yield Row(f"{name}: {work}", median, "", None, f"{count} of {len(trials)}", target, outcome)
