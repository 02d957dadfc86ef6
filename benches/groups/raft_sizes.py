"""The largest Raft, in servers/terms/entries, that each tool proves within `--limit`. A tool takes
the sizes in order, and stops at the first that it does not finish."""

from __future__ import annotations

import time
from collections.abc import Iterator
from dataclasses import dataclass

from harness.bench import Bench, Run
from harness.raft import EAGER_PEERS, OURS, PEERS, Raft, Tool, prepare
from harness.rows import NOT_RUN, WRONG, Row, result

__all__ = ["prepare", "rows"]

# Roughly in the order of Stateright's number of states.
SIZES = [
    Raft(3, 1, 1),
    Raft(3, 2, 1),
    Raft(3, 2, 2),
    Raft(3, 2, 2, restarts=1),
    Raft(3, 3, 2),
    Raft(4, 2, 2),
    Raft(3, 3, 2, restarts=1),
    Raft(3, 2, 3),
    Raft(4, 3, 2),
    Raft(3, 3, 3),
    Raft(5, 2, 2),
    Raft(4, 3, 3),
    Raft(5, 3, 2),
    Raft(5, 3, 3),
]


@dataclass
class Progress:
    """The sizes that a tool finished, and its run on the last of them."""

    sizes: list[Raft]
    run: Run
    is_right: bool = True
    # Whether the budget ran out, so that the tool might have gone further.
    is_cut_short: bool = False

    def __str__(self) -> str:
        return str(self.sizes[-1]) if self.sizes else "no size"


def rows(bench: Bench) -> Iterator[Row]:
    ours = climb(bench, OURS)
    for tool in PEERS + EAGER_PEERS:
        peer = climb(bench, tool)
        lead = len(ours.sizes) - len(peer.sizes)
        if not (ours.is_right and peer.is_right):
            outcome = WRONG
        elif ours.is_cut_short or peer.is_cut_short:
            outcome = NOT_RUN
        else:
            outcome = result([ours.run], lambda: True, lead >= 0)
        against = f"{tool.name}: {peer}"
        yield Row(str(ours), ours.run, against, peer.run, f"{lead:+} sizes", "≥ 0 sizes", outcome)


def climb(bench: Bench, tool: Tool) -> Progress:
    progress = Progress([], Run(0, 0, None, ""))
    for raft in bench.size(SIZES, SIZES[:2]):
        run = tool.run(bench, raft, bench.limit)
        if not run.finished:
            progress.is_cut_short = time.monotonic() >= bench.deadline
            if not progress.sizes:
                progress.run = run
            break
        progress = Progress([*progress.sizes, raft], run, tool.is_right(raft, run))
        if not progress.is_right:
            break
    return progress
