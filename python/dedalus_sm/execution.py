"""Stepping a program by hand."""

from __future__ import annotations

import json
from collections.abc import Iterable

from . import _native
from ._options import options
from .errors import UsageError
from .facts import Fact, FactLike, decode, decode_all, encode, encode_all
from .program import Program, native
from .traces import Message, Trace


class Execution:
    """A causal run in which you play the network and the scheduler.

    A move that the program or the budget of faults does not allow raises `UsageError`, and changes
    nothing. `lose`, `crash` and `restart` are that budget, as for `check`. A rule that
    feeds its own results may make integers up to `max_int`, by default 10,000 for each node.

    >>> from dedalus_sm import parse
    >>> run = Execution(parse("ping(x) | y <- Start(), Id(x), Node(y), x != y. #node a, b."))
    >>> run.step("a")
    frozenset()
    >>> [ping] = run.in_flight("b")
    >>> run.deliver(ping)
    >>> run.step("b")
    frozenset({Fact('ping', 'a')})
    """

    def __init__(
        self,
        program: Program,
        *,
        lose: int = 0,
        crash: int = 0,
        restart: int = 0,
        max_int: int | None = None,
    ) -> None:
        chosen = options(lose=lose, crash=crash, restart=restart, max_int=max_int)
        self._native = _native.Execution(native(program), chosen)
        self._nodes = program.nodes

    @property
    def trace(self) -> Trace:
        """The run so far."""
        return Trace(self._native.trace())

    def in_flight(self, to: str | None = None) -> list[Message]:
        """The messages that may arrive: at the node `to`, or else at any."""
        if to is not None and to not in self._nodes:
            raise UsageError(f"there is no node {to!r}, only {self._nodes}")
        return [
            Message(node, decode(fact), *(source or (None, None)))
            for node, fact, source in json.loads(self._native.in_flight())
            if to in (None, node)
        ]

    def deliver(self, message: Message) -> None:
        """Has one of the messages `in_flight` arrive at the next step of its addressee."""
        self._native.deliver(_wire(message))

    def lose(self, message: Message) -> None:
        """Loses one of the messages `in_flight`."""
        self._native.lose(_wire(message))

    def crash(self, node: str) -> None:
        """Stops a node for good. In the trace it just takes no more steps."""
        self._native.crash(node)

    def restart(self, node: str) -> None:
        """Restarts a node before its next step, with only its `#durable` memory."""
        self._native.restart(node)

    def offers(self, node: str, choose: Iterable[FactLike] = ()) -> list[Fact]:
        """The facts that the node's next step may choose among, if it chooses those in `choose`.

        They come from optional rules, such as `{ timeout() } <- ...`, and from `choose<x>`.
        """
        offers = self._native.offers(node, json.dumps(encode_all(choose)))
        return [decode(fact) for fact in json.loads(offers)]

    def step(self, node: str, choose: Iterable[FactLike] = ()) -> frozenset[Fact]:
        """Takes the node's next step, with all that was delivered to it, and returns what holds.

        Of its `offers`, those in `choose` hold. Where a `choose<x>` must take one and none is
        given, it takes the least.
        """
        return decode_all(json.loads(self._native.step(node, json.dumps(encode_all(choose)))))

    def __repr__(self) -> str:
        return repr(self.trace)

    def _repr_html_(self) -> str:
        return self.trace._repr_html_()


def _wire(message: Message) -> str:
    source = None if message.sender is None else [message.sender, message.step]
    return json.dumps([message.to, encode(message.fact), source])
