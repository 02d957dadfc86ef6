"""Reading a program."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from typing import Literal, Union

from . import _native
from .facts import FactLike, encode_all, encode_value

Path = Union[str, os.PathLike[str]]
Dialect = Literal["native", "molly", "transducer"]
Facts = Union[Iterable[FactLike], Mapping[str, Iterable[FactLike]]]


class Program:
    """A checked program, with its network and its input. It comes from `load` or `parse`."""

    def __init__(self, native: _native.Program) -> None:
        self._native = native

    @property
    def nodes(self) -> list[str]:
        """The names of its nodes."""
        return self._native.nodes()

    def __repr__(self) -> str:
        return f"<dedalus_sm.Program on the nodes {self.nodes}>"


@dataclass(frozen=True)
class Table:
    """A CSV, TSV or Soufflé file with a row for each fact of one relation."""

    relation: str
    path: Path
    by_node: bool = False
    """The first column names the node that has the fact. Otherwise every node has it."""
    header: bool | None = None
    """Whether the first row is a header. With None, a row that could be one is an error."""
    separator: str | None = None
    """With None, whichever of comma, semicolon and tab gives the relation's arity."""


def load(
    path: Path,
    *more: Path,
    constants: Mapping[str, int | str] | None = None,
    facts: Facts = (),
    tables: Iterable[Table] = (),
    dialect: Dialect = "native",
    nodes: Iterable[str] = (),
) -> Program:
    """Reads one or more files as one program, and checks it.

    Args:
        constants: New values for some of its `#const`.
        facts: More input: a list of facts for every node, such as `[("Edge", 1, 2)]`, or a dict
            with such a list for each of some nodes.
        tables: More input, from files.
        dialect: The language of the files.
        nodes: The nodes of a program in Molly's dialect.

    Raises:
        InputError: With the place of each error. A likely typing mistake, such as a misspelt
            relation, is an error too.
    """
    parts = [{"file": os.fspath(one)} for one in (path, *more)]
    return read(parts, constants, facts, tables, dialect, nodes)


def parse(
    text: str,
    *,
    constants: Mapping[str, int | str] | None = None,
    facts: Facts = (),
    tables: Iterable[Table] = (),
    dialect: Dialect = "native",
    nodes: Iterable[str] = (),
) -> Program:
    """As `load`, for the program in `text`. Its includes are relative to the working directory.

    >>> parse("T(x) <- R(x).", facts={"a": [("R", 1)], "b": [("R", 2)]}).nodes
    ['a', 'b']
    """
    return read([{"text": text}], constants, facts, tables, dialect, nodes)


def read(
    parts: list[dict[str, str]],
    constants: Mapping[str, int | str] | None = None,
    facts: Facts = (),
    tables: Iterable[Table] = (),
    dialect: Dialect = "native",
    nodes: Iterable[str] = (),
    scope: Mapping[str, object] | None = None,
) -> Program:
    lists: list[tuple[str | None, Iterable[FactLike]]] = (
        [*facts.items()] if isinstance(facts, Mapping) else [(None, facts)]
    )
    reading = {
        "parts": parts,
        "constants": {name: _constant(it) for name, it in (constants or {}).items()},
        "facts": [(node, encode_all(own)) for node, own in lists],
        "tables": [{**asdict(table), "path": os.fspath(table.path)} for table in tables],
        "dialect": dialect,
        "nodes": names(nodes),
        "scope": scope,
    }
    return Program(_native.load(json.dumps(reading)))


def _constant(value: object) -> str:
    encoded = encode_value(value)
    if not isinstance(encoded, (int, str)):
        raise TypeError(f"a constant is an int or a str, not {value!r}")
    return json.dumps(encoded)


def names(given: str | Iterable[str]) -> list[str]:
    """One name alone is not taken for a list of its letters."""
    return [given] if isinstance(given, str) else list(given)


def native(program: Program) -> _native.Program:
    if not isinstance(program, Program):
        raise TypeError(f"expected a Program, from `load` or `parse`, and not {program!r}")
    return program._native
