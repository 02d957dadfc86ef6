"""Asking less: the first failure of a real protocol, and the properties without the outputs."""

from collections.abc import Iterator
from functools import partial

from harness.bench import Bench, Run
from harness.rows import Row, faster, within

SECONDS = 10
WAL = "benches/programs/wal.ded"


def rows(bench: Bench) -> Iterator[Row]:
    # The circuit of the snapshot protocol does not fit in memory.
    for name in ["raft_bug", "snapshot_bug"]:
        run = bench.check(f"benches/programs/{name}.ded", "--fail-fast")
        yield within(f"{name}, --fail-fast", run, seconds=SECONDS, right=partial(is_refuted, run))

    horizon = bench.size(20, 8)
    part = bench.check(WAL, "--only=properties", horizon=horizon)
    whole = bench.check(WAL, horizon=horizon)
    right = partial(agree, part, whole)
    yield faster("wal, --only properties", part, "every question", whole, times=1, right=right)


def is_refuted(run: Run) -> bool:
    return any(one["holds"] == "no" and one["witness"] for one in run.json()["properties"])


def agree(part: Run, whole: Run) -> bool:
    return bool(part.json()["properties"] == whole.json().get("properties"))
