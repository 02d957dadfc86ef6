"""Runs commands, and measures their wall-clock time and peak resident memory."""

from __future__ import annotations

import json
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parents[2]

# The seconds after which a run of dedalus-sm is stopped, unless its group says otherwise.
CAP = 20.0
# A run that is quicker than this is made three times, and the median counts.
NOISY = 0.5
# What `timeout` exits with once it has sent SIGKILL.
KILLED = (124, 137)

T = TypeVar("T")


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: float
    # None if the run was stopped, so that it would have taken longer.
    status: int | None
    output: str

    @property
    def finished(self) -> bool:
        return self.status is not None

    def json(self) -> Any:
        """The output, or an empty object if it is no JSON."""
        try:
            return json.loads(self.output)
        except json.JSONDecodeError:
            return {}


def need(command: str, package: str) -> None:
    if not shutil.which(command):
        sys.exit(f"the benchmark needs `{command}`, from Debian's package {package}")


class Bench:
    def __init__(
        self, binary: Path, scratch: Path, small: bool, deadline: float, limit: float
    ) -> None:
        need("time", "time")
        self.binary, self.scratch, self.small, self.deadline = binary, scratch, small, deadline
        # The seconds that each tool gets for one size of Raft.
        self.limit = limit

    def size(self, full: T, small: T) -> T:
        """Chooses between the real size of some work and the one for `--small`."""
        return small if self.small else full

    def measure(self, command: Sequence[object], cap: float, folder: Path = ROOT) -> Run:
        """One run of any command. The memory is that of its largest process."""
        cap = min(cap, self.deadline - time.monotonic())
        if cap <= 0:
            return Run(0, 0, None, "")
        memory, output = self.scratch / "memory", self.scratch / "output"
        # A child of this script would report the script's own peak as a floor; one of `time` does not.
        timed = ["time", "-q", "-f", "%M", "-o", memory, "timeout", "--foreground", "-sKILL", cap]
        with output.open("wb") as sink:
            start = time.perf_counter()
            words = [str(word) for word in [*timed, *command]]
            status = subprocess.run(words, cwd=folder, stdout=sink, check=False).returncode
            seconds = time.perf_counter() - start
        megabytes = int(memory.read_text()) * 1024 / 1e6
        return Run(seconds, megabytes, None if status in KILLED else status, output.read_text())

    def ours(self, *arguments: object, cap: float = CAP) -> Run:
        """dedalus-sm with these arguments, in the project's root."""
        command = [self.binary, "-q", *arguments]
        runs = [self.measure(command, cap)]
        if runs[0].finished and runs[0].seconds < NOISY:
            again = [self.measure(command, cap) for _ in range(2)]
            runs += [run for run in again if run.finished]
        return sorted(runs, key=lambda run: run.seconds)[len(runs) // 2]

    def check(self, *arguments: object, horizon: int = 20, cap: float = CAP) -> Run:
        """The main job, with every output listed. A run that hits a limit is not finished."""
        flags = ["--horizon", horizon, "--max-outputs", 0, "--format", "json", "--no-suspects"]
        run = self.ours("check", *flags, *arguments, cap=cap)
        return replace(run, status=None) if run.status == 3 and run.json().get("stopped") else run
