"""All nodes of one run, and the messages that go in and out of them."""

from __future__ import annotations

from bugs import Bug
from compiler import Program
from node import Message, Node, read_facts
from rules import Json
from values import Row, Value


class Network:
    def __init__(self, init: Json, previous: Network | None) -> None:
        """The compiled program of the `previous` run is reused if the request is the same."""
        if previous is not None and previous.init != init:
            previous = None
        self.init: Json = init
        self.program: Program = previous.program if previous else Program(init)
        self.nodes: dict[str, Node] = {
            name: Node(self.program, given, init["timed"].get(name, []))
            for name, given in init["nodes"].items()
        }
        if Bug.MEMORY_SURVIVES_INIT.on and previous:
            for name, node in self.nodes.items():
                node.memory = previous.nodes[name].memory
        self.seen: dict[str, set[Row]] = {name: set() for name in self.nodes}
        self.last_sent: dict[str, set[Message]] = {name: set() for name in self.nodes}

    def step(self, request: Json) -> Json:
        name = request["node"]
        node = self.nodes[name]
        received = read_facts(self.inbox(name, request["received"]))
        if notices := received.keys() - self.program.receives:
            # The program was compiled as if these relations never changed.
            self.program = Program(self.init, self.program.notices | notices)
            for other in self.nodes.values():
                other.load(self.program)

        result = node.step(request["step"], received)
        if Bug.STATIC_SHARED.on:
            for other in self.nodes.values():
                other.static = node.static
        if Bug.MEMORY_SHARED.on:
            for other in self.nodes.values():
                if other.memory != node.memory:
                    other.memory, other.idle_result = node.memory, None
        return {"facts": result.facts, "sent": self.outbox(name, result.messages)}

    def inbox(self, name: str, received: list[Json]) -> list[Json]:
        if Bug.RECEIVE_ONCE.on:
            received = [fact for fact in received if tuple(fact) not in self.seen[name]]
            self.seen[name].update(map(tuple, received))
        return received[:4] if Bug.RECEIVE_4.on else received

    def outbox(self, name: str, messages: list[Message]) -> list[Json]:
        if Bug.SEND_ONCE.on:
            before, self.last_sent[name] = self.last_sent[name], set(messages)
            messages = [message for message in messages if message not in before]
        routed = [
            (to, (relation, *row[:-1]))
            for relation, row in messages
            if (to := self.route(row[-1])) is not None
        ]
        if Bug.ONE_ADDRESSEE.on:
            routed = list({fact: (to, fact) for to, fact in routed}.values())
        if Bug.SEND_32.on:
            routed = routed[:32]
        return [{"to": to, "fact": fact} for to, fact in routed]

    def route(self, addressee: Value) -> Value | None:
        """The node that a value names, or None if it names none."""
        if Bug.ADDRESSEE_BY_POSITION.on and isinstance(addressee, int):
            return dict(enumerate(self.nodes)).get(addressee)
        if Bug.ADDRESSEE_IGNORES_CASE.on and isinstance(addressee, str):
            return {name.lower(): name for name in self.nodes}.get(addressee.lower())
        return addressee if addressee in self.nodes else None
