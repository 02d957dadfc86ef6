"""Programs with one seeded slip. The slips are made on the text, with no help from dedalus-sm."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

# Each slip within a rule's body, as a pattern and what takes its place.
BODY_SLIPS = [
    (r", not \w+\([^()]*\)", ""),
    (r", \w+\([^()]*\)", ""),
    (r", [\w$ *+]+ (?:[<>]=?|[!=]=) [\w$ *+-]+(?=[,.])", ""),
    (r" >= ", " > "),
    (r" > ", " >= "),
    (r" < ", " <= "),
    (r" <= ", " < "),
    (r" != ", " == "),
    (r" [+-] 1\b", ""),
    (r"(?:(?<=\()|(?<=, ))[a-z]\w*(?=[,)])", "_"),
    (r"\bnot ", ""),
]
HEAD_SLIPS = [(r"@next", ""), (r"\bmax<", "min<"), (r"\bmin<", "max<"), (r" \+ 1\b", "")]
DIRECTIVE = re.compile(r"#(?:persist|durable|fifo) ")
VARIABLE = re.compile(r'"[^"]*"|(?<![$@\w])(?!not\b|in\b|mod\b)([a-z]\w*)\b(?![(<])')


@dataclass(frozen=True)
class Mutant:
    text: str
    # The number of the faulty line, from 1.
    line: int


def mutants(text: str) -> list[Mutant]:
    lines = text.splitlines(keepends=True)
    return [
        Mutant("".join([*lines[:at], new, *lines[at + 1 :]]), at + 1)
        for at, line in enumerate(lines)
        for new in dict.fromkeys(slips(line))
    ]


def slips(line: str) -> Iterator[str]:
    if DIRECTIVE.match(line):
        yield from each(r", \w+(?=[,.])|(?<= )\w+, (?![^(]*\))", "", line)
    head, arrow, body = line.partition("<-")
    if arrow and body.rstrip().endswith(".") and not line.startswith(("#", "//")):
        for pattern, new in HEAD_SLIPS:
            yield from (slip + arrow + body for slip in each(pattern, new, head))
        for pattern, new in BODY_SLIPS:
            yield from (head + arrow + tidy(head, slip) for slip in each(pattern, new, body))


def each(pattern: str, new: str, text: str) -> Iterator[str]:
    return (text[: it.start()] + new + text[it.end() :] for it in re.finditer(pattern, text))


def tidy(head: str, body: str) -> str:
    """A variable that is left alone would be refused, so it becomes `_`."""
    names = VARIABLE.findall(head + body)
    return VARIABLE.sub(lambda it: "_" if it[1] and names.count(it[1]) == 1 else it[0], body)
