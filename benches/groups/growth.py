"""Ten times the horizon, the input and the nodes."""

from collections.abc import Callable, Iterator
from functools import partial

from harness.bench import ROOT, Bench, Run
from harness.protocols import Protocol, broadcast, commit
from harness.rows import Row, grows, within


def rows(bench: Bench) -> Iterator[Row]:
    protocol, horizon = bench.size((commit(8), 20), (commit(2), 6))
    yield row(bench, (protocol, 10 * horizon), (protocol, horizon))
    items = bench.size(1000, 2)
    yield row(bench, (broadcast(10 * items), 20), (broadcast(items), 20))
    yield tenfold("count, {:,} rows", bench.size(1000, 2), partial(count, bench))
    yield tenfold("lww, horizon {:,}", bench.size(200, 6), partial(lww, bench))
    yield tenfold("{:,} idle nodes", bench.size(200, 2), partial(idle, bench))
    clients = bench.size(30, 3)
    run = lock(bench, clients)
    yield within(
        f"lock, {clients} clients, no horizon", run, seconds=10, right=lambda: run.status == 0
    )


def tenfold(title: str, size: int, work: Callable[[int], Run]) -> Row:
    """Both runs must pass."""
    large, small = work(10 * size), work(size)
    titles = title.format(10 * size), title.format(size)
    return grows(
        titles[0], large, titles[1], small, most=15, right=lambda: large.status == small.status == 0
    )


def count(bench: Bench, size: int) -> Run:
    table = bench.scratch / "rows.csv"
    table.write_text("".join(f"{key},1\n" for key in range(size)))
    return bench.check("benches/programs/count.ded", f"--facts=R={table}")


def lww(bench: Bench, horizon: int) -> Run:
    return bench.check("examples/lww.ded", horizon=horizon)


def idle(bench: Bench, nodes: int) -> Run:
    program = bench.scratch / "idle.ded"
    program.write_text(f'#output T. #node w[1..{nodes}]. T() <- Id("w1").')
    return bench.check(program)


def lock(bench: Bench, clients: int) -> Run:
    program, text = bench.scratch / "lock.ded", (ROOT / "examples/lock.ded").read_text()
    program.write_text(f"{text}#node c[3..{clients}].")
    return bench.ours("check", program)


def row(bench: Bench, *works: tuple[Protocol, int]) -> Row:
    runs = [protocol.check(bench, horizon=horizon) for protocol, horizon in works]
    titles = [f"{protocol}, horizon {horizon}" for protocol, horizon in works]

    def right() -> bool:
        return all(protocol.is_answered_by(run) for (protocol, _), run in zip(works, runs))

    return grows(titles[0], runs[0], titles[1], runs[1], most=15, right=right)
