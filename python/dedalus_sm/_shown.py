"""What every result can do: show itself as text, as JSON and as a diagram."""

from __future__ import annotations

import base64
import html
import json
from functools import cached_property
from typing import Any, NoReturn

from . import _native


class Shown:
    """`str` gives the text that the command prints. Jupyter shows that and the diagram."""

    def __init__(self, answer: _native.Answer) -> None:
        self._answer = answer
        self._summary: Any = json.loads(answer.summary)

    def to_json(self) -> str:
        """One line in the format that the command prints with `--format json`."""
        return self._answer.json()

    def to_svg(self) -> str | None:
        """The space-time diagrams of its runs, as an SVG document. None if it has no run."""
        return self._answer.svg()

    @cached_property
    def _text(self) -> str:
        return self._answer.text().rstrip()

    def __repr__(self) -> str:
        return self._text

    def _repr_html_(self) -> str:
        text, svg = f"<pre>{html.escape(self._text)}</pre>", self.to_svg()
        if svg is None:
            return text
        # As an image, the diagram's styles and ids cannot reach the rest of the notebook.
        data = base64.b64encode(svg.encode()).decode()
        return f'{text}<img alt="A space-time diagram" src="data:image/svg+xml;base64,{data}">'


class Result(Shown):
    """It has no truth value, so that `assert check(program)` cannot pass by mistake."""

    def __bool__(self) -> NoReturn:
        name = type(self).__name__
        raise TypeError(f'a {name} has no truth value; compare one of its verdicts with "yes"')

    def __eq__(self, other: object) -> bool:
        if isinstance(other, str):
            raise TypeError(f"a {type(self).__name__} is no verdict; compare one of its verdicts")
        return self is other

    def __hash__(self) -> int:
        return id(self)
