"""The protocol of ../retry.ded as an ordinary Python program, on a simulated network.

A sender repeats each message until it is acknowledged. Nothing here knows of dedalus-sm: the
simulation only keeps a log of what each node receives, sends and has delivered.
"""

from __future__ import annotations

import random
from typing import Any

Fact = tuple[str, ...]


class Node:
    def __init__(self, name: str, outbox: dict[str, str]) -> None:
        """`outbox` has the addressee of each message that this node must get across."""
        self.name = name
        self.outbox = dict(outbox)
        self.delivered: set[str] = set()

    def step(self, inbox: list[Fact]) -> set[tuple[str, Fact]]:
        """Handles what has arrived, and returns what to send to whom."""
        sent: set[tuple[str, Fact]] = set()
        for kind, message, *sender in inbox:
            if kind == "data":
                self.delivered.add(message)
                sent.add((sender[0], ("ack", message)))
            else:
                self.outbox.pop(message, None)
        return sent | {(to, ("data", message, self.name)) for message, to in self.outbox.items()}


def simulate(nodes: list[Node], seed: int, turns: int = 30) -> list[dict[str, Any]]:
    """Runs the nodes in a random order, with random delays, and returns the log."""
    chance = random.Random(seed)
    in_flight: dict[str, list[Fact]] = {node.name: [] for node in nodes}
    clocks = dict.fromkeys(in_flight, 0)
    log = []
    for node in nodes + chance.choices(nodes, k=turns):
        waiting = in_flight[node.name]
        chance.shuffle(waiting)
        inbox = [waiting.pop() for _ in range(chance.randint(0, len(waiting)))]
        sent = sorted(node.step(inbox))
        for to, fact in sent:
            in_flight[to].append(fact)
        log.append(
            {
                "node": node.name,
                "step": clocks[node.name],
                "received": inbox,
                "sent": [{"to": to, "fact": fact} for to, fact in sent],
                "facts": [("delivered", message) for message in node.delivered],
            }
        )
        clocks[node.name] += 1
    return log
