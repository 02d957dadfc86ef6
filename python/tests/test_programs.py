"""Reading programs, facts from Python, and errors."""

import pickle

import dedalus_sm
import pytest
from dedalus_sm import Fact, InputError, Table, UsageError, check, load, parse


def output(program, **options):
    [only] = check(program, only="consistent", **options).outputs()
    return only


def test_every_kind_of_value_comes_back_as_it_went_in():
    values = [-(2**31), "1", 'é"\n). T(2', (1, "a"), frozenset({(1, 2), frozenset()})]
    program = parse("T(x) <- R(x).", facts=(("R", value) for value in values))
    assert output(program).facts == {("T", value) for value in values}


def test_a_node_with_no_facts_is_in_the_network():
    rules = """#output T. #persist T.
               A() | y <- R(_), Node(y), not Id(y). B() | y <- R(_), Node(y), not Id(y).
               T() <- A(), B()."""
    program = parse(rules, facts={"a": [("R", 1)], "b": []})
    assert program.nodes == ["a", "b"]
    assert check(program).consistent == "no"
    assert dedalus_sm.repair(program).found[0].program.nodes == ["a", "b"]


def test_facts_by_node_tables_and_constants(tmp_path):
    (tmp_path / "s.csv").write_text("\ufeffn;m\r\n7;8\r\n", encoding="utf-8")
    program = parse(
        '#const k = 1. #const s = "x". T(x + y + $k, $s) <- R(x), S(y, _). #node a, b.',
        facts={"b": [["R", 100]]},
        tables=[Table("S", tmp_path / "s.csv", header=True)],
        constants={"k": 20, "s": "7"},
    )
    assert output(program, per_node=True).by_node == {"b": {("T", 127, "7")}}
    assert output(program).by_node is None


@pytest.mark.parametrize(
    "facts, code",
    [
        ([("Egde", 1, 2)], "unknown-name"),
        ([("Edge", 1)], "arity"),
        ([("Edge", 1, "2")], "wrong-value"),
        ([("Id", "a")], "built-in"),
        ({"c": [("Edge", 1, 2)]}, "unknown-name"),
        ({"c": []}, "unknown-name"),
    ],
)
def test_a_fact_that_does_not_fit_is_an_error(facts, code):
    with pytest.raises(InputError) as caught:
        parse("#input Edge(int, int). T(x) <- Edge(x, _). #node a.", facts=facts)
    assert (caught.value.problems[0].code, caught.value.file) == (code, "<facts>")


@pytest.mark.parametrize("fact", ["R(1)", (), (1, 2), ("R", 1.0), ("R", True), ("R", None)])
def test_what_is_no_fact_is_a_type_error(fact):
    with pytest.raises(TypeError):
        parse("T(x) <- R(x).", facts=[fact])


def test_an_integer_past_32_bits_is_refused():
    with pytest.raises(UsageError, match="32-bit"):
        parse("T(x) <- R(x).", facts=[("R", 2**31)])


def test_errors_have_their_places_and_survive_pickling(tmp_path):
    path = tmp_path / "a.ded"
    path.write_text('R("é"). T(x) <- R(x, x).\nU(x <- R(x).', encoding="utf-8")
    with pytest.raises(InputError) as caught:
        load(path)
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.file, error.line, error.column) == (str(path), 1, 17)
    assert [(it.code, it.line) for it in error.problems] == [("arity", 1), ("syntax", 2)]
    assert "a.ded:1:17" in str(error)
    with pytest.raises(InputError, match="cannot read") as caught:
        load(tmp_path / "gone.ded")
    assert caught.value.line is None


def test_arithmetic_that_fails_in_a_run_has_its_place():
    with pytest.raises(dedalus_sm.EvaluationError, match="division by zero") as caught:
        check(parse("R(0).\nT(1 / x) <- R(x)."))
    assert (caught.value.line, caught.value.column) == (2, 1)


def test_the_other_dialects():
    assert load("molly/relay.ded", dialect="molly", nodes=["a", "b", "c"]).nodes == ["a", "b", "c"]
    assert load("thesis/join.ded", dialect="transducer").nodes == ["x", "y"]
    with pytest.raises(UsageError):
        load("commit.ded", nodes=["a"])


def test_a_fact_prints_as_the_command_prints_it():
    fact = Fact("T", 1, "a", "1", "not", "é b", (1, "a"), frozenset({2}))
    assert f"{{{fact}}}" in str(
        check(parse(f"R(1). {fact}. T(a,b,c,d,e,f,g)@next <- T(a,b,c,d,e,f,g)."))
    )
    assert pickle.loads(pickle.dumps(fact)) == fact
