"""Rewrites that make a program smaller and keep its meaning."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import replace

from bugs import Bug
from rules import Atom, Expression, Operation, Rule, is_constant
from values import calculate

FLIPPED = {"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
RIGHT_IDENTITY = {"+": 0, "-": 0, "*": 1, "/": 1}


def optimize(rules: Iterable[Rule], inputs: set[str]) -> list[Rule]:
    """`inputs` names the relations that can have facts which no rule derives."""
    distinct: dict[Hashable, Rule] = {}
    for rule in map(simplify, rules):
        if not is_tautology(rule) and not is_contradiction(rule):
            distinct.setdefault(signature(rule), rule)
    return live_rules(list(distinct.values()), inputs)


def simplify(rule: Rule) -> Rule:
    negative = rule.negative
    if Bug.NEGATION_PER_RELATION.on:
        negative = tuple({atom.relation: atom for atom in negative}.values())
    return replace(
        rule,
        positive=distinct_atoms(rule.positive),
        bindings=tuple((var, fold(value)) for var, value in rule.bindings),
        comparisons=tuple(map(normalize, rule.comparisons)),
        negative=distinct_atoms(negative),
    )


def is_permutation(one: Atom, other: Atom) -> bool:
    return one.relation == other.relation and Counter(one.args) == Counter(other.args)


def distinct_atoms(atoms: Iterable[Atom]) -> tuple[Atom, ...]:
    kept: list[Atom] = []
    for atom in atoms:
        if Bug.SAME_ATOM_PERMUTED.on and any(is_permutation(atom, other) for other in kept):
            continue
        if atom not in kept:
            kept.append(atom)
    return tuple(kept)


def fold(expression: Expression) -> Expression:
    """Computes the constant parts.

    It may remove an operation that would fail, as in `x + 0` for a string. That is safe, since
    the runtime is asked for such a step only if another literal rules the match out.
    """
    if not isinstance(expression, Operation):
        return expression
    op, left, right = expression.op, fold(expression.left), fold(expression.right)
    if isinstance(left, int) and isinstance(right, int):
        if Bug.FOLD_FLOOR_DIVISION.on and op == "/" and right != 0:
            return left // right
        if (value := calculate(op, left, right)) is not None:
            return value
    if right == RIGHT_IDENTITY.get(op):
        return left
    if left == RIGHT_IDENTITY.get(op) and (op in ("+", "*") or Bug.FOLD_LEFT_IDENTITY.on):
        return right
    if op in ("+", "-") and isinstance(left, Operation) and left.op == op:
        # Both x + a + b and x - a - b apply their operator to a + b.
        inner = op if Bug.FOLD_SUBTRACTIONS.on else "+"
        if isinstance(left.right, int) and isinstance(right, int):
            total = calculate(inner, left.right, right)
            if total is not None:
                return Operation(op, left.left, total)
    return Operation(op, left, right)


def normalize(comparison: Operation) -> Operation:
    """Moves a constant to the right, so that more duplicate rules look alike."""
    op, left, right = comparison.op, fold(comparison.left), fold(comparison.right)
    if not is_constant(left) or is_constant(right):
        return Operation(op, left, right)
    if Bug.FLIP_LOSES_EQUALITY.on and op in ("<=", ">="):
        op = op[0]
    return Operation(FLIPPED[op], right, left)


def is_tautology(rule: Rule) -> bool:
    """Whether the rule can derive only facts that hold already."""
    if rule.kind != "deductive":
        return False
    if Bug.TAUTOLOGY_PERMUTED.on:
        return any(is_permutation(rule.head, atom) for atom in rule.positive)
    return rule.head in rule.positive


def is_contradiction(rule: Rule) -> bool:
    if Bug.CONTRADICTION_BY_NAME.on:
        return any(a.relation == b.relation for a in rule.positive for b in rule.negative)
    return any(atom in rule.positive for atom in rule.negative)


def signature(rule: Rule) -> Hashable:
    """Rules with the same signature derive the same facts."""

    def atom_key(atom: Atom) -> Hashable:
        if Bug.SAME_RULE_CONSTANTS.on:
            return atom.relation, tuple(0 if is_constant(term) else term for term in atom.args)
        return atom

    def comparison_key(comparison: Operation) -> Hashable:
        return (comparison.left, comparison.right) if Bug.SAME_RULE_OPERATOR.on else comparison

    return (
        None if Bug.SAME_RULE_KIND.on else rule.kind,
        rule.head,
        rule.to is None if Bug.SAME_RULE_ADDRESSEE.on else rule.to,
        frozenset(map(atom_key, rule.positive)),
        rule.bindings,
        frozenset(map(comparison_key, rule.comparisons)),
        None if Bug.SAME_RULE_NEGATION.on else frozenset(map(atom_key, rule.negative)),
    )


def live_rules(rules: list[Rule], inputs: set[str]) -> list[Rule]:
    """Drops the rules that read a relation which can never have a fact."""
    filled = set(inputs)

    def can_fire(rule: Rule) -> bool:
        return all(atom.relation in filled for atom in rule.positive)

    while True:
        before = len(filled)
        for rule in rules:
            if can_fire(rule):
                filled.add(rule.head.relation)
        if len(filled) == before or Bug.DEAD_RULE_ONE_PASS.on:
            return list(filter(can_fire, rules))
