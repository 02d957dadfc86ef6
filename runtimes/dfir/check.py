#!/usr/bin/env python3
"""Runs part of the suite, the cases and differences/ on dfir_datalog, and expects what README.md says."""

from __future__ import annotations

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from columns import Json

CRATE = Path(__file__).resolve().parent
ROOT = CRATE.parents[1]

# The programs of the suite that test one feature each. The others are not tried here.
FEATURES = """
aggregate-after-recursion aggregate-each-step aggregate-in-message aggregate-next arithmetic
binding comparisons constants count counter deletion division empty-group given-and-derived
id-and-node join local-state message-and-derived message-once message-to-nobody message-to-self
message messages-together min-max mutual-recursion negated-message negated-wildcard
negation-through-time negation next no-positive-atom nullary persisted-aggregate persisted-message
persistence recursion remainder repeated-variable request-reply start strata string-order strings
sum-by-key sum timed-facts union value-order wildcard
"""

# For each folder, how the outcome begins of each program that does not pass.
EXPECTED: dict[str, dict[str, str]] = {
    "suite": {
        "binding": "unsupported: a computed value",
        "division": "unsupported: division",
        "no-positive-atom": "unsupported: it does not compile: proc macro panicked",
        "string-order": "unsupported: it does not compile: type annotations needed",
        "value-order": "unsupported: integers and strings in one column",
        "persisted-aggregate": 'failed at step 1: -["T", 1] +["T", 2]',
        "persisted-message": 'failed at step 1: -["m"]',
        "sum": 'failed at step 0: -["T", 8] +["T", 13]',
    },
    "runtimes/dfir/differences": {
        "message-sent-once": 'failed at step 1: -["m"]',
        "sum-of-equal-values": 'failed at step 0: -["T", 1] +["T", 2]',
        "sum-of-persisted-join": 'failed at step 1: -["T", 1] +["T", 2]',
        "types-not-inferred": "unsupported: it does not compile: type annotations needed",
    },
    "tests/cases": {},
}


def outcome(program: Json) -> str:
    if mismatch := program["mismatch"]:
        facts = ("+-"[one["missing"]] + json.dumps(one["fact"]) for one in mismatch["differences"])
        return f"failed at step {mismatch['step']}: {' '.join(facts)}"
    reason: str = program["reason"] or program["status"]
    return reason.removeprefix("The runtime says ")


def outcomes(binary: str, folder: str) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as failures, tempfile.TemporaryDirectory() as chosen:
        for name in FEATURES.split():
            shutil.copy(ROOT / "suite" / f"{name}.ded", chosen)
        path = chosen if folder == "suite" else str(ROOT / folder)
        # The first reply waits for DFIR itself to be compiled.
        flags = ["--format=json", "--reply-timeout=1800", f"--out={failures}"]
        command = [binary, "conform", "-q", path, *flags, "--", f"{CRATE}/adapter.py"]
        report = subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout
    programs = json.loads(report or sys.exit("conform gave no report"))["programs"]
    return {program["name"]: outcome(program) for program in programs}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", nargs="?", default="dedalus-sm", help="the oracle")
    binary = parser.parse_args().binary
    surprises = 0
    for folder, expected in EXPECTED.items():
        found = outcomes(binary, folder)
        print(f"{folder}: {list(found.values()).count('passed')} of {len(found)} passed")
        for name in sorted({*found, *expected}):
            wanted, got = expected.get(name, "passed"), found.get(name, "no such program")
            if not got.startswith(wanted):
                print(f"  {name}: expected `{wanted}`, and got `{got}`")
                surprises += 1
    return 1 if surprises else 0


if __name__ == "__main__":
    sys.exit(main())
