"""Protocols with choice, faulty channels and restarts. Raft's sizes are servers/terms/entries.
Spin's time includes its compilation, and Stateright's does not. An eager peer has a reduction made
by hand: a leader sends every append as soon as it can."""

from collections.abc import Iterator
from functools import partial

from harness import spin
from harness.bench import CAP, ROOT, Bench
from harness.programs import flags_of
from harness.proofs import holds, is_refuted, prove
from harness.raft import EAGER_PEERS, OURS, PEERS, Raft, Tool, prepare, run_spin, run_stateright
from harness.rows import Row, faster, within

__all__ = ["prepare", "rows"]

PROTOCOLS = ["raft", "multipaxos", "abd", "chain", "snapshot", "abp", "commit", "wal", "lease"]

# A twin has a short counterexample, so it should take far less than a proof.
TWIN_SECONDS = 5


def rows(bench: Bench) -> Iterator[Row]:
    require_same_states(bench, Raft(3, 2, 1, 1))
    yield from against(bench, bench.size(Raft(3, 2, 2), Raft(3, 1, 1)), PEERS + EAGER_PEERS)
    for name in bench.size(PROTOCOLS, ["abp"]):
        ours = prove(bench, *with_flags(f"examples/protocols/{name}.ded"))
        yield within(f"prove {name}", ours, seconds=CAP, right=partial(holds, ours))
        twin = prove(bench, *with_flags(f"examples/protocols/bugs/{name}.ded"), "--fail-fast")
        right = partial(is_refuted, twin)
        yield within(f"bugs/{name}, --fail-fast", twin, seconds=TWIN_SECONDS, right=right)
    terms, entries = bench.size((2, 2), (1, 1))
    yield from against(bench, Raft(3, terms, entries, restarts=1, revote=True), PEERS)


def with_flags(file: str) -> list[str]:
    return [file, *flags_of(ROOT / file)]


def require_same_states(bench: Bench, raft: Raft) -> None:
    """The two models check each other: without symmetry, they have the same states."""
    rust = run_stateright(bench, raft, spin.CAP, symmetry=False)
    promela = run_spin(bench, raft, spin.CAP)
    if rust.finished and promela.finished and rust.json()["states"] != spin.states(promela):
        raise SystemExit(f"Stateright's and Spin's models of {raft} have different states")


def against(bench: Bench, raft: Raft, peers: list[Tool]) -> Iterator[Row]:
    ours = OURS.run(bench, raft, bench.limit)
    for tool in peers:
        peer = tool.run(bench, raft, bench.limit)
        right = partial(bool, OURS.is_right(raft, ours) and tool.is_right(raft, peer))
        yield faster(f"prove {raft}", ours, tool.name, peer, times=1, right=right)
