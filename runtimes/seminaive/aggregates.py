"""Groups the matches of a rule, and computes count, sum, min and max."""

from __future__ import annotations

from collections.abc import Iterable

from bugs import Bug
from joins import Slots
from rules import Aggregate, Rule, Term, variables
from values import MAX_INT, Row, Value, order


def aggregate(rule: Rule, slots: Slots, frames: list[Row]) -> list[Row]:
    """One row for each group. With no match there is no group."""
    outputs = rule.outputs
    if not frames:
        totals = sum(term.function in ("count", "sum") for term in rule.aggregates)
        return [(0,) * totals] if Bug.EMPTY_GROUP_ZERO.on and totals == len(outputs) else []
    if Bug.AGGREGATE_COLUMN_LAST.on:
        args = sorted(rule.head.args, key=lambda term: isinstance(term, Aggregate))
        outputs = (*args, *outputs[len(args) :])

    grouped = rule.head.args if Bug.GROUP_IGNORES_ADDRESSEE.on else outputs
    key = [slots[term] for term in grouped if not isinstance(term, Aggregate)]
    groups: dict[Row, list[Row]] = {}
    for frame in frames:
        groups.setdefault(tuple([frame[slot] for slot in key]), []).append(frame)

    def value(term: Term, group: list[Row]) -> Value:
        if not isinstance(term, Aggregate):
            return group[0][slots[term]]
        return reduce(term.function, operands(rule, term, slots, group))

    rows = [tuple(value(term, group) for term in outputs) for group in groups.values()]
    if Bug.ZERO_SUM_DROPPED.on:
        for at, term in enumerate(outputs):
            if isinstance(term, Aggregate) and term.function == "sum":
                rows = [row for row in rows if row[at] != 0]
    return rows


def operands(rule: Rule, term: Aggregate, slots: Slots, group: list[Row]) -> list[Value]:
    """The first variable of each distinct combination of the aggregate's variables."""
    is_count, is_sum = term.function == "count", term.function == "sum"
    over = term.over
    if (is_sum and Bug.SUM_IGNORES_KEY.on) or (is_count and Bug.COUNT_FIRST_VARIABLE.on):
        over = over[:1]
    if Bug.AGGREGATES_SHARE_ROWS.on:
        over = (*over, *variables(rule.aggregates))
    columns = [slots[var] for var in over]
    rows: Iterable[Row] = (tuple([frame[slot] for slot in columns]) for frame in group)
    if not ((is_count and Bug.COUNT_BAG.on) or (is_sum and Bug.SUM_BAG.on)):
        rows = dict.fromkeys(rows)
    return [row[0] for row in rows]


def reduce(function: str, values: list[Value]) -> Value:
    if function == "count":
        return len(values) % 256 if Bug.COUNT_BYTE.on else len(values)
    if function == "sum":
        # Only a bug can bring a string here, and it should give a wrong answer, not a crash.
        return sum(value for value in values if isinstance(value, int))
    if function == "max" and Bug.MAX_FROM_ZERO.on:
        values = [0, *values]
    if function == "min" and Bug.MIN_FROM_MAX_INT.on:
        values = [MAX_INT, *values]
    extreme = min if function == "min" else max
    if Bug.EXTREMES_AS_TEXT.on:
        return extreme(values, key=lambda value: (isinstance(value, str), str(value)))
    return extreme(values, key=order)
