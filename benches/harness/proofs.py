"""Our `prove`, and ABC on the circuit that we write."""

from __future__ import annotations

import subprocess

from harness.bench import CAP, ROOT, Bench, Run, need

# The seconds that writing a circuit may take, unless ABC itself is given more.
EMIT_CAP = 60.0


def prepare() -> None:
    need("berkeley-abc", "berkeley-abc")


def prove(bench: Bench, *arguments: object, cap: float = CAP) -> Run:
    return bench.ours("prove", "--format=json", "--no-suspects", *arguments, cap=cap)


def abc(bench: Bench, *arguments: str, cap: float) -> Run:
    """The circuit counts copies only where it must, and the time to write it is left out."""
    circuit = bench.scratch / "circuit.aig"
    with circuit.open("wb") as sink:
        emit = [str(bench.binary), "-q", "emit", "--format=aiger", *arguments]
        try:
            subprocess.run(emit, cwd=ROOT, stdout=sink, check=True, timeout=max(cap, EMIT_CAP))
        except subprocess.TimeoutExpired:
            return Run(0, 0, None, "")
    return bench.measure(["berkeley-abc", "-c", f"read {circuit}; scleanup; dc2; pdr"], cap)


def holds(run: Run) -> bool:
    return run.status == 0 and all(one["holds"] == "yes" for one in run.json()["properties"])


def is_refuted(run: Run) -> bool:
    properties = run.json().get("properties", [])
    return run.status == 1 and any(one["holds"] == "no" and one["witness"] for one in properties)
