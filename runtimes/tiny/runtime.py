#!/usr/bin/env python3
"""A small semi-naive Dedalus runtime with one bug, which docs/fuzzing-a-runtime.md finds and fixes.

It has recursion, negation, memory and messages. It declines all other programs.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from itertools import groupby
from typing import Any

Json = Any
Fact = tuple[Any, ...]
Valuation = dict[str, Any]


def matches(atom: Json, facts: set[Fact], valuation: Valuation) -> Iterator[Valuation]:
    for fact in facts:
        if fact[0] == atom["relation"]:
            found = dict(valuation)
            wanted = (
                found.setdefault(term["var"], value) if isinstance(term, dict) else term
                for term, value in zip(atom["args"], fact[1:])
            )
            if all(term in (None, value) for term, value in zip(wanted, fact[1:])):
                yield found


def value(term: Json, valuation: Valuation) -> Any:
    return valuation[term["var"]] if isinstance(term, dict) else term


def fire(rule: Json, facts: set[Fact], delta: dict[int, set[Fact]]) -> Iterator[tuple[Fact, Any]]:
    """Each head with its addressee. An atom whose position is in `delta` reads only those facts."""
    valuations: list[Valuation] = [{}]
    for at, atom in enumerate(rule["positive"]):
        valuations = [new for old in valuations for new in matches(atom, delta.get(at, facts), old)]
    for found in valuations:
        if not any(True for atom in rule["negative"] for _ in matches(atom, facts, found)):
            args = (value(term, found) for term in rule["head"]["args"])
            yield (rule["head"]["relation"], *args), value(rule.get("to"), found)


def fixpoint(rules: list[Json], facts: set[Fact]) -> None:
    """After the first round, a rule is joined only with the facts that the last round added."""
    heads = {rule["head"]["relation"] for rule in rules}
    new = {fact for rule in rules for fact, _ in fire(rule, facts, {})} - facts
    while new:
        facts |= new
        derived = set()
        for rule in rules:
            recursive = [at for at, it in enumerate(rule["positive"]) if it["relation"] in heads]
            for at in recursive[:1]:
                derived |= {fact for fact, _ in fire(rule, facts, {at: new})}
        new = derived - facts


def step(program: Json, memories: dict[str, set[Fact]], request: Json) -> Json:
    node, time = request["node"], request["step"]
    timed = [it["fact"] for it in program["timed"][node] if it["step"] == time]
    facts = memories[node] | set(map(tuple, program["nodes"][node] + timed + request["received"]))
    deductive, inductive, asynchronous = (
        [rule for rule in program["rules"] if rule["kind"] == kind]
        for kind in ("deductive", "inductive", "asynchronous")
    )
    deductive.sort(key=lambda rule: rule["stratum"])
    for _, stratum in groupby(deductive, key=lambda rule: rule["stratum"]):
        fixpoint(list(stratum), facts)
    memories[node] = {fact for rule in inductive for fact, _ in fire(rule, facts, {})}
    sent = {message for rule in asynchronous for message in fire(rule, facts, {})}
    heads = {rule["head"]["relation"] for rule in program["rules"]}
    return {
        "facts": [fact for fact in facts if fact[0] in heads],
        "sent": [{"to": to, "fact": fact} for fact, to in sent if to in memories],
    }


def computes(rule: Json) -> bool:
    aggregates = (isinstance(it, dict) and "aggregate" in it for it in rule["head"]["args"])
    return bool(rule["bindings"] or rule["comparisons"] or any(aggregates))


def main() -> None:
    for request in map(json.loads, sys.stdin.buffer):
        reply: Json
        if request["op"] == "init":
            program = request
            memories: dict[str, set[Fact]] = {node: set() for node in program["nodes"]}
            declines = program.get("features") or any(map(computes, program["rules"]))
            reply = {"unsupported": "computation"} if declines else {"ok": True}
        elif request["op"] == "step":
            reply = step(program, memories, request)
        else:
            break
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
