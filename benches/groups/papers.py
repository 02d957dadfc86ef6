"""The results of the thesis and the survey on topologies, confluence, one round and policies."""

from collections.abc import Iterator
from functools import partial

from harness.bench import Bench, Run
from harness.rows import Row, within

SECONDS = 3

THESIS = "--dialect transducer examples/thesis"
FREE = "--require coordination-free,computes"
GUIDED = f"--policy domain-guided {FREE}"

# Each item of a paper, with its command and the exit status that the paper gives it.
ITEMS = [
    ("T 3.4", f"calm {THESIS}/closure.ded --require network-independent", 0),
    ("T 3.6", f"calm {THESIS}/complete.ded --require network-independent", 1),
    ("T 3.30", f"calm {THESIS}/parity.ded --spec examples/thesis/parity.dl", 0),
    ("T 4.1", f"decide {THESIS}/confluent.ded", 0),
    ("T 4.2", f"decide {THESIS}/diffluent.ded", 1),
    ("T 4.13", f"check {THESIS}/join.ded --require confluent", 0),
    ("T Algorithm 6.3", "check examples/coincidence.ded --require confluent", 0),
    ("S 4.1", "mpc correct examples/mpc/cycle.dl --policy examples/mpc/cycle-policy.ded", 0),
    (
        "S 4.3, 4.5",
        "mpc correct examples/mpc/loop.dl --policy examples/mpc/loop-policy.ded --valuations",
        0,
    ),
    ("S 4.11, Q3 to Q1", "mpc transfer examples/mpc/q3.dl examples/mpc/q1.dl", 0),
    ("S 4.11, Q1 to Q3", "mpc transfer examples/mpc/q1.dl examples/mpc/q3.dl", 1),
    (
        "S 5.4",
        f"calm examples/policy/open-triangles.ded --policy any {FREE} --values 3 --max-facts 3"
        " --spec examples/calm/open-triangles.dl",
        0,
    ),
    (
        "S 5.2, unreachable",
        f"calm examples/policy/unreachable.ded {GUIDED} --spec examples/calm/unreachable.dl",
        0,
    ),
    (
        "S 5.3, win-move",
        f"calm examples/policy/win.ded {GUIDED} --spec examples/policy/win.dl --well-founded",
        0,
    ),
]


def rows(bench: Bench) -> Iterator[Row]:
    for item, command, status in ITEMS:
        run = bench.ours(*command.split())
        yield within(item, run, seconds=SECONDS, right=partial(exits, run, status))
    for servers in bench.size([8, 1000], [8]):
        yield from hypercube(bench, servers)


def hypercube(bench: Bench, servers: int) -> Iterator[Row]:
    query, policy = "examples/mpc/triangle.dl", bench.scratch / f"cube-{servers}.ded"
    shares = bench.ours("mpc", "shares", query, "--servers", servers, "--out", policy)
    yield within(
        f"S 3.2, shares on {servers:,} servers",
        shares,
        seconds=1,
        right=lambda: "1.5" in shares.output,
    )
    run = bench.ours("mpc", "correct", query, "--policy", policy)
    yield within(
        f"S 3.2, HyperCube on {servers:,} servers",
        run,
        seconds=1 if servers == 8 else SECONDS,
        right=partial(exits, run, 0),
    )


def exits(run: Run, status: int) -> bool:
    return run.status == status
