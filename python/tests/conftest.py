from pathlib import Path

import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


@pytest.fixture(autouse=True)
def in_examples(monkeypatch):
    """Each test names the examples by their paths within that folder."""
    monkeypatch.chdir(EXAMPLES)
