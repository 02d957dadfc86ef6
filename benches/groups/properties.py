"""Properties, with the limits on time that outputs have at such sizes."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from harness.bench import Bench, Run
from harness.protocols import paxos
from harness.rows import Row, faster
from harness.spin import finds_safe, prepare, reference, spin

__all__ = ["prepare", "rows"]

AGREEMENT = "benches/programs/agreement.ded"
RING = "benches/programs/ring.ded"


def rows(bench: Bench) -> Iterator[Row]:
    for protocol, times in bench.size([(paxos(3, 3), 1), (paxos(2, 7), 10)], [(paxos(2, 3), 1)]):
        ours, peer = protocol.check(bench, AGREEMENT), spin(bench, protocol)
        right = partial(all_hold, ours, peer)
        yield faster(f"agreement, {protocol}", ours, "Spin", peer, times=times, right=right)

    against, peer = reference(bench, 14)
    for work, most in bench.size([("one output listed", 1), ("all 256", 0)], [("horizon 3", 1)]):
        ours = bench.check(RING, f"--max-outputs={most}", horizon=bench.size(20, 3))
        right = partial(all_hold, ours, peer, outputs=most or 256)
        yield faster(f"mutex, ring of 8, {work}", ours, against, peer, times=1, right=right)


def all_hold(ours: Run, peer: Run, outputs: int | None = None) -> bool:
    report = ours.json()
    verdicts = {one["holds"] for one in report.get("properties", [])}
    return (
        verdicts == {"yes"}
        and outputs in (None, len(report["causal"]["outputs"]))
        and finds_safe(peer)
    )
