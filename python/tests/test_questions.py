"""Each question, on the examples."""

import base64
import json
import re
import subprocess
from xml.etree import ElementTree

import dedalus_sm
import pytest
from dedalus_sm import InputError, UsageError, calm, check, diff, load, parse, prove, repair, verify


def test_check_gives_the_report_of_the_command():
    report = check(load("commit.ded"), horizon=20)
    assert (report.outcome, report.consistent, report.tolerant) == ("yes", "yes", "yes")
    assert [output.facts for output in report.outputs()] == [{("decided", "abort")}]
    assert report.lists_all_outputs() and report.stopped is None
    words = ["dedalus-sm", "commit.ded", "--horizon", "20", "--format", "json"]
    assert json.loads(report.to_json()) == json.loads(subprocess.check_output(words))


def test_a_failed_property_has_a_run_that_verify_accepts():
    program = load("commit.ded")
    blocked = check(program, crash=1, only="properties")["a node stays undecided"]
    assert blocked.holds == "no"
    assert None in blocked.witness.loop.values()
    assert verify(program, blocked.witness, crash=1).accepted == "yes"


def test_nothing_that_is_not_a_yes_reads_as_one():
    report = check(load("commit.ded"), timeout=0)
    assert (report.outcome, report.stopped) == ("unknown", "timeout")
    for subject in [report, report.outcome, report["nodes disagree"]]:
        with pytest.raises(TypeError):
            bool(subject)
    for subject in [report, report["nodes disagree"]]:
        with pytest.raises(TypeError):
            assert subject != "no"
    assert "nodes disagree" in report and "nodes disagre" not in report
    for wrong in ["No", False]:
        with pytest.raises(ValueError):
            assert report.outcome != wrong
    with pytest.raises(KeyError):
        report["nodes disagre"]


@pytest.mark.parametrize(
    "options",
    [{"horizon": 0}, {"horizon": -1}, {"only": "nodes disagre"}, {"semantics": "SZ"}]
    + [{"timeout": -1}, {"threads": 0}, {"lose": 1.5}],
)
def test_a_bad_option_is_refused(options):
    with pytest.raises(UsageError):
        check(load("commit.ded"), **options)


@pytest.mark.parametrize("options", [{"only": "properties"}, {"max_outputs": 1}, {"horizon": 1}])
def test_a_list_of_outputs_that_is_cut_short_must_be_asked_for(options):
    report = check(load("bugs/cart.ded"), **options)
    with pytest.raises(UsageError, match="not every output"):
        report.outputs()
    assert len(report.outputs(partial=True)) < len(check(load("bugs/cart.ded")).outputs())


def test_prove():
    assert prove(load("protocols/abp.ded")).outcome == "yes"
    assert prove(load("protocols/bugs/abp.ded")).outcome == "no"


def test_diff():
    found = diff(load("nonemptiness.ded"))
    assert found.differ == "yes"
    assert [run.semantics for run in found.runs] == ["causal", "sz"]
    assert (diff(load("commit.ded")).differ, diff(load("commit.ded")).runs) == ("no", ())


def test_repair_gives_a_program_that_passes():
    repairs = repair(load("nonemptiness.ded"))
    assert repairs.outcome == "yes"
    assert "#persist B." in repairs.found[0].diff
    assert check(repairs.found[0].program).outcome == "yes"
    assert repair(load("commit.ded")).found == ()


def test_calm_gives_the_report_of_the_command():
    report = calm(load("calm/emptiness.ded"), nodes=2, require="coordination-free")
    assert (report.outcome, report.verdicts["consistent"]) == ("no", "yes")
    words = "dedalus-sm calm calm/emptiness.ded --nodes 2 --require coordination-free --format json"
    printed = subprocess.run(words.split(), capture_output=True).stdout
    assert json.loads(report.to_json()) == json.loads(printed)
    with pytest.raises(UsageError, match="coordination-free"):
        calm(load("calm/emptiness.ded"), require="coordination_free")


def test_calm_reads_a_program_whose_meaning_depends_on_the_scope():
    scope = {"policy": "domain-guided", "nodes": 2, "max_facts": 2}
    report = calm("policy/win.ded", spec="policy/win.dl", well_founded=True, **scope)
    assert report.verdicts["computes"] == "yes"
    own = parse("#input R/1, policy_R/1. T(x) <- R(x), policy_R(x).")
    with pytest.raises(UsageError, match="must be read for it"):
        calm(own, policy="any")


def test_verify_reads_a_file_or_a_list():
    program = load("logs/wait.ded")
    with open("logs/wait.jsonl", encoding="utf-8") as lines:
        steps = [json.loads(line) for line in lines]
    for log in ["logs/wait.jsonl", steps]:
        judgement = verify(program, log)
        assert judgement.outcome == "yes"
        assert [(it.sender, it.fact) for it in judgement.unreceived] == [("b", ("hi", "b"))]
        assert verify(program, log, drained=True).outcome == "no"


@pytest.mark.parametrize(
    "log",
    [
        [],
        [{"node": "a", "step": 0}],
        [{"node": "z", "step": 0, "received": []}],
        [{"node": "a", "step": 0, "recieved": [("hi", "a")], "sent": []}],
    ],
)
def test_a_log_that_is_empty_or_misspelt_is_no_pass(log):
    with pytest.raises(InputError):
        verify(load("logs/wait.ded"), log)


def test_what_would_be_ignored_is_refused():
    with pytest.raises(UsageError, match="varies the facts of `R`"):
        calm(load("calm/first.ded", facts=[("R", 3)]))
    with pytest.raises(UsageError, match="no node 'zz'"):
        dedalus_sm.verify_output(load("commit.ded"), {"zz": []})
    with pytest.raises(TypeError, match='"sent" is None'):
        verify(load("logs/wait.ded"), [{"node": "a", "step": 0, "received": [], "sent": None}])
    with pytest.raises(TypeError):
        parse('#const s = "a". T($s) <- Id(_).', constants={"s": (1, 2)})


def test_a_key_of_the_users_own_can_be_ignored(tmp_path):
    step = {"node": "c", "step": 0, "received": [], "queue": [["hi", "a"]]}
    (tmp_path / "log.jsonl").write_text(json.dumps(step))
    for log in [[step], tmp_path / "log.jsonl"]:
        with pytest.raises(InputError):
            verify(load("logs/wait.ded"), log)
        assert verify(load("logs/wait.ded"), log, ignore_keys="queue").outcome == "yes"


def test_verify_output():
    program = load("commit.ded")
    assert dedalus_sm.verify_output(program, [("decided", "abort")]).accepted == "yes"
    assert dedalus_sm.verify_output(program, {"c": [("decided", "abort")]}).accepted == "no"


def test_jupyter_gets_a_diagram_in_which_the_users_text_stays_text():
    rules = (
        'A("<script>") | x <- Id(x). B() | x <- Id(x). T(v) <- A(v), B(). #persist T. #output T.'
    )
    report = check(parse(rules))
    for shown in [report, report.outputs(partial=True)[0].witness, diff(parse(rules))]:
        page = shown._repr_html_()
        assert "<script>" not in page
        svg = base64.b64decode(re.search('base64,([^"]*)', page)[1])
        assert "<script>" in "".join(ElementTree.fromstring(svg).itertext())
