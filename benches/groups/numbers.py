"""Programs that compute with numbers from messages, and messages that circulate for ever."""

from collections.abc import Iterator
from functools import partial

from harness.bench import Bench, Run
from harness.rows import Row, within

# Each should take about a second.
SECONDS = 1.5


def rows(bench: Bench) -> Iterator[Row]:
    cap = bench.size(10, 1)
    for name in ["clocks", "bank"]:
        run = bench.check(f"benches/programs/{name}.ded", "--only=consistent", cap=cap)
        right = partial(says, run, "consistent", "yes")
        yield within(f"{name}, --only consistent", run, seconds=SECONDS, right=right)
    for name, tolerant in [("token", "unknown"), ("token_jobs", "no"), ("token_hops", "yes")]:
        run = bench.check(f"benches/programs/{name}.ded", cap=cap)
        yield within(name, run, seconds=SECONDS, right=partial(says, run, "tolerant", tolerant))


def says(run: Run, subject: str, verdict: str) -> bool:
    return bool(run.json()[subject] == verdict)
