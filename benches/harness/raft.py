"""One Raft, at any size, for each tool."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from harness import proofs, spin, stateright
from harness.bench import Bench, Run


@dataclass(frozen=True)
class Raft:
    servers: int
    terms: int
    entries: int
    restarts: int = 0
    # The bug in which a restart forgets the vote.
    revote: bool = False

    def __str__(self) -> str:
        restarts = f", --restart {self.restarts}" if self.restarts else ""
        return f"{self.name} {self.servers}/{self.terms}/{self.entries}{restarts}"

    @property
    def name(self) -> str:
        return "raft_revote" if self.revote else "raft"

    @property
    def sizes(self) -> dict[str, int]:
        return {"servers": self.servers, "terms": self.terms, "entries": self.entries}

    def arguments(self) -> list[str]:
        """For `prove` and `emit`."""
        file = f"examples/protocols/{'bugs/' if self.revote else ''}{self.name}.ded"
        constants = [f"--const={name}={size}" for name, size in self.sizes.items()]
        return [file, *constants, *([f"--restart={self.restarts}"] if self.restarts else [])]


@dataclass(frozen=True)
class Tool:
    name: str
    run: Callable[[Bench, Raft, float], Run]
    finds_safe: Callable[[Run], bool]
    finds_bug: Callable[[Run], bool]

    def is_right(self, raft: Raft, run: Run) -> bool:
        """A run that was stopped says nothing."""
        return not run.finished or (self.finds_bug if raft.revote else self.finds_safe)(run)


def prepare() -> None:
    proofs.prepare()
    spin.prepare()
    stateright.prepare()


def run_ours(bench: Bench, raft: Raft, cap: float) -> Run:
    """A run that hits a limit, and so exits with 3, is not finished."""
    run = proofs.prove(bench, *raft.arguments(), *(["--fail-fast"] if raft.revote else []), cap=cap)
    return replace(run, status=None) if run.status == 3 else run


def we_find_safe(run: Run) -> bool:
    """Only `#never` counts, since the `#sometimes` needs two terms and two entries."""
    verdicts = {one["holds"] for one in run.json().get("properties", []) if one["claim"] == "never"}
    return verdicts == {"yes"}


def run_abc(bench: Bench, raft: Raft, cap: float) -> Run:
    return proofs.abc(bench, *raft.arguments(), cap=cap)


def run_spin(bench: Bench, raft: Raft, cap: float, *, eager: bool = False) -> Run:
    switches = {"restarts": raft.restarts, "revote": int(raft.revote), "eager": int(eager)}
    return spin.verify(bench, "raft", {**raft.sizes, **switches}.items(), cap)


def run_stateright(
    bench: Bench, raft: Raft, cap: float, *, eager: bool = False, symmetry: bool = True
) -> Run:
    switches = {"--revote": raft.revote, "--eager": eager, "--no-symmetry": not symmetry}
    flags = [flag for flag, is_on in switches.items() if is_on]
    sizes = [*raft.sizes.values(), raft.restarts]
    return bench.measure([stateright.MODELS, "raft", *sizes, *flags], cap)


OURS = Tool("dedalus-sm", run_ours, we_find_safe, proofs.is_refuted)
ABC = Tool(
    "ABC",
    run_abc,
    lambda run: "Property proved" in run.output,
    lambda run: "was asserted" in run.output,
)
SPIN = Tool("Spin", run_spin, spin.finds_safe, lambda run: "assertion violated" in run.output)
STATERIGHT = Tool(
    "Stateright",
    run_stateright,
    lambda run: set(run.json().get("holds", {}).values()) == {True},
    lambda run: run.json().get("holds", {}).get("one leader in a term") is False,
)
PEERS = [ABC, SPIN, STATERIGHT]
# The same models with a reduction made by hand: a leader sends every append as soon as it can.
EAGER_PEERS = [
    replace(SPIN, name="Spin, eager", run=partial(run_spin, eager=True)),
    replace(STATERIGHT, name="Stateright, eager", run=partial(run_stateright, eager=True)),
]
