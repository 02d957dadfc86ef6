#!/usr/bin/env python3
"""An implementation of bank.ded, which prints a log of its steps for `dedalus-sm verify`.

The bank restarts once. With `--forget`, it does not save which deposits it has applied.
"""

import json
import sys

DEPOSITS = {1: 10, 2: 5}


class Bank:
    def __init__(self, disk: dict) -> None:
        self.disk = disk
        self.balance = disk.get("balance", 0)
        self.applied = set(disk.get("applied", []))

    def deposit(self, number: int, amount: int) -> None:
        if number not in self.applied:
            self.balance += amount
            self.applied.add(number)
        self.disk["balance"] = self.balance
        if "--forget" not in sys.argv:
            self.disk["applied"] = sorted(self.applied)


def main() -> None:
    print(json.dumps({"observe": ["balance"]}))
    bank = Bank({})
    for step, (number, restarted) in enumerate([(1, False), (1, True), (2, False)]):
        line: dict = {"node": "bank", "step": step}
        if restarted:
            bank = Bank(bank.disk)
            line["restarted"] = True
        line["received"] = [["deposit", number, DEPOSITS[number]]]
        line["facts"] = [["balance", bank.balance]]
        print(json.dumps(line))
        bank.deposit(number, DEPOSITS[number])


if __name__ == "__main__":
    main()
