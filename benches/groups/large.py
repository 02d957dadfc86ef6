"""Sizes that these Promela models do not reach, against Spin's time for a smaller one."""

from collections.abc import Iterator
from functools import partial

from harness.bench import CAP, Bench
from harness.protocols import commit, election, paxos, ready
from harness.rows import Row, faster
from harness.spin import prepare, reference

__all__ = ["prepare", "rows"]


def rows(bench: Bench) -> Iterator[Row]:
    against, peer = reference(bench, 14)
    large = [commit(100), election(9), paxos(3, 5), ready(4)]
    for protocol in bench.size(large, [commit(5), ready(2)]):
        ours = protocol.check(bench, cap=max(peer.seconds, CAP))
        right = partial(protocol.is_answered_by, ours)
        yield faster(str(protocol), ours, against, peer, times=1, right=right)
