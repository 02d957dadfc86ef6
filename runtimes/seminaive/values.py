"""Values, their arithmetic and their order."""

from __future__ import annotations

import operator
import struct
from collections.abc import Callable
from typing import Any, Union

from bugs import Bug

Value = Union[int, str]
Row = tuple[Value, ...]
# A dictionary serves as an ordered set, so that a bug acts the same way in every run.
Rows = dict[Row, None]

MIN_INT, MAX_INT = -(2**31), 2**31 - 1


def wrap(number: int, bits: int) -> int:
    half = 1 << (bits - 1)
    return (number + half) % (2 * half) - half


def float32(number: float) -> float:
    return float(struct.unpack("f", struct.pack("f", number))[0])


def divide(left: int, right: int) -> int:
    """The quotient, rounded towards zero."""
    if Bug.FLOOR_DIVISION.on:
        return left // right
    if Bug.FLOAT32_DIVISION.on:
        return int(float32(float32(left) / float32(right)))
    quotient = abs(left) // abs(right)
    return quotient if (left < 0) == (right < 0) else -quotient


def remainder(left: int, right: int) -> int:
    """The remainder, with the sign of the dividend."""
    if Bug.MOD_SIGN_OF_DIVISOR.on:
        return left % right
    negative = left < 0
    if Bug.MOD_NEGATIVE_DIVISOR.on:
        negative ^= right < 0
    size = abs(left) % abs(right)
    return -size if negative else size


ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": divide,
    "mod": remainder,
}
COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def calculate(op: str, left: Value | None, right: Value | None) -> int | None:
    """None stands for a result that is undefined."""
    if not (isinstance(left, int) and isinstance(right, int)):
        return None
    if right == 0 and op in ("/", "mod"):
        return None
    result = ARITHMETIC[op](left, right)
    if Bug.INT16.on:
        result = wrap(result, 16)
    return result if MIN_INT <= result <= MAX_INT else None


def order(value: Value) -> tuple[int, int | bytes]:
    """Integers sort before strings, and strings by their UTF-8 bytes."""
    if isinstance(value, int):
        return 0, value
    if Bug.ORDER_DIGITS_AS_NUMBERS.on and value.isdecimal():
        return 0, int(value)
    if Bug.ORDER_IGNORES_CASE.on:
        value = value.lower()
    encoded = value.encode("utf-16-be" if Bug.ORDER_UTF16.on else "utf-8")
    if Bug.ORDER_8_BYTES.on:
        encoded = encoded[:8]
    return -1 if Bug.ORDER_STRINGS_FIRST.on else 1, encoded


def compare(op: str, left: Value | None, right: Value | None) -> bool:
    """No comparison holds of an undefined value."""
    if left is None or right is None:
        return False
    holds = COMPARISONS[op]
    if op in ("==", "!="):
        return holds(left, right)
    if isinstance(left, int) and isinstance(right, int):
        difference = left - right
        return holds(wrap(difference, 32) if Bug.ORDER_BY_SUBTRACTION.on else difference, 0)
    return holds(order(left), order(right))
