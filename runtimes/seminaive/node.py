"""One node: its input, its memory and its step."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from bugs import Bug
from compiler import Program
from relations import Database, Relation, database
from rules import Json
from values import Row, Rows

Facts = dict[str, Rows]
# The relation, and the row with the addressee at its end.
Message = tuple[str, Row]


def read_facts(facts: Iterable[Json]) -> Facts:
    tables: Facts = {}
    for fact in facts:
        tables.setdefault(fact[0], {})[tuple(fact[1:])] = None
    return tables


def read_timed(entries: list[Json]) -> dict[int, Facts]:
    if Bug.TIMED_ONE_PER_RELATION.on:
        entries = list({(entry["step"], entry["fact"][0]): entry for entry in entries}.values())
    if Bug.TIMED_ONCE.on:
        latest_first = sorted(entries, key=lambda entry: -entry["step"])
        entries = list({tuple(entry["fact"]): entry for entry in latest_first}.values())
    steps: dict[int, list[Json]] = {}
    for entry in entries:
        steps.setdefault(entry["step"], []).append(entry["fact"])
    return {step: read_facts(facts) for step, facts in steps.items()}


@dataclass(frozen=True)
class Result:
    facts: list[Row]
    messages: list[Message]


class Node:
    def __init__(self, program: Program, given: list[Json], timed: list[Json]) -> None:
        self.given = read_facts(given)
        self.timed = read_timed(timed)
        self.memory: Facts = {}
        self.steps_without_input = 0
        self.load(program)

    def load(self, program: Program) -> None:
        """Takes a new compilation of the program, and drops all that was cached."""
        self.program = program
        # The steps share these relations and their indexes, and never change them.
        self.base = database()
        self.base.update((name, Relation(rows)) for name, rows in self.given.items())
        self.static: dict[str, Relation] | None = None
        self.previous = database()
        # The last result, if a step with no input would give it again.
        self.idle_result: Result | None = None

    def step(self, number: int, received: Facts) -> Result:
        timed = self.timed.get(number % 256 if Bug.STEP_WRAPS.on else number, {})
        has_input = bool(received or timed)
        self.steps_without_input = 0 if has_input else self.steps_without_input + 1
        if (Bug.FORGET_AFTER_12.on and self.steps_without_input > 12) or (
            Bug.FORGET_AFTER_100.on and self.steps_without_input > 100
        ):
            self.memory, self.idle_result = {}, None

        if self.idle_result and not (received if Bug.IDLE_SKIPS_TIMED.on else has_input):
            if Bug.IDLE_SKIPS_SENDS.on:
                return replace(self.idle_result, messages=[])
            return self.idle_result

        kept = self.memory
        if Bug.MESSAGE_REPLACES_MEMORY.on:
            kept = {name: rows for name, rows in kept.items() if name not in received}
        full = self.deduce(kept, timed, received)
        facts = [(name, *row) for name in self.program.observe for row in full[name].rows]
        no_delta = database()
        messages = dict.fromkeys(
            (plan.head, row)
            for plan in self.program.asynchronous
            for row in plan.run(full, no_delta)
        )
        result = Result(facts, list(messages))

        memory = self.remember(full)
        repeats = is_same(memory, self.memory) and (not has_input or Bug.IDLE_AFTER_INPUT.on)
        self.memory, self.idle_result = memory, result if repeats else None
        return result

    def deduce(self, *inputs: Facts) -> Database:
        """All facts of the step."""
        strata = self.program.strata if self.static is None else self.program.dynamic
        full = self.base.copy()
        full.update(self.static or {})
        changing = {head for stratum in strata for head in stratum.heads}.union(*inputs)
        for name in changing:
            relation = full[name] = Relation(full[name].rows)
            for facts in inputs:
                relation.rows.update(facts.get(name, {}))
        if Bug.INDEX_KEPT_BY_SIZE.on:
            for name in changing:
                if len(full[name].rows) == len(self.previous[name].rows) > 0:
                    full[name].indexes = self.previous[name].indexes
            self.previous = full

        for stratum in strata:
            stratum.evaluate(full)
        if self.static is None:
            self.static = {head: full[head] for it in self.program.static for head in it.heads}
        return full

    def remember(self, full: Database) -> Facts:
        """The memory of the next step."""
        memory: Facts = {}
        no_delta = database()
        for plan in self.program.inductive:
            if rows := plan.run(full, no_delta):
                if Bug.NEXT_OVERWRITTEN.on:
                    memory.pop(plan.head, None)
                memory.setdefault(plan.head, {}).update(dict.fromkeys(rows))
        if Bug.MEMORY_64_ROWS.on:
            return {name: dict.fromkeys(list(rows)[:64]) for name, rows in memory.items()}
        return memory


def is_same(one: Facts, other: Facts) -> bool:
    if Bug.IDLE_BY_SIZE.on:
        return one.keys() == other.keys() and all(len(one[it]) == len(other[it]) for it in one)
    return one == other
