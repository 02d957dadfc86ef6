"""Turns a rule into a plan: a join order, with each test as early as its variables allow."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container

from aggregates import aggregate
from bugs import Bug
from joins import Antijoin, Bind, Filter, Join, Operator, Source, evaluator
from relations import Database
from rules import Atom, Expression, Rule, Term, Var, variables
from values import Row


class Plan:
    """With `delta_at`, that positive atom reads the delta, and later `recursive` ones the old rows.

    So each match with a new row is found once, by the plan for the last atom that has a new row.
    """

    def __init__(
        self, rule: Rule, delta_at: int | None = None, recursive: Container[str] = ()
    ) -> None:
        builder = Builder(rule)
        waiting = dict(enumerate(rule.positive))
        builder.place_tests()
        while waiting:
            if delta_at is not None and delta_at in waiting:
                at = delta_at
            else:
                at = max(waiting, key=lambda at: builder.selectivity(waiting[at]))
            builder.join(waiting.pop(at), source_of(rule, at, delta_at, recursive))
            builder.place_tests()

        self.rule, self.head = rule, rule.head.relation
        self.start, self.operators, self.slots = builder.start, builder.operators, builder.slots
        self.trigger = None if delta_at is None else rule.positive[delta_at].relation
        self.required = [atom.relation for atom in rule.positive]
        if Bug.NEGATION_OF_EMPTY.on:
            self.required += [atom.relation for atom in rule.negative]
        self.projection = None if rule.aggregates else [self.slots[term] for term in rule.outputs]

    def run(self, full: Database, delta: Database) -> list[Row]:
        """The rows that the rule derives, perhaps with duplicates."""
        frames = self.matches(full, delta)
        if self.projection is None:
            return aggregate(self.rule, self.slots, frames)
        return [tuple([frame[slot] for slot in self.projection]) for frame in frames]

    def matches(self, full: Database, delta: Database) -> list[Row]:
        if self.trigger is not None and not delta[self.trigger].rows:
            return []
        for relation in self.required:
            if not full[relation].rows:
                return []
        frames = [self.start]
        for operator in self.operators:
            frames = operator.run(frames, full, delta)
            if not frames:
                break
        return frames


def source_of(rule: Rule, at: int, delta_at: int | None, recursive: Container[str]) -> Source:
    relation = rule.positive[at].relation
    if delta_at is None or relation not in recursive:
        return Source.FULL
    if at == delta_at or (Bug.DELTA_BY_NAME.on and relation == rule.positive[delta_at].relation):
        return Source.DELTA
    if Bug.DELTA_FIRST_ATOM.on:
        # The only plan must see all rows of the other atoms.
        return Source.FULL
    return Source.OLD if at > delta_at or Bug.DELTA_JOINS_OLD.on else Source.FULL


class Builder:
    """The operators so far, the layout of their frames, and the tests that are not placed yet."""

    def __init__(self, rule: Rule) -> None:
        positive = [term for atom in rule.positive for term in atom.args]
        negative = [term for atom in rule.negative for term in atom.args]
        terms = [*rule.outputs, *positive, *negative]
        self.start: Row = tuple({term: None for term in terms if isinstance(term, (int, str))})
        self.slots: dict[Term, int] = {value: at for at, value in enumerate(self.start)}
        self.width = len(self.start)
        self.operators: list[Operator] = []
        self.joined: list[tuple[str, slice]] = []
        self.bindings = list(rule.bindings)
        self.comparisons = list(rule.comparisons)
        self.negative = list(rule.negative)
        self.computed = {var for var, _ in rule.bindings}

        self.uses = Counter(variables([*rule.outputs, *positive, *rule.comparisons]))
        self.uses.update(variables(value for _, value in rule.bindings))
        if not Bug.SEMIJOIN_HIDES_NEGATION.on:
            self.uses.update(variables(negative))
        # The plan of an aggregate has no semijoin, and leaves duplicates to the grouping.
        self.keeps_all = bool(rule.aggregates)

    def selectivity(self, atom: Atom) -> tuple[bool, int]:
        """Atoms that only test come first, then those with the most bound columns."""
        return self.is_bound(*atom.args), sum(term in self.slots for term in atom.args)

    def is_bound(self, *terms: Term | Expression) -> bool:
        return all(var in self.slots for var in variables(terms))

    def join(self, atom: Atom, source: Source) -> None:
        key: dict[int, int] = {}
        new: dict[Term, int] = {}
        equal: list[tuple[int, int]] = []
        for column, term in enumerate(atom.args):
            if term is None and not Bug.WILDCARDS_EQUAL.on:
                continue
            if term in self.slots:
                if not skips_column(atom, column):
                    key[column] = self.slots[term]
            elif term not in new:
                new[term] = column
            elif not Bug.REPEAT_ADJACENT_ONLY.on or atom.args[column - 1] == term:
                equal.append((new[term], column))

        fresh = list(variables(new))
        unread = all(self.uses[var] == atom.args.count(var) for var in fresh)
        semijoin = unread and not self.keeps_all
        earlier = [part for relation, part in self.joined if relation == atom.relation]
        self.operators.append(
            Join(atom.relation, source, tuple(key), tuple(key.values()), equal, semijoin, earlier)
        )
        self.slots.update((var, self.width + new[var]) for var in fresh)
        self.joined.append((atom.relation, slice(self.width, self.width + len(atom.args))))
        self.width += len(atom.args)

    def place_tests(self) -> None:
        """Places every binding, comparison and negated atom whose variables are bound."""
        for var, value in list(self.bindings):
            if self.is_bound(value):
                self.bindings.remove((var, value))
                self.operators.append(Bind(evaluator(value, self.slots)))
                self.slots[var] = self.width
                self.width += 1

        ready = [test for test in self.comparisons if self.is_bound(test)]
        self.comparisons = [test for test in self.comparisons if test not in ready]
        for test in ready[:2] if Bug.THIRD_COMPARISON.on else ready:
            left, right = evaluator(test.left, self.slots), evaluator(test.right, self.slots)
            self.operators.append(Filter(test.op, left, right))

        for atom in list(self.negative):
            if self.is_bound(*atom.args):
                self.negative.remove(atom)
                self.antijoin(atom)

    def antijoin(self, atom: Atom) -> None:
        if Bug.NEGATION_NULLARY.on and not atom.args:
            return
        key = {
            column: self.slots[term]
            for column, term in enumerate(atom.args)
            if term is not None and not (Bug.NEGATION_OF_COMPUTED.on and term in self.computed)
        }
        columns = range(len(key)) if Bug.NEGATION_AS_PREFIX.on else key
        self.operators.append(Antijoin(atom.relation, tuple(columns), tuple(key.values())))


def skips_column(atom: Atom, column: int) -> bool:
    """Whether a bug leaves this bound column out of the key of a join."""
    term, before = atom.args[column], atom.args[:column]
    if isinstance(term, Var):
        return Bug.REPEAT_BOUND_ONCE.on and term in before
    if Bug.SECOND_CONSTANT.on:
        return any(isinstance(other, (int, str)) for other in before)
    return Bug.FALSY_CONSTANT.on and not term
