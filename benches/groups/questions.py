"""Asking less: the properties without the outputs."""

from collections.abc import Iterator
from functools import partial

from harness.bench import Bench, Run
from harness.rows import Row, faster

WAL = "benches/programs/wal.ded"


def rows(bench: Bench) -> Iterator[Row]:
    horizon = bench.size(20, 8)
    part = bench.check(WAL, "--only=properties", horizon=horizon)
    whole = bench.check(WAL, horizon=horizon)
    right = partial(agree, part, whole)
    yield faster("wal, --only properties", part, "every question", whole, times=1, right=right)


def agree(part: Run, whole: Run) -> bool:
    return bool(part.json()["properties"] == whole.json().get("properties"))
