"""The exceptions. A verdict of no or unknown is a result, and never one of these."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Problem:
    """One thing that is wrong with a text. It has no place if it lies in no file."""

    code: str
    """Its kind, such as "arity", by which the manual lists it."""
    cause: str
    remedy: str
    file: str | None
    line: int | None
    """From 1."""
    column: int | None
    """From 1, in characters."""


class Error(Exception):
    """Why there is no result. `file`, `line` and `column` are those of the first of `problems`."""

    def __init__(self, message: str, problems: Iterable[Problem] = ()) -> None:
        super().__init__(message)
        self.problems = tuple(problems)
        first = self.problems[0] if self.problems else None
        self.file = first.file if first else None
        self.line = first.line if first else None
        self.column = first.column if first else None


class InputError(Error):
    """A program, a table, a fact or a log is malformed, or does not fit the question."""


class EvaluationError(Error):
    """Arithmetic fails in some run of the program, as by an overflow or a division by zero."""


class UsageError(Error, ValueError):
    """An argument is out of range or does not fit the program, or a move is not allowed."""


class LimitError(Error):
    """The time or the memory ran out before there was any result to give."""


class InternalError(Error):
    """A fault of dedalus-sm. Please report it, with the program and the call."""
