"""The `dedalus-sm` command of the wheel."""

import signal
import sys
from typing import NoReturn

from . import _native


def main() -> NoReturn:
    """Runs the command line in this process, and ends the process."""
    # Python's own handler would wait for a return to Python, which never comes.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    _native.main(sys.argv)
