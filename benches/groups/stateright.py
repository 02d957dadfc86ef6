"""Against Stateright on all cores, without its compile time, at the largest size that it finishes
in a minute. A size is not tried if even the least growth so far puts it past 75 seconds."""

from collections.abc import Iterable, Iterator

from harness import spin
from harness.bench import Bench, Run
from harness.protocols import Protocol, commit, election, paxos
from harness.rows import Row, faster
from harness.stateright import MODELS
from harness.stateright import prepare as build_models

# Shorter runs are mostly start-up, and say nothing of growth.
TELLING = 0.2


def prepare() -> None:
    spin.prepare()
    build_models()


def rows(bench: Bench) -> Iterator[Row]:
    for protocol in bench.size([commit(12), election(6), paxos(2, 5)], [commit(4), paxos(2, 3)]):
        require_no_more_states(bench, protocol)
    yield row(bench, map(commit, range(3, bench.size(33, 5))))
    yield row(bench, map(election, range(3, bench.size(17, 4))))
    yield row(bench, (paxos(2, acceptors) for acceptors in range(3, bench.size(13, 4))))


def stateright(bench: Bench, protocol: Protocol) -> Run:
    return bench.measure([MODELS, protocol.name, *(size for _, size in protocol.constants)], 60)


def require_no_more_states(bench: Bench, protocol: Protocol) -> None:
    """A model with more states than its Promela twin would flatter us."""
    rust, promela = stateright(bench, protocol), spin.spin(bench, protocol)
    if rust.finished and promela.finished and rust.json()["states"] > spin.states(promela):
        raise SystemExit(f"Stateright's model of {protocol} has more states than Spin's")


def largest(bench: Bench, sizes: Iterable[Protocol]) -> tuple[Protocol, Run]:
    rungs: list[tuple[Protocol, Run]] = []
    for protocol in sizes:
        times = [run.seconds for _, run in rungs[-3:] if run.seconds > TELLING]
        growth = [later / earlier for earlier, later in zip(times, times[1:])]
        if growth and times[-1] * min(growth) > 75:
            break
        run = stateright(bench, protocol)
        if not run.finished:
            # A run that ends before its minute was cut short by the budget, so the search is void.
            return rungs[-1] if rungs and run.seconds >= 60 else (protocol, run)
        rungs.append((protocol, run))
    return rungs[-1]


def row(bench: Bench, sizes: Iterable[Protocol]) -> Row:
    protocol, peer = largest(bench, sizes)
    ours = protocol.check(bench)

    def right() -> bool:
        """Its properties say that the outcomes which we list are reached, and no unsafe one."""
        agrees = set(peer.json().get("holds", {}).values()) == {True}
        return protocol.is_answered_by(ours) and (agrees or not peer.finished)

    return faster(str(protocol), ours, "Stateright", peer, times=10, right=right)
