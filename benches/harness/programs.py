"""What a program's comments say of how to run it."""

from __future__ import annotations

import re
import shlex
from pathlib import Path


def flags_of(file: Path) -> list[str]:
    """The flags of its comment `// Flags: ...`, if it has one."""
    found = re.search(r"//[ \t]*Flags:(.*)", file.read_text())
    return shlex.split(found[1]) if found else []
