"""Rules as typed trees, read from the JSON of the protocol."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Union

from values import Value

Json = Any


@dataclass(frozen=True)
class Var:
    name: str


@dataclass(frozen=True)
class Operation:
    """Arithmetic or a comparison."""

    op: str
    left: Expression
    right: Expression


@dataclass(frozen=True)
class Aggregate:
    function: str
    over: tuple[Var, ...]


Expression = Union[Value, Var, Operation]
# None is the wildcard. An aggregate stands only in a head.
Term = Union[Value, Var, Aggregate, None]


@dataclass(frozen=True)
class Atom:
    relation: str
    args: tuple[Term, ...]


@dataclass(frozen=True)
class Rule:
    kind: str
    stratum: int
    head: Atom
    to: Term
    positive: tuple[Atom, ...]
    bindings: tuple[tuple[Var, Expression], ...]
    comparisons: tuple[Operation, ...]
    negative: tuple[Atom, ...]

    @property
    def outputs(self) -> tuple[Term, ...]:
        """The terms of a derived row. A message has its addressee at the end."""
        return self.head.args if self.to is None else (*self.head.args, self.to)

    @property
    def aggregates(self) -> list[Aggregate]:
        return [term for term in self.head.args if isinstance(term, Aggregate)]


def is_constant(term: Term | Expression) -> bool:
    return isinstance(term, (int, str))


def variables(terms: Iterable[Term | Expression]) -> Iterator[Var]:
    """Every occurrence of a variable."""
    for term in terms:
        if isinstance(term, Var):
            yield term
        elif isinstance(term, Operation):
            yield from variables((term.left, term.right))
        elif isinstance(term, Aggregate):
            yield from term.over


def read_expression(tree: Json) -> Expression:
    if isinstance(tree, (int, str)):
        return tree
    return Var(tree["var"]) if "var" in tree else read_operation(tree)


def read_operation(tree: Json) -> Operation:
    return Operation(tree["op"], read_expression(tree["left"]), read_expression(tree["right"]))


def read_term(tree: Json) -> Term:
    if tree is None or isinstance(tree, (int, str)):
        return tree
    if "var" in tree:
        return Var(tree["var"])
    return Aggregate(tree["aggregate"], tuple(map(Var, tree["over"])))


def read_atom(tree: Json) -> Atom:
    return Atom(tree["relation"], tuple(map(read_term, tree["args"])))


def read_rule(tree: Json) -> Rule:
    return Rule(
        kind=tree["kind"],
        stratum=tree.get("stratum", 0),
        head=read_atom(tree["head"]),
        to=read_term(tree.get("to")),
        positive=tuple(map(read_atom, tree["positive"])),
        bindings=tuple((Var(it["var"]), read_expression(it["value"])) for it in tree["bindings"]),
        comparisons=tuple(map(read_operation, tree["comparisons"])),
        negative=tuple(map(read_atom, tree["negative"])),
    )
