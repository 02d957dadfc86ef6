#!/usr/bin/env python3
"""A semi-naive Dedalus runtime that speaks the conform protocol, with bugs to switch on.

dedalus-sm conform --suite -- python3 runtime.py
dedalus-sm conform --suite -- python3 runtime.py --bug delta-first-atom
"""

from __future__ import annotations

import argparse
import json
import sys

from bugs import Bug
from network import Network
from rules import Json


def serve() -> None:
    network: Network | None = None
    for line in sys.stdin.buffer:
        request = json.loads(line)
        reply: Json
        if request["op"] == "end":
            return
        if request["op"] == "step":
            if network is None:
                sys.exit("a step was requested, but no program is loaded")
            reply = network.step(request)
        elif request.get("features"):
            network = None
            reply = {"unsupported": ", ".join(request["features"])}
        else:
            network = Network(request, network)
            reply = {"ok": True, "observe": network.program.observe}
        print(json.dumps(reply), flush=True)


def main() -> None:
    bugs = {bug.flag: bug for bug in Bug}
    parser = argparse.ArgumentParser(description="A semi-naive runtime for `dedalus-sm conform`.")
    parser.add_argument("--bug", metavar="NAME", help="switch on one bug; bugs.py describes them")
    parser.add_argument("--list-bugs", action="store_true", help="print their names, one a line")
    arguments = parser.parse_args()
    if arguments.list_bugs:
        print("\n".join(bugs))
        return
    if arguments.bug is not None:
        if arguments.bug not in bugs:
            parser.error(f"there is no bug `{arguments.bug}`; --list-bugs prints the names")
        bugs[arguments.bug].on = True
    serve()


if __name__ == "__main__":
    main()
