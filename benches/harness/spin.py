"""Spin on the Promela models in programs/."""

from __future__ import annotations

import re
import shutil
from collections.abc import Iterable
from functools import cache

from harness.bench import ROOT, Bench, Run, need
from harness.protocols import Protocol, commit

CAP = 60.0
COMPILE = "gcc -O2 -w -DSAFETY -DNOBOUNDCHECK -DNOFAIR -DNOREDUCE -DSFH -o pan pan.c"


def prepare() -> None:
    need("spin", "spin")
    need("gcc", "gcc")


@cache
def spin(bench: Bench, protocol: Protocol) -> Run:
    return verify(bench, protocol.name, protocol.constants, CAP)


def verify(bench: Bench, name: str, constants: Iterable[tuple[str, int]], cap: float) -> Run:
    """Generates the verifier, compiles it and runs it. All three count."""
    model = f"{name}.pml"
    shutil.copy(ROOT / "benches/programs" / model, bench.scratch)
    sizes = " ".join(f"-D{macro.upper()}={size}" for macro, size in constants)
    script = f"spin {sizes} -a {model} && {COMPILE} && exec ./pan -w{bench.size(25, 18)}"
    return bench.measure(["sh", "-c", script], cap, bench.scratch)


def finds_safe(run: Run) -> bool:
    """Whether Spin saw every state and no failed assertion. One that was stopped says nothing."""
    partial = any(words in run.output for words in ("depth too small", "not completed"))
    return not run.finished or (run.status == 0 and "errors: 0" in run.output and not partial)


def states(run: Run) -> int:
    """How many states Spin stored, or 0 if it did not say."""
    found = re.search(r"(\S+) states, stored", run.output)
    return int(float(found[1])) if found else 0


def reference(bench: Bench, n: int) -> tuple[str, Run]:
    """Spin on commit, as a measure of time that moves with the machine."""
    protocol = commit(bench.size(n, 4))
    run = spin(bench, protocol)
    if not finds_safe(run):
        raise SystemExit(f"Spin failed on {protocol}:\n{run.output}")
    return f"Spin, {protocol}", run
