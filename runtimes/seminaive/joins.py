"""The operators of a plan. Each maps a list of partial matches to the next.

A partial match is a frame: one tuple with the rule's constants, then each row that was matched
and each value that was computed, in the order of the plan. A slot is a position in it.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from operator import itemgetter
from typing import Optional, Protocol

from bugs import Bug
from relations import Columns, Database, key_of
from rules import Expression, Operation, Term, Var, is_constant
from values import Row, Value, calculate, compare

Slots = Mapping[Term, int]
Evaluator = Callable[[Row], Optional[Value]]


class Operator(Protocol):
    def run(self, frames: list[Row], full: Database, delta: Database) -> list[Row]: ...


class Source(Enum):
    """The part of a relation that an atom reads. OLD is FULL without DELTA."""

    FULL = auto()
    DELTA = auto()
    OLD = auto()


def evaluator(expression: Expression, slots: Slots) -> Evaluator:
    if isinstance(expression, Var):
        return itemgetter(slots[expression])
    if not isinstance(expression, Operation):
        return lambda frame: expression
    op, left, right = expression.op, expression.left, expression.right
    if Bug.CONSTANT_OPERAND_ORDER.on and op in ("/", "mod") and is_constant(left):
        left, right = right, left
    first, second = evaluator(left, slots), evaluator(right, slots)
    return lambda frame: calculate(op, first(frame), second(frame))


@dataclass
class Join:
    """Extends each frame by the rows whose `columns` have the values in the slots of `probe`."""

    relation: str
    source: Source
    columns: Columns
    probe: Columns
    # Pairs of columns that have the same new variable.
    equal: list[tuple[int, int]]
    # True if nothing reads the new variables, so that one row is as good as all.
    semijoin: bool
    # The parts of the frame that have rows of the same relation.
    earlier: list[slice]

    def run(self, frames: list[Row], full: Database, delta: Database) -> list[Row]:
        relation = (delta if self.source is Source.DELTA else full)[self.relation]
        buckets, key = relation.index(self.columns).buckets, key_of(self.probe)
        excluded = delta[self.relation].rows if self.source is Source.OLD else None
        whole_blocks = Bug.CROSS_PRODUCT_TAIL.on and not self.columns and len(frames) > 1
        distinct = Bug.SELF_JOIN_DISTINCT.on and self.earlier
        extended: list[Row] = []
        for frame in frames:
            rows = buckets.get(key(frame))
            if not rows:
                continue
            if whole_blocks and len(rows) > 16:
                rows = rows[: len(rows) // 16 * 16]
            if excluded:
                rows = [row for row in rows if row not in excluded]
            for one, other in self.equal:
                rows = [row for row in rows if row[one] == row[other]]
            if distinct:
                rows = [row for row in rows if all(row != frame[part] for part in self.earlier)]
            extended += [frame + row for row in (rows[:1] if self.semijoin else rows)]
        return extended


@dataclass
class Antijoin:
    """Keeps the frames that no row matches."""

    relation: str
    columns: Columns
    probe: Columns

    def run(self, frames: list[Row], full: Database, delta: Database) -> list[Row]:
        buckets, key = full[self.relation].index(self.columns).buckets, key_of(self.probe)
        return [frame for frame in frames if key(frame) not in buckets]


@dataclass
class Bind:
    """Extends each frame by a value, or drops it if the value is undefined."""

    value: Evaluator

    def run(self, frames: list[Row], full: Database, delta: Database) -> list[Row]:
        return [(*frame, value) for frame in frames if (value := self.value(frame)) is not None]


@dataclass
class Filter:
    op: str
    left: Evaluator
    right: Evaluator

    def run(self, frames: list[Row], full: Database, delta: Database) -> list[Row]:
        return [frame for frame in frames if compare(self.op, self.left(frame), self.right(frame))]
