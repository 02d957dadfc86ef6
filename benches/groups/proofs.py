"""Real protocols in every run. ABC proves only the `#never` properties that need no loop."""

import subprocess
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from harness.bench import ROOT, Bench, Run, need
from harness.rows import Row, faster, grows, within

PROTOCOLS = ["raft", "abd", "bracha", "chain", "multipaxos", "snapshot", "wal"]

# The twins should take about a second.
TWIN_SECONDS = 1.5


def prepare() -> None:
    need("berkeley-abc", "berkeley-abc")


def rows(bench: Bench) -> Iterator[Row]:
    for name in bench.size(PROTOCOLS, ["wal"]):
        file = "examples/raft.ded" if name == "raft" else f"benches/programs/{name}.ded"
        ours = prove(bench, file)
        peer = abc(bench, file, cap=max(10, 20 * ours.seconds))
        right = partial(are_proved, ours, peer)
        row = faster(
            f"prove {name}", ours, "ABC", peer, times=3 if name == "raft" else 1, right=right
        )
        if name != "raft" and ours.seconds < 1:
            row = replace(
                row, target="≥ 1×, or < 1 s", result=within("", ours, seconds=1, right=right).result
            )
        yield row
        bounded = bench.check(file, "--only=properties")
        right = partial(holds, bounded)
        yield grows(f"check {name}, horizon 20", bounded, "prove", ours, most=2, right=right)
        twin = prove(bench, f"benches/programs/{name}_bug.ded", "--fail-fast")
        right = partial(is_refuted, twin)
        yield within(f"{name}_bug, --fail-fast", twin, seconds=TWIN_SECONDS, right=right)


def prove(bench: Bench, *arguments: object) -> Run:
    return bench.ours("prove", "--format=json", *arguments)


def abc(bench: Bench, file: str, cap: float) -> Run:
    """The circuit counts copies only where it must, and the time to write it is left out."""
    circuit = bench.scratch / "circuit.aig"
    with circuit.open("wb") as sink:
        emit = [str(bench.binary), "-q", "emit", "--format=aiger", file]
        subprocess.run(emit, cwd=ROOT, stdout=sink, check=True)
    return bench.measure(["berkeley-abc", "-c", f"read {circuit}; scleanup; dc2; pdr"], cap)


def holds(run: Run) -> bool:
    return run.status == 0 and all(one["holds"] == "yes" for one in run.json()["properties"])


def are_proved(ours: Run, peer: Run) -> bool:
    return holds(ours) and (not peer.finished or "Property proved" in peer.output)


def is_refuted(run: Run) -> bool:
    return any(one["holds"] == "no" and one["witness"] for one in run.json()["properties"])
