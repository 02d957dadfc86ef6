"""Every program in tests/cases. The last row is the slowest of them against a fixed limit.

The verdicts of `ready` and `handshake` rest on causality, and those of `twice`, `halfrate` and
`ring` on counting messages."""

from collections.abc import Iterator
from functools import partial

from harness.bench import Bench, Run
from harness.protocols import answer, cases
from harness.rows import Row, faster, within
from harness.spin import prepare, reference

__all__ = ["prepare", "rows"]

SECONDS = 10


def rows(bench: Bench) -> Iterator[Row]:
    expected = cases()
    runs: dict[str, Run] = {}

    def right(*names: str) -> bool:
        return all(answer(runs[name]) == expected[name] for name in names)

    for name in bench.size(list(expected), ["twice", "halfrate", "counter"]):
        ours = runs[name] = bench.check(f"tests/cases/{name}.ded", cap=SECONDS)
        yield faster(name, ours, *reference(bench, 12), times=10, right=partial(right, name))

    worst = Run(
        seconds=max(run.seconds for run in runs.values()),
        megabytes=max(run.megabytes for run in runs.values()),
        status=0 if all(run.finished for run in runs.values()) else None,
        output="",
    )
    yield within(f"the worst of {len(runs)}", worst, seconds=SECONDS, right=partial(right, *runs))
