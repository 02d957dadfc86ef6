#!/usr/bin/env python3
"""A Dedalus runtime that speaks the conform protocol, with bugs that can be switched on.

dedalus-sm conform --suite -- python3 runtime.py
dedalus-sm conform --suite -- python3 runtime.py --bug next-at-once
"""

from __future__ import annotations

import argparse
import json
import operator
import sys
from collections.abc import Callable, Container, Iterable, Iterator
from typing import Any, Union

Json = Any
Value = Union[int, str, tuple["Value", ...], frozenset["Value"]]
Fact = tuple[Value, ...]
Valuation = dict[str, Value]

# The optional parts of the language that `conform --fuzz` may use.
FEATURES = ["choice", "compounds", "restarts"]

BUGS = {
    "persistent-messages": "a received message holds at every later step",
    "next-at-once": "what an @next rule derives holds in the same step",
    "early-negation": "negation is read before its stratum is complete",
    "drop-to-self": "a node's messages to itself are not sent",
    "one-message": "a step takes only one of the messages that arrive",
    "ignores-chosen": "no optional fact holds, and `choose` takes the least",
    "trusts-chosen": "a fact that is listed as chosen holds, though no rule offers it",
    "survives-restart": "a restart keeps all memory",
    "tuples-backwards": "tuples compare from their last column",
}


def divide(left: int, right: int) -> int:
    """Dedalus rounds towards zero, where Python's // rounds down."""
    return abs(left) // abs(right) * (1 if (left < 0) == (right < 0) else -1)


def order(value: Value, backwards: bool = False) -> tuple[int, Any]:
    """Integers sort before strings, then tuples, then sets, which compare as their sorted lists."""
    if isinstance(value, tuple):
        return 2, [order(item) for item in (value[::-1] if backwards else value)]
    if isinstance(value, frozenset):
        return 3, sorted(map(order, value))
    return int(isinstance(value, str)), value


def read_value(value: Json) -> Value:
    if isinstance(value, (int, str)):
        return value
    if "tuple" in value:
        return tuple(map(read_value, value["tuple"]))
    return frozenset(map(read_value, value["set"]))


def write_value(value: Value) -> Json:
    if isinstance(value, tuple):
        return {"tuple": [write_value(item) for item in value]}
    if isinstance(value, frozenset):
        return {"set": [write_value(member) for member in sorted(value, key=order)]}
    return value


def read_facts(facts: Iterable[Json]) -> set[Fact]:
    return {tuple(map(read_value, fact)) for fact in facts}


def write_fact(fact: Fact) -> Json:
    return [write_value(value) for value in fact]


def members(value: Value) -> frozenset[Value]:
    return value if isinstance(value, frozenset) else frozenset()


def item(value: Value, position: int) -> Value:
    return value[position] if isinstance(value, tuple) and position < len(value) else 0


ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": divide,
    "mod": lambda left, right: left - right * divide(left, right),
}
COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
FUNCTIONS: dict[str, Callable[..., Value]] = {
    "tuple": lambda *items: items,
    "set": lambda *items: frozenset(items),
    "item": item,
    "has": lambda member, value: int(member in members(value)),
}


def evaluate(expression: Json, valuation: Valuation) -> Value:
    if has(expression, "var"):
        return valuation[expression["var"]]
    if has(expression, "function"):
        args = [evaluate(arg, valuation) for arg in expression["args"]]
        return FUNCTIONS[expression["function"]](*args)
    if not has(expression, "op"):
        return read_value(expression)
    left, right = (evaluate(expression[side], valuation) for side in ("left", "right"))
    if not (isinstance(left, int) and isinstance(right, int)):
        raise ArithmeticError("arithmetic on what is no integer")
    return ARITHMETIC[expression["op"]](left, right)


def has(term: Json, key: str) -> bool:
    return isinstance(term, dict) and key in term


def matches(atom: Json, facts: set[Fact], valuation: Valuation) -> Iterator[Valuation]:
    """Each way to extend the valuation so that the atom is one of the facts."""
    for fact in facts:
        if fact[0] != atom["relation"]:
            continue
        extended = dict(valuation)
        for term, value in zip(atom["args"], fact[1:]):
            if has(term, "var"):
                extended.setdefault(term["var"], value)
            if term is not None and evaluate(term, extended) != value:
                break
        else:
            yield extended


def bind(binding: Json, valuation: Valuation) -> list[Valuation]:
    """`member` gives a valuation for each member of its set, and any other expression gives one."""
    expression = binding["value"]
    is_member = has(expression, "function") and expression["function"] == "member"
    try:
        value = evaluate(expression["args"][0] if is_member else expression, valuation)
    except ArithmeticError:
        return []  # Another literal rules this valuation out, or the step would not be asked.
    return [valuation | {binding["var"]: one} for one in (members(value) if is_member else [value])]


def pick(choice: Json, offers: Iterable[Fact], chosen: Container[Fact]) -> list[Fact]:
    """Those of a choice rule's offers that hold."""
    if choice == "optional":
        return [fact for fact in offers if fact in chosen]
    groups: dict[Fact, list[Fact]] = {}
    for fact in offers:
        key = tuple(value for at, value in enumerate(fact[1:]) if at not in choice["choose"])
        groups.setdefault(key, []).append(fact)
    return [min(group, key=lambda it: (it not in chosen, order(it))) for group in groups.values()]


class Runtime:
    """All nodes of one run. Each `init` makes a new one."""

    def __init__(self, init: Json, bug: str | None) -> None:
        self.bug = bug
        self.given = {node: read_facts(facts) for node, facts in init["nodes"].items()}
        self.timed, self.durable = init["timed"], init.get("durable", [])
        self.deductive, self.inductive, self.asynchronous = (
            [rule for rule in init["rules"] if rule["kind"] == kind]
            for kind in ("deductive", "inductive", "asynchronous")
        )
        numbers = sorted({rule["stratum"] for rule in self.deductive})
        self.strata = [[rule for rule in self.deductive if rule["stratum"] == n] for n in numbers]
        if bug == "early-negation":
            self.strata = [self.deductive]
        # An auxiliary relation, such as `new:log`, is never compared.
        heads = {rule["head"]["relation"] for rule in init["rules"]}
        self.observe = sorted(name for name in heads if ":" not in name)
        self.memory: dict[str, set[Fact]] = {node: set() for node in self.given}

    def step(self, request: Json, chosen: Container[Fact] | None = None) -> Json:
        """`chosen` takes the place of the request's list, for a caller that draws the choices."""
        node, step, received = request["node"], request["step"], request["received"]
        listed = read_facts(request.get("chosen", []))
        if chosen is None:
            chosen = set() if self.bug == "ignores-chosen" else listed
        if self.bug == "one-message":
            received = received[:1]
        timed = [entry["fact"] for entry in self.timed[node] if entry["step"] == step]
        if request.get("restarted"):
            timed.append(["Start"])
            if self.bug != "survives-restart":
                self.memory[node] = {fact for fact in self.memory[node] if fact[0] in self.durable}
        facts = self.memory[node] | self.given[node] | read_facts(timed + received)
        if self.bug == "trusts-chosen":
            facts |= listed
        for stratum in self.strata:
            while new := self.fire_all(stratum, facts, chosen) - facts:
                facts |= new

        self.memory[node], kept = self.fire_all(self.inductive, facts), self.memory[node]
        if self.bug == "next-at-once":
            facts |= self.memory[node]
        if self.bug == "persistent-messages":
            messages = {rule["head"]["relation"] for rule in self.asynchronous}
            self.memory[node] |= {f for f in kept if f[0] in messages} | read_facts(received)

        sent = [head for head in self.fire_all(self.asynchronous, facts) if head[-1] in self.given]
        if self.bug == "drop-to-self":
            sent = [head for head in sent if head[-1] != node]
        return {
            "facts": [write_fact(fact) for fact in facts if fact[0] in self.observe],
            "sent": [{"to": head[-1], "fact": write_fact(head[:-1])} for head in sent],
        }

    def fire_all(
        self, rules: Iterable[Json], facts: set[Fact], chosen: Container[Fact] = ()
    ) -> set[Fact]:
        heads: set[Fact] = set()
        for rule in rules:
            fired = self.fire(rule, facts)
            heads.update(pick(rule["choice"], fired, chosen) if "choice" in rule else fired)
        return heads

    def fire(self, rule: Json, facts: set[Fact]) -> Iterator[Fact]:
        """The heads that the rule derives or offers. A message has its addressee at its end."""
        terms = rule["head"]["args"] + ([rule["to"]] if "to" in rule else [])
        groups: dict[Fact, list[Valuation]] = {}
        for valuation in self.valuations(rule, facts):
            key = tuple(evaluate(term, valuation) for term in terms if not has(term, "aggregate"))
            groups.setdefault(key, []).append(valuation)
        for group in groups.values():
            yield (rule["head"]["relation"], *(self.head_value(term, group) for term in terms))

    def valuations(self, rule: Json, facts: set[Fact]) -> Iterator[Valuation]:
        found: list[Valuation] = [{}]
        for atom in rule["positive"]:
            found = [longer for shorter in found for longer in matches(atom, facts, shorter)]
        for binding in rule["bindings"]:
            found = [longer for shorter in found for longer in bind(binding, shorter)]
        for valuation in found:
            compared = all(self.holds(comparison, valuation) for comparison in rule["comparisons"])
            if compared and not any(
                True for a in rule["negative"] for _ in matches(a, facts, valuation)
            ):
                yield valuation

    def holds(self, comparison: Json, valuation: Valuation) -> bool:
        try:
            left, right = (evaluate(comparison[side], valuation) for side in ("left", "right"))
        except ArithmeticError:
            return False  # As in `bind`.
        return COMPARISONS[comparison["op"]](self.order(left), self.order(right))

    def head_value(self, term: Json, group: list[Valuation]) -> Value:
        if not has(term, "aggregate"):
            return evaluate(term, group[0])
        distinct = {tuple(valuation[name] for name in term["over"]) for valuation in group}
        if term["aggregate"] == "set":
            return frozenset(row if len(row) > 1 else row[0] for row in distinct)
        aggregates: dict[str, Callable[[list[Any]], Value]] = {
            "count": len,
            "sum": sum,
            "min": lambda values: min(values, key=self.order),
            "max": lambda values: max(values, key=self.order),
        }
        return aggregates[term["aggregate"]]([row[0] for row in distinct])

    def order(self, value: Value) -> tuple[int, Any]:
        return order(value, backwards=self.bug == "tuples-backwards")


def main() -> None:
    parser = argparse.ArgumentParser(description="A Dedalus runtime for `dedalus-sm conform`.")
    parser.add_argument("--bug", choices=BUGS, help="; ".join(map(": ".join, BUGS.items())))
    arguments = parser.parse_args()
    for line in sys.stdin.buffer:
        request = json.loads(line)
        if request["op"] == "init":
            runtime = Runtime(request, arguments.bug)
            reply = {"ok": True, "observe": runtime.observe, "features": FEATURES}
        elif request["op"] == "step":
            reply = runtime.step(request)
        else:
            break
        print(json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
