"""Says what a Dedalus program can do on an asynchronous network.

>>> import dedalus_sm
>>> program = dedalus_sm.parse('''
...     #output T.
...     #persist T.
...     A() | x <- Id(x), Start().
...     B() | x <- Id(x), Start().
...     T()     <- A(), B().
... ''')
>>> report = dedalus_sm.check(program)
>>> report.consistent == "no"  # The two messages may or may not arrive together.
True

`print` shows a result as the command does, and Jupyter adds its diagram. Long calls release the
GIL, and Ctrl-C stops them.
"""

from ._native import VERSION
from .errors import (
    Error,
    EvaluationError,
    InputError,
    InternalError,
    LimitError,
    Problem,
    UsageError,
)
from .execution import Execution
from .facts import Fact, Value
from .program import Program, Table, load, parse
from .questions import calm, check, diff, prove, repair, verify, verify_output
from .results import (
    CalmReport,
    Difference,
    Judgement,
    Output,
    Property,
    Repair,
    Repairs,
    Report,
    Verdict,
)
from .traces import Message, Step, Trace

__version__ = VERSION

__all__ = [
    "CalmReport",
    "Difference",
    "Error",
    "EvaluationError",
    "Execution",
    "Fact",
    "InputError",
    "InternalError",
    "Judgement",
    "LimitError",
    "Message",
    "Output",
    "Problem",
    "Program",
    "Property",
    "Repair",
    "Repairs",
    "Report",
    "Step",
    "Table",
    "Trace",
    "UsageError",
    "Value",
    "Verdict",
    "calm",
    "check",
    "diff",
    "load",
    "parse",
    "prove",
    "repair",
    "verify",
    "verify_output",
]
