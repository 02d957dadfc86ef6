"""Real protocols in every run. ABC proves only the `#never` properties that need no loop."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from harness.bench import Bench, Run
from harness.proofs import abc, holds, is_refuted, prepare, prove
from harness.rows import Row, faster, grows, within

__all__ = ["prepare", "rows"]

PROTOCOLS = ["raft", "abd", "bracha", "chain", "multipaxos", "snapshot", "wal"]

# The twins should take about a second.
TWIN_SECONDS = 1.5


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


def are_proved(ours: Run, peer: Run) -> bool:
    return holds(ours) and (not peer.finished or "Property proved" in peer.output)
