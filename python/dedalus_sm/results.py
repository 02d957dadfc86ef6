"""What the questions return."""

from __future__ import annotations

import enum
from dataclasses import dataclass
from typing import Literal, NoReturn

from . import _native
from ._shown import Result
from .errors import UsageError
from .facts import Fact, decode
from .program import Program
from .traces import Message, Trace

Stop = Literal["timeout", "memory", "interrupted"]


class Verdict(str, enum.Enum):
    """The answer to one question. It equals its word.

    A slip in a test must not read as a pass. So a verdict has no truth value, and it cannot be
    compared with a string that is no verdict:

    >>> Verdict.YES == "yes"
    True
    >>> Verdict.NO != "No"
    Traceback (most recent call last):
    ValueError: 'No' is not a valid Verdict
    """

    YES = "yes"
    NO = "no"
    UNKNOWN = "unknown"
    """A bound or a limit was reached first, or the question was not asked. It is never a pass."""
    NOT_APPLICABLE = "n/a"
    """A premise of the question fails, as for the tolerance of an inconsistent program."""

    def __bool__(self) -> NoReturn:
        raise TypeError('a verdict has no truth value; compare it with "yes"')

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, (str, bool)):
            return NotImplemented
        return self is Verdict(str(other))

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return str.__hash__(self)

    def __str__(self) -> str:
        return str.__str__(self)

    def __repr__(self) -> str:
        return str.__repr__(self)


@dataclass(frozen=True)
class Output:
    """The facts that some fair run ends up holding for good, and such a run."""

    facts: frozenset[Fact]
    by_node: dict[str, frozenset[Fact]] | None
    """With `per_node`, the facts of each node that has any."""
    witness: Trace


@dataclass(frozen=True, eq=False)
class Property:
    """The verdict on one `#never`, `#sometimes` or `#whenever`. Assert on `holds`, not on this."""

    name: str
    holds: Verdict
    witness: Trace | None
    """A run that breaks a `#never` or a `#whenever`, or that bears out a `#sometimes`."""

    def __bool__(self) -> NoReturn:
        raise TypeError('a Property has no truth value; compare its `holds` with "yes"')

    def __eq__(self, other: object) -> bool:
        if isinstance(other, str):
            raise TypeError("a Property is no verdict; compare its `holds`")
        return self is other

    def __hash__(self) -> int:
        return id(self)


class Report(Result):
    """What `check` and `prove` find. Every run in it has been replayed."""

    outcome: Verdict
    """All that is required, as one verdict. This is the one to assert."""
    consistent: Verdict
    """Whether every causal run has the same output."""
    tolerant: Verdict
    """Whether that is still so if messages may arrive in the past."""
    confluent: Verdict
    """It is asked only if `only` or `#require` names it."""
    properties: tuple[Property, ...]
    horizon: int
    """The one that was given, or else at least that of the longest witness."""
    stopped: Stop | None
    """The limit that ended the work, if one did."""

    def __init__(self, answer: _native.Answer, per_node: bool) -> None:
        super().__init__(answer)
        summary = self._summary
        self._per_node = per_node
        self._traces = [Trace(trace) for trace in answer.traces]
        self.outcome = Verdict(summary["outcome"])
        self.consistent = Verdict(summary["consistent"])
        self.tolerant = Verdict(summary["tolerant"])
        self.confluent = Verdict(summary["confluent"])
        self.properties = tuple(
            Property(name, Verdict(holds), None if witness is None else self._traces[witness])
            for name, holds, witness in summary["properties"]
        )
        self.horizon, self.stopped = summary["horizon"], summary["stopped"]

    def __getitem__(self, name: str) -> Property:
        """The property with this name."""
        return {one.name: one for one in self.properties}[name]

    def __contains__(self, name: object) -> bool:
        return any(one.name == name for one in self.properties)

    def outputs(
        self, semantics: Literal["causal", "sz"] = "causal", *, partial: bool = False
    ) -> list[Output]:
        """Every output, each with a run that has it.

        Raises:
            UsageError: If there may be more, unless `partial` asks for those that were found. A
                test of all outputs would otherwise pass on too few.
        """
        if not (partial or self.lists_all_outputs(semantics)):
            raise UsageError(
                "not every output is known: `max_outputs`, `only`, the horizon or a limit has cut "
                "the list short; `partial=True` gives those that were found"
            )
        outputs = []
        for entries, witness in self._summary["outputs"][semantics]["listed"]:
            by_node: dict[str, set[Fact]] = {}
            for node, fact in entries:
                by_node.setdefault(node, set()).add(decode(fact))
            frozen = {node: frozenset(facts) for node, facts in by_node.items()}
            facts = frozenset[Fact]().union(*frozen.values())
            outputs.append(Output(facts, frozen if self._per_node else None, self._traces[witness]))
        return outputs

    def lists_all_outputs(self, semantics: Literal["causal", "sz"] = "causal") -> bool:
        """Whether every output is known, up to the horizon if one was given."""
        listing = self._summary["outputs"][semantics]
        # With no output at all, no run has settled within the horizon.
        return bool(listing["complete"] and listing["listed"])


class Judgement(Result):
    """What `verify` and `verify_output` find."""

    outcome: Verdict
    """As `accepted`, and with `properties=True` also whether the run keeps each `#never`."""
    accepted: Verdict
    """Whether some run of the program fits what was observed."""
    properties: dict[str, Verdict]
    """With `properties=True`, whether each `#never` holds on the logged run."""
    first_unexplained: tuple[str, int] | None
    """The node and the step at which a rejected log first cannot be explained."""
    unreceived: tuple[Message, ...]
    """The messages that were sent and never received."""
    witness: Trace | None
    """A run that fits, with all that was not observed filled in."""

    def __init__(self, answer: _native.Answer) -> None:
        super().__init__(answer)
        summary = self._summary
        self.outcome, self.accepted = Verdict(summary["outcome"]), Verdict(summary["accepted"])
        self.properties = {name: Verdict(holds) for name, holds in summary["properties"]}
        place = summary["first_unexplained"]
        self.first_unexplained = (place[0], place[1]) if place else None
        self.unreceived = tuple(
            Message(to, decode(fact), sender, step)
            for sender, step, to, fact in summary["unreceived"]
        )
        self.witness = next(map(Trace, answer.traces), None)


class Difference(Result):
    """What `diff` finds."""

    differ: Verdict
    """Whether two runs have different outputs."""
    runs: tuple[Trace, ...]
    """The closest two such runs, or none. The first is causal."""
    stopped: Stop | None
    """The limit that ended the work, if one did. The runs may then not be the closest."""

    def __init__(self, answer: _native.Answer) -> None:
        super().__init__(answer)
        self.differ, self.stopped = Verdict(self._summary["differ"]), self._summary["stopped"]
        self.runs = tuple(map(Trace, answer.traces))


class CalmReport(Result):
    """What `calm` finds."""

    outcome: Verdict
    """All that is required, as one verdict."""
    verdicts: dict[str, Verdict]
    """Each verdict by its name, such as "coordination-free"."""
    stopped: Stop | None
    """The limit that ended the search, if one did."""

    def __init__(self, answer: _native.Answer) -> None:
        super().__init__(answer)
        self.outcome, self.stopped = Verdict(self._summary["outcome"]), self._summary["stopped"]
        self.verdicts = {name: Verdict(holds) for name, holds in self._summary["verdicts"]}


@dataclass(frozen=True)
class Repair:
    """One change after which all that is required holds."""

    diff: str
    """The change, as a unified diff."""
    program: Program
    """The program after it."""


class Repairs(Result):
    """What `repair` finds."""

    outcome: Verdict
    """Yes if there is a repair or nothing fails, and no if no change that it tries is a repair."""
    found: tuple[Repair, ...]
    """Alternatives of one size, the best first."""

    def __init__(self, answer: _native.Answer, programs: list[_native.Program]) -> None:
        super().__init__(answer)
        self.outcome = Verdict(self._summary["outcome"])
        self.found = tuple(map(Repair, self._summary["diffs"], map(Program, programs)))
