"""The wheel as a whole: its command, its threads, its documentation and its notebook."""

import doctest
import importlib
import inspect
import os
import pkgutil
import signal
import subprocess
import threading
from pathlib import Path

import dedalus_sm
import nbclient
import nbformat
import pytest


def test_the_command_runs_outside_the_checkout(tmp_path):
    (tmp_path / "é.ded").write_text(Path("nonemptiness.ded").read_text())
    ended = subprocess.run(["dedalus-sm", "é.ded"], cwd=tmp_path, capture_output=True, text=True)
    assert ended.returncode == 1 and "tolerant    NO" in ended.stdout
    assert ended.stdout.split()[-3:] in (["dedalus-sm", "diff", it] for it in ["é.ded", "'é.ded'"])
    assert dedalus_sm.__version__ in subprocess.check_output(["dedalus-sm", "-V"], text=True)


def test_the_command_can_start_itself_again_for_a_watch():
    words = ["dedalus-sm", "commit.ded", "--watch"]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as watch:
        said = next(line for line in watch.stderr if line.strip())
        watch.terminate()
    assert b"exit status 0" in said and watch.returncode == 3


def test_a_long_call_lets_other_threads_run_and_ctrl_c_stops_it():
    program = dedalus_sm.load("protocols/raft.ded", constants={"servers": 9})
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    # The timer's thread needs the GIL to send the signal, and the proof would never end by itself.
    threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        dedalus_sm.prove(program, timeout=300)
    signal.signal(signal.SIGINT, handler)
    assert dedalus_sm.check(dedalus_sm.load("commit.ded")).outcome == "yes"


def test_the_examples_in_the_docstrings_and_the_manual():
    names = [f"dedalus_sm.{module.name}" for module in pkgutil.iter_modules(dedalus_sm.__path__)]
    modules = [dedalus_sm, *(importlib.import_module(it) for it in names if "._" not in it)]
    results = [doctest.testmod(module) for module in modules]
    os.chdir("..")
    for page in ["README.md", "docs/python.md"]:
        text = Path(page).read_text(encoding="utf-8").replace("```", "")
        test = doctest.DocTestParser().get_doctest(text, {}, page, page, 0)
        assert test.examples
        results.append(doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test))
    assert sum(result.failed for result in results) == 0


def test_all_that_is_public_has_a_docstring():
    public = [getattr(dedalus_sm, name) for name in dedalus_sm.__all__ if name != "Value"]
    for item in public:
        members = [it for name, it in vars(item).items() if not name.startswith("_")]
        for one in [item, *filter(inspect.isfunction, members)]:
            assert one.__doc__, one


def test_the_notebook_runs_and_shows_its_diagrams(tmp_path):
    notebook = nbformat.read("python/calm-and-cron.ipynb", as_version=4)
    nbformat.validate(notebook)
    nbclient.execute(notebook, cwd=tmp_path, timeout=300)
    shown = [it.get("data", {}) for cell in notebook.cells for it in cell.get("outputs", [])]
    assert sum("<img" in data.get("text/html", "") for data in shown) >= 4
