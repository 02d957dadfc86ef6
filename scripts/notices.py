#!/usr/bin/env python3
"""Prints the licence notices of what the binary and the wheel link, from the crates' own files.

After a change to Cargo.lock: scripts/notices.py > THIRD-PARTY-NOTICES.txt
"""

from __future__ import annotations

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
PLATFORM = "x86_64-unknown-linux-gnu"
NOTICE = re.compile(r"(licen[cs]e|copying|copyright|notice)(-[\w.-]+)?(\.md|\.txt)?", re.IGNORECASE)
HEADER = re.compile(r"/\*.*\n((?:.*Copyright.*\n)+(?s:.*?))\*+/")

# Folders that are not compiled in: packaging, logos, clingo's test frameworks and Python bindings.
NOT_LINKED = {".github", "images", "catch", "googletest", "libpyclingo"}

HEADING = f"""\
The dedalus-sm binary and wheel contain the software below, as built for {PLATFORM}.
The crates of PyO3 are only in the wheel.
scripts/notices.py makes this file. Where a crate offers MIT or Apache-2.0, it is used under MIT.

The crate clingo-sys compiles in clingo, with clasp, libpotassco and the header libraries of
clingo/third_party. Rust's standard library is linked too. Its notices come with the compiler, as
share/doc/rust/COPYRIGHT-library.html.
"""


def linked_crates() -> list[dict[str, Any]]:
    """Build scripts, macros and tests leave no crate of theirs in the binary."""
    command = ["cargo", "metadata", "--locked", "--format-version=1", "--filter-platform", PLATFORM]
    metadata = json.loads(subprocess.check_output(command, cwd=ROOT))
    crates = {crate["id"]: crate for crate in metadata["packages"]}
    needs = {node["id"]: node["deps"] for node in metadata["resolve"]["nodes"]}
    own = metadata["workspace_members"]
    linked: dict[str, dict[str, Any]] = {}
    pending = list(own)
    while pending:
        for need in needs[pending.pop()]:
            crate = crates[need["pkg"]]
            is_normal = any(use["kind"] is None for use in need["dep_kinds"])
            is_macro = any("proc-macro" in target["kind"] for target in crate["targets"])
            if is_normal and not is_macro and crate["id"] not in [*linked, *own]:
                linked[crate["id"]] = crate
                pending.append(crate["id"])
    return sorted(linked.values(), key=lambda crate: (crate["name"], crate["version"]))


def notices(crate: dict[str, Any]) -> dict[str, str]:
    """The text of each of the crate's licence files, by its path within the crate."""
    folder = Path(crate["manifest_path"]).parent
    paths = [path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file()]
    paths = [path for path in paths if NOTICE.fullmatch(path.name)]
    paths = [path for path in paths if NOT_LINKED.isdisjoint(path.parts)]
    if re.search(r"MIT( OR |/)Apache|Apache-2\.0( OR |/)MIT", crate["license"] or ""):
        paths = [path for path in paths if "apache" not in path.name.lower()]
    texts = {path.as_posix(): (folder / path).read_text(encoding="utf-8") for path in paths}
    return texts or headers(folder) or sys.exit(f"{crate['name']} has no licence notice")


def headers(folder: Path) -> dict[str, str]:
    """The notices that open the sources of a crate with no licence file."""
    paths = sorted(folder.glob("src/*.rs"))
    found = {path: HEADER.match(path.read_text(encoding="utf-8")) for path in paths}
    return {path.relative_to(folder).as_posix(): match[1] for path, match in found.items() if match}


def main() -> None:
    holders: dict[str, list[str]] = {}
    for crate in linked_crates():
        for path, text in notices(crate).items():
            text = "\n".join(line.rstrip() for line in text.splitlines()).strip("\n")
            holders.setdefault(text, []).append(f"{crate['name']} {crate['version']}: {path}")
    sections = ["\n".join(["=" * 100, *names, "", text, ""]) for text, names in holders.items()]
    sys.stdout.buffer.write("\n".join([HEADING, *sections]).encode())


if __name__ == "__main__":
    main()
