"""`verify` as the oracle of an implementation. Run it with `pytest examples/python`.

No test says what the nodes should do: the Dedalus program does.
"""

from pathlib import Path

import dedalus_sm
import pytest
from retry import Node, simulate

SPECIFICATION = dedalus_sm.load(Path(__file__).parent.parent / "retry.ded")


def judge(kind, seed):
    log = simulate([kind("a", {"hello": "b"}), kind("b", {})], seed)
    return dedalus_sm.verify(
        SPECIFICATION, log, observe=["delivered"], complete=True, properties=True
    )


@pytest.mark.parametrize("seed", range(20))
def test_every_execution_is_one_that_the_specification_allows(seed):
    judgement = judge(Node, seed)
    assert judgement.outcome == "yes", str(judgement)


class AcknowledgesOnce(Node):
    """A bug: it ignores a repeat, so one lost `ack` would keep the sender going for ever."""

    def step(self, inbox):
        return super().step([fact for fact in inbox if fact[1] not in self.delivered])


def test_the_oracle_finds_a_bug_and_says_where():
    judgements = [judge(AcknowledgesOnce, seed) for seed in range(20)]
    rejected = [judgement for judgement in judgements if judgement.outcome == "no"]
    assert rejected
    for judgement in rejected:
        assert judgement.first_unexplained[0] == "b"
        assert "ack(hello)" in str(judgement)
