"""Facts and their values, and the JSON that stands for them."""

from __future__ import annotations

import json
import operator
import re
from collections.abc import Iterable, Sequence
from typing import Any, Union

Value = Union[int, str, tuple["Value", ...], frozenset["Value"]]
"""A 32-bit integer, a string, a tuple of two or more values, or a set. A node is its name."""

FactLike = Sequence[object]
"""A `Fact`, or a tuple or list with the relation's name first, such as `("vote", "a", 1)`."""


class Fact(tuple[Value, ...]):
    """A relation's name and its arguments. It equals the plain tuple of those.

    >>> Fact("vote", "a", 1) == ("vote", "a", 1)
    True
    >>> print(Fact("vote", "a", 1))
    vote(a, 1)
    """

    __slots__ = ()

    def __new__(cls, relation: str, *arguments: Value) -> Fact:
        return super().__new__(cls, (relation, *arguments))

    def __getnewargs__(self) -> tuple[Value, ...]:
        return tuple(self)

    @property
    def relation(self) -> str:
        """The name of its relation."""
        return str(self[0])

    @property
    def arguments(self) -> tuple[Value, ...]:
        """Its values, in order."""
        return self[1:]

    def __repr__(self) -> str:
        return f"Fact({', '.join(map(repr, self))})"

    def __str__(self) -> str:
        return f"{self.relation}({', '.join(map(_written, self.arguments))})"


def _written(value: Value) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(_written, value))})"
    if isinstance(value, frozenset):
        return f"{{{', '.join(sorted(map(_written, value)))}}}"
    is_bare = re.fullmatch(r"(?!(not|ever|finally|recurring)$)[A-Za-z]\w*", str(value), re.ASCII)
    return str(value) if is_bare else json.dumps(value, ensure_ascii=not str(value).isprintable())


def encode(fact: FactLike) -> list[object]:
    """The fact as the JSON formats have it."""
    if not isinstance(fact, (tuple, list)) or not fact or not isinstance(fact[0], str):
        raise TypeError(f"a fact is a tuple with its relation first, as ('R', 1), not {fact!r}")
    return [fact[0], *map(encode_value, fact[1:])]


def encode_all(facts: Iterable[FactLike]) -> list[list[object]]:
    return [encode(fact) for fact in facts]


def encode_value(value: Any) -> object:
    # A dict is a tuple or a set that is in its JSON form already.
    if isinstance(value, (str, dict)):
        return value
    if isinstance(value, tuple):
        return {"tuple": [encode_value(item) for item in value]}
    if isinstance(value, (set, frozenset)):
        return {"set": [encode_value(item) for item in value]}
    if isinstance(value, bool) or not hasattr(value, "__index__"):
        raise TypeError(f"a value is an int, a str, a tuple or a set, not {value!r}")
    return operator.index(value)


def decode(fact: list[Any]) -> Fact:
    """The fact that this JSON stands for."""
    return Fact(fact[0], *map(_decode_value, fact[1:]))


def decode_all(facts: Iterable[list[Any]]) -> frozenset[Fact]:
    return frozenset(map(decode, facts))


def _decode_value(value: int | str | dict[str, list[Any]]) -> Value:
    if not isinstance(value, dict):
        return value
    if "tuple" in value:
        return tuple(map(_decode_value, value["tuple"]))
    return frozenset(map(_decode_value, value["set"]))
