"""Stepping by hand."""

import random

import pytest
from dedalus_sm import EvaluationError, Execution, UsageError, load, parse, verify

PING = (
    "ping(1) | y <- Start(), Id(x), Node(y), x != y. ping(2) | y <- ping(1), Node(y). #node a, b."
)


def test_a_message_arrives_once_and_only_when_it_is_delivered():
    run = Execution(parse(PING))
    assert "<svg" in run.trace.to_svg() and "the run" in repr(run)
    run.step("a")
    [ping] = run.in_flight()
    assert (ping.to, ping.fact, ping.sender, ping.step) == ("b", ("ping", 1), "a", 0)
    assert run.step("b") == set()
    run.deliver(ping)
    with pytest.raises(UsageError, match="not in flight"):
        run.deliver(ping)
    assert run.step("b") == {("ping", 1)}
    assert run.trace.steps[0].sent[0].arrives == 1


def test_faults_keep_to_their_budget():
    run = Execution(parse(PING), lose=1, crash=1)
    for node in "ab":
        run.step(node)
    first, second = run.in_flight()
    run.lose(first)
    run.crash("b")
    refused = [(run.lose, second), (run.deliver, second), (run.crash, "a"), (run.step, "b")]
    for move, subject in [*refused, (run.restart, "a"), (run.step, "c"), (run.in_flight, "c")]:
        with pytest.raises(UsageError):
            move(subject)


def test_only_what_is_offered_can_be_chosen():
    run = Execution(parse("R(1..2). { go() } <- R(_). pick(choose<x>) <- go(), R(x)."))
    assert run.offers("n0") == [("go",)]
    assert run.offers("n0", [("go",)]) == [("go",), ("pick", 1), ("pick", 2)]
    both = [("go",), ("pick", 1), ("pick", 2)]
    for wrong in [[("og",)], [("pick", 1)], both, [("Start",)], [("R", 1)]]:
        with pytest.raises(UsageError):
            run.step("n0", wrong)
    assert run.trace.steps == ()
    assert run.step("n0", [("go",), ("pick", 2)]) == {("go",), ("pick", 2)}


def test_a_node_that_must_choose_an_event_gets_no_message():
    run = Execution(parse("#serial pick. R(1). pick(choose<x>) <- R(x). m() | y <- Id(y)."))
    run.step("n0")
    with pytest.raises(UsageError, match="receives nothing"):
        run.deliver(run.in_flight()[0])
    assert run.step("n0") == {("pick", 1)}


def test_a_value_without_bound_names_its_limit():
    program = parse("n(1). n(i + 1) <- n(i).")
    with pytest.raises(UsageError, match="max_int"):
        Execution(program).step("n0")


def test_a_step_whose_arithmetic_fails_is_not_taken():
    run = Execution(parse("T(1 / x) <- R(x). R(0)."))
    with pytest.raises(EvaluationError):
        run.step("n0")
    assert run.trace.steps == ()


@pytest.mark.parametrize("name", ["abp", "chain", "commit", "raft", "snapshot", "wal"])
def test_whatever_moves_are_allowed_make_a_run_that_verify_accepts(name):
    program, faults = load(f"protocols/{name}.ded"), {"lose": 1, "crash": 1, "restart": 1}
    for seed in range(3):
        chance, run = random.Random(seed), Execution(program, **faults)
        for node in program.nodes:
            run.step(node)
        for _ in range(60):
            node = chance.choice(program.nodes)
            try:
                if chance.random() < 0.05:
                    chance.choice([run.crash, run.restart])(node)
                if (waiting := run.in_flight(node)) and chance.random() < 0.7:
                    move = run.lose if chance.random() < 0.1 else run.deliver
                    move(chance.choice(waiting))
                run.step(node, [it for it in run.offers(node) if chance.random() < 0.4])
            except UsageError:
                pass
        assert len(run.trace.steps) > 10
        judgement = verify(program, run.trace, complete=True, **faults)
        assert judgement.accepted == "yes", str(judgement)
