"""Compiles the rules of an `init`: strata in order, and which of them never change."""

from __future__ import annotations

from bugs import Bug
from fixpoint import Stratum
from optimizer import optimize
from planner import Plan
from rules import Json, Rule, read_rule


class Program:
    """`notices` names relations that arrive though no rule sends them, as a detector's do."""

    def __init__(self, init: Json, notices: frozenset[str] = frozenset()) -> None:
        written = [read_rule(tree) for tree in init["rules"]]
        heads = {rule.head.relation for rule in written}
        # An auxiliary relation, such as `new:log`, is never compared.
        self.observe = sorted(name for name in heads if ":" not in name)
        self.notices = notices
        self.receives = notices | {rule.head.relation for rule in written if rule.to is not None}

        nodes = list(init["nodes"])
        if Bug.DEAD_RULE_FIRST_NODE.on:
            nodes = nodes[:1]
        given = {fact[0] for node in nodes for fact in init["nodes"][node]}
        timed = {entry["fact"][0] for entries in init["timed"].values() for entry in entries}
        rules = optimize(written, given | timed | notices)

        self.strata = stratify([rule for rule in rules if rule.kind == "deductive"])
        self.inductive = [Plan(rule) for rule in rules if rule.kind == "inductive"]
        self.asynchronous = [Plan(rule) for rule in rules if rule.kind == "asynchronous"]

        varying = {plan.head for plan in self.inductive} | self.receives
        if not Bug.STATIC_IGNORES_TIMED.on:
            varying |= timed
        # A static stratum gives the same facts at every step of a node.
        self.static: list[Stratum] = []
        self.dynamic: list[Stratum] = []
        for stratum in self.strata:
            if varying.isdisjoint(dependencies(stratum)):
                self.static.append(stratum)
            else:
                self.dynamic.append(stratum)
                varying.update(stratum.heads)


def stratify(rules: list[Rule]) -> list[Stratum]:
    groups: dict[int, list[Rule]] = {}
    for rule in rules:
        number = min(rule.stratum, 3) if Bug.STRATA_MERGED.on else rule.stratum
        groups.setdefault(number, []).append(rule)
    ordered: list[list[Rule]] = []
    for number in sorted(groups, key=str) if Bug.STRATA_AS_TEXT.on else sorted(groups):
        group = groups[number]
        if Bug.AGGREGATE_SAME_STRATUM.on and ordered and any(rule.aggregates for rule in group):
            ordered[-1] += group
        else:
            ordered.append(group)
    return [Stratum(group) for group in ordered]


def dependencies(stratum: Stratum) -> set[str]:
    """The relations whose facts at the start of the stratum decide its result."""
    names = {atom.relation for rule in stratum.rules for atom in rule.positive}
    if not Bug.STATIC_IGNORES_NEGATION.on:
        names.update(atom.relation for rule in stratum.rules for atom in rule.negative)
    if not Bug.STATIC_IGNORES_HEAD.on:
        names.update(stratum.heads)
    return names
