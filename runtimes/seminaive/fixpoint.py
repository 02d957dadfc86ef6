"""Takes one stratum to its fixpoint, by semi-naive evaluation."""

from __future__ import annotations

from bugs import Bug
from planner import Plan
from relations import Database, Relation, database
from rules import Rule
from values import Row

# A bug can make a fixpoint endless. Stopping it turns a hang into a wrong answer, at the price of
# a second fault in programs that need more rounds than this. With no bug there is no limit.
ROUNDS_WITH_A_BUG = 5000


class Stratum:
    def __init__(self, rules: list[Rule]) -> None:
        self.rules = rules
        self.heads = list(dict.fromkeys(rule.head.relation for rule in rules))
        recursive = set(self.heads)
        if Bug.MUTUAL_RECURSION_UNSEEN.on and not any(map(reads_own_head, rules)):
            recursive = set()

        # The base plans run once, and the delta plans in every round.
        self.base_plans: list[Plan] = []
        self.delta_plans: list[Plan] = []
        for rule in rules:
            places = [at for at, atom in enumerate(rule.positive) if atom.relation in recursive]
            if not places:
                self.base_plans.append(Plan(rule))
            if Bug.DELTA_FIRST_ATOM.on:
                places = places[:1]
            if Bug.DELTA_LAST_ATOM.on:
                places = places[-1:]
            self.delta_plans += [Plan(rule, at, recursive) for at in places]
        self.limit = round_limit()

    def evaluate(self, full: Database) -> None:
        delta = self.round(self.base_plans, full, database())
        if not self.delta_plans:
            return
        if not Bug.DELTA_OMITS_INPUT.on:
            for head in self.heads:
                delta[head] = Relation(full[head].rows)
        rounds, size = 0, self.size(delta)
        while size and rounds != self.limit:
            delta = self.round(self.delta_plans, full, delta)
            rounds, before, size = rounds + 1, size, self.size(delta)
            if Bug.STOP_ON_SAME_SIZE.on and size == before:
                break
            if Bug.STOP_ON_ONE_RELATION.on and not delta[self.heads[0]].rows:
                break

    def round(self, plans: list[Plan], full: Database, delta: Database) -> Database:
        """Runs all plans on the same facts, adds what they derive, and returns what is new."""
        derived: list[tuple[str, list[Row]]] = []
        for plan in plans:
            rows = plan.run(full, delta)
            if rows:
                derived.append((plan.head, rows))
            if Bug.DELTA_SWAPPED_EARLY.on:
                known = full[plan.head].rows
                delta[plan.head] = Relation(row for row in rows if row not in known)
        following = database()
        for head, rows in derived:
            new = full[head].insert(rows)
            if Bug.DELTA_OVERWRITTEN.on and new:
                following[head] = Relation()
            following[head].rows.update(new)
        return following

    def size(self, delta: Database) -> int:
        if Bug.NULLARY_DELTA.on:
            return sum(1 for head in self.heads for row in delta[head].rows if row)
        return sum(len(delta[head].rows) for head in self.heads)


def reads_own_head(rule: Rule) -> bool:
    return any(atom.relation == rule.head.relation for atom in rule.positive)


def round_limit() -> int | None:
    if Bug.ROUNDS_5.on:
        return 5
    if Bug.ROUNDS_64.on:
        return 64
    return ROUNDS_WITH_A_BUG if any(bug.on for bug in Bug) else None
