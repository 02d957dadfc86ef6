#!/usr/bin/env python3
"""Hydro's dfir_datalog behind the conform protocol.

dfir_datalog is a macro, so each new program is compiled into the host in src/, and the dialogue is
then passed on to that host. Generated programs and their hosts are kept in the target folder.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from columns import Json, Unsupported
from translate import Translation

CRATE = Path(__file__).resolve().parent
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", CRATE / "target")).resolve()


def build(program: str) -> Path:
    sources = [CRATE / "Cargo.lock", *sorted(CRATE.glob("src/*.rs"))]
    everything = program.encode() + b"".join(path.read_bytes() for path in sources)
    host = TARGET / "programs" / hashlib.sha256(everything).hexdigest()[:16]
    if host.exists():
        return host
    host.parent.mkdir(parents=True, exist_ok=True)
    host.with_suffix(".rs").write_text(program)
    cargo = subprocess.run(
        ["cargo", "build", "--examples", "--quiet", "--locked", "--target-dir", str(TARGET)],
        cwd=CRATE,
        env=os.environ | {"DEDALUS_PROGRAM": str(host.with_suffix(".rs"))},
        capture_output=True,
        text=True,
        check=False,
    )
    if cargo.returncode != 0:
        # Only an error in the generated file is the compiler's verdict on the program.
        if host.with_suffix(".rs").name not in cargo.stderr:
            sys.exit(cargo.stderr)
        errors = re.findall(r"^(?:error\S*|\s*= help: message): (.*)", cargo.stderr, re.MULTILINE)
        raise Unsupported(f"it does not compile: {': '.join(errors[:-1][:2])}")
    shutil.move(TARGET / "debug/examples/dedalus-dfir", host)
    return host


@cache
def start(program: str) -> subprocess.Popen[bytes]:
    """The host ends when we do, since its standard input then closes."""
    return subprocess.Popen([build(program)], stdin=subprocess.PIPE, stdout=subprocess.PIPE)


def ask(host: subprocess.Popen[bytes], request: bytes) -> bytes:
    assert host.stdin and host.stdout
    host.stdin.write(request)
    host.stdin.flush()
    return host.stdout.readline() or sys.exit("the dataflow has died")


def refuse_extensions(init: Json) -> None:
    """The translation has no choices, restarts, tuples or sets, and `.persist` keeps all."""
    if features := init.get("features"):
        raise Unsupported(", ".join(features))
    if any(":" in rule["head"]["relation"] for rule in init["rules"]):
        raise Unsupported("keys and deletions")
    if re.search(r"#detector\b", init["source"]):
        raise Unsupported("detectors")  # The host delivers only the relations that a rule sends.


def main() -> None:
    for line in sys.stdin.buffer:
        request = json.loads(line)
        if request["op"] == "end":
            break
        try:
            if request["op"] == "init":
                refuse_extensions(request)
                host = start(Translation(request).text())
            reply = ask(host, line)
        except Unsupported as cause:
            reply = json.dumps({"unsupported": str(cause)}).encode() + b"\n"
        sys.stdout.buffer.write(reply)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
