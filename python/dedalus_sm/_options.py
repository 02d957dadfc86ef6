"""The options of the native half."""

from __future__ import annotations

import json
import operator
import os
from collections.abc import Iterable

from .program import names

DEFAULTS = {
    "semantics": "causal",
    "encoding": "tuned",
    "per_node": False,
    "lose": 0,
    "crash": 0,
    "restart": 0,
    "fail_fast": False,
}


def options(*, only: Iterable[str] = (), threads: int | None = None, **given: object) -> str:
    """As JSON. An integer of another type, such as NumPy's, is an integer there."""
    threads = (os.cpu_count() or 1) if threads is None else threads
    chosen = {**DEFAULTS, **given, "only": names(only), "threads": threads}
    return json.dumps(chosen, default=operator.index, allow_nan=False)
