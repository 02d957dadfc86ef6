"""Sets of rows, with hash indexes that are built on first use."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from functools import cache
from operator import itemgetter

from bugs import Bug
from values import Row, Rows, Value, wrap

Columns = tuple[int, ...]


def polynomial_hash(values: Iterable[Value]) -> int:
    total = 0
    for value in values:
        part = value if isinstance(value, int) else polynomial_hash(map(ord, value))
        total = wrap(31 * total + part, 32)
    return total


@cache
def key_of(columns: Columns) -> Callable[[Row], Hashable]:
    """The function that gives the key of a row. An index and its probes both use it."""
    if not columns:
        return lambda row: ()
    if Bug.INDEX_HASH_ONLY.on:
        return lambda row: polynomial_hash(row[at] for at in columns)
    if Bug.INDEX_KEY_AS_TEXT.on:
        return lambda row: tuple(str(row[at]) for at in columns)
    if Bug.INDEX_KEY_JOINED.on:
        return lambda row: "".join(repr(row[at]) for at in columns)
    return itemgetter(*(columns[:2] if Bug.INDEX_PREFIX.on else columns))


class Index:
    def __init__(self, columns: Columns, rows: Iterable[Row]) -> None:
        self.key = key_of(columns)
        self.buckets: dict[Hashable, list[Row]] = {}
        self.add(rows)

    def add(self, rows: Iterable[Row]) -> None:
        bounded = Bug.INDEX_BUCKET_8.on
        for row in rows:
            key = self.key(row)
            bucket = self.buckets.setdefault(key, [])
            if not (bounded and key != () and len(bucket) == 8):
                bucket.append(row)


class Relation:
    """Every index has all of the rows."""

    def __init__(self, rows: Iterable[Row] = ()) -> None:
        self.rows: Rows = dict.fromkeys(rows)
        self.indexes: dict[Hashable, Index] = {}

    def insert(self, rows: Iterable[Row]) -> Rows:
        """Adds the rows, and returns those that are new."""
        new = {row: None for row in rows if row not in self.rows}
        if Bug.WIDE_ROWS.on and new and len(next(iter(new))) > 6:
            known = {row[:6] for row in self.rows}
            new = dict.fromkeys({row[:6]: row for row in new if row[:6] not in known}.values())
        self.rows.update(new)
        if not Bug.INDEX_STALE.on:
            for index in self.indexes.values():
                index.add(new)
        return new

    def index(self, columns: Columns) -> Index:
        name = len(columns) if Bug.INDEX_WRONG_COLUMNS.on else columns
        if name not in self.indexes:
            self.indexes[name] = Index(columns, self.rows)
        return self.indexes[name]


Database = defaultdict[str, Relation]


def database() -> Database:
    return defaultdict(Relation)
