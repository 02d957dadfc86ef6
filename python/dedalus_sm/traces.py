"""Runs, step by step."""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from ._shown import Shown
from .facts import Fact, decode, decode_all


@dataclass(frozen=True)
class Message:
    """A fact on its way to a node."""

    to: str
    fact: Fact
    sender: str | None
    """None for what the network adds: a repeat, a replay, or a failure detector's notice."""
    step: int | None
    """The sender's step."""
    arrives: int | Literal["in-flight", "lost"] = "in-flight"
    """The addressee's step, or why there is none."""


@dataclass(frozen=True)
class Step:
    """One step of one node."""

    node: str
    step: int
    """The time on the node's own clock, from 0."""
    facts: frozenset[Fact]
    """All that holds, of the relations that head a rule."""
    received: frozenset[Fact]
    sent: tuple[Message, ...]
    restarted: bool
    """The node has restarted since its last step."""


class Trace(Shown):
    """What each node holds, receives and sends at each of its steps. It may end in a loop."""

    @cached_property
    def _wire(self) -> Any:
        return json.loads(self.to_json())

    @property
    def semantics(self) -> str:
        """Either "causal", or "sz" if a message may arrive in the past."""
        return str(self._wire["semantics"])

    @property
    def loop(self) -> dict[str, int | None] | None:
        """For each node, the step from which it repeats for ever, or None if it has crashed.

        It is None as a whole if the trace is only the start of a run.
        """
        loops = self._wire["loop"]
        return None if loops is None else dict(loops)

    @cached_property
    def steps(self) -> tuple[Step, ...]:
        """The steps of all nodes. Those of a causal trace are in an order in which they can run."""
        return tuple(map(_step, self._wire["steps"]))


def _step(wire: dict[str, Any]) -> Step:
    node, time = wire["node"], wire["step"]
    sent = (Message(it["to"], decode(it["fact"]), node, time, it["arrives"]) for it in wire["sent"])
    facts, received = decode_all(wire["facts"]), decode_all(wire["received"])
    return Step(node, time, facts, received, tuple(sent), wire.get("restarted", False))
