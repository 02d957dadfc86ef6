"""What can be asked of a program. `check` explains the arguments that they share."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Iterable, Mapping
from typing import Any, Literal

from ._options import options
from .errors import UsageError
from .facts import encode, encode_all
from .program import Facts, Path, Program, names, native, read
from .results import CalmReport, Difference, Judgement, Repairs, Report
from .traces import Trace

Semantics = Literal["causal", "sz"]


def check(
    program: Program,
    *,
    horizon: int | None = None,
    only: Iterable[str] = (),
    fail_fast: bool = False,
    semantics: Semantics = "causal",
    encoding: Literal["tuned", "literal"] = "tuned",
    per_node: bool = False,
    max_outputs: int | None = None,
    lose: int = 0,
    crash: int = 0,
    restart: int = 0,
    max_int: int | None = None,
    threads: int | None = None,
    timeout: float | None = None,
    max_memory: int | None = None,
) -> Report:
    """Finds the program's outputs, and judges its consistency, its tolerance and its properties.

    If a limit is reached, the report has what was known by then, and the rest is unknown.

    Args:
        horizon: The most steps that a node takes. With None, the verdicts are about every run.
        only: The questions to ask: "consistent", "tolerant", "properties", "confluent", or
            properties by name. The others are unknown, and do not decide the outcome.
        fail_fast: Stop at the first required failure.
        semantics: The runs on which the properties are judged. Under "sz" a message may arrive in
            the past.
        encoding: How the runs are found. The answers do not depend on it.
        per_node: Compare outputs node by node, and not as the union of all nodes' facts.
        max_outputs: The most outputs to list; 16 by default, and 0 lists all.
        lose: How many messages may be lost.
        crash: How many nodes may crash.
        restart: How often nodes may restart, in all.
        max_int: How far integers that could grow without end are followed.
        threads: By default, one for each core.
        timeout: In seconds. With no horizon, the default is 30.
        max_memory: In bytes, for the whole Python process. By default there is no limit.

    Raises:
        UsageError: If an argument is out of range, or what is required has nothing to judge.
        EvaluationError: If arithmetic fails in some run.
    """
    chosen = options(
        horizon=horizon,
        only=only,
        fail_fast=fail_fast,
        semantics=semantics,
        encoding=encoding,
        per_node=per_node,
        max_outputs=max_outputs,
        lose=lose,
        crash=crash,
        restart=restart,
        max_int=max_int,
        threads=threads,
        timeout=timeout,
        max_memory=max_memory,
    )
    return Report(native(program).check(chosen), per_node)


def prove(
    program: Program,
    *,
    only: Iterable[str] = (),
    fail_fast: bool = False,
    per_node: bool = False,
    lose: int = 0,
    crash: int = 0,
    restart: int = 0,
    max_int: int | None = None,
    threads: int | None = None,
    timeout: float | None = None,
    max_memory: int | None = None,
) -> Report:
    """Judges just the required verdicts, for every run of any length. Each yes is proved.

    It runs until it knows, or until a limit is reached. The arguments are those of `check`.
    """
    chosen = options(
        only=only,
        fail_fast=fail_fast,
        per_node=per_node,
        lose=lose,
        crash=crash,
        restart=restart,
        max_int=max_int,
        threads=threads,
        timeout=timeout,
        max_memory=max_memory,
    )
    return Report(native(program).prove(chosen), per_node)


def diff(
    program: Program,
    *,
    horizon: int | None = None,
    per_node: bool = False,
    lose: int = 0,
    crash: int = 0,
    restart: int = 0,
    max_int: int | None = None,
    threads: int | None = None,
    timeout: float | None = None,
    max_memory: int | None = None,
) -> Difference:
    """Finds the closest two runs with different outputs, and says what tells them apart.

    Both are causal if there are two such. The arguments are those of `check`.
    """
    chosen = options(
        horizon=horizon,
        per_node=per_node,
        lose=lose,
        crash=crash,
        restart=restart,
        max_int=max_int,
        threads=threads,
        timeout=timeout,
        max_memory=max_memory,
    )
    return Difference(native(program).diff(chosen))


def repair(
    program: Program,
    *,
    horizon: int | None = None,
    only: Iterable[str] = (),
    per_node: bool = False,
    lose: int = 0,
    crash: int = 0,
    restart: int = 0,
    max_int: int | None = None,
    threads: int | None = None,
    timeout: float | None = None,
    max_memory: int | None = None,
) -> Repairs:
    """Looks for the smallest change to the program's text after which all that is required holds.

    It changes no file. The arguments are those of `check`, and the default timeout is 60 seconds.
    """
    chosen = options(
        horizon=horizon,
        only=only,
        per_node=per_node,
        lose=lose,
        crash=crash,
        restart=restart,
        max_int=max_int,
        threads=threads,
        timeout=timeout,
        max_memory=max_memory,
    )
    return Repairs(*native(program).repair(chosen))


def calm(
    program: Program | Path,
    *,
    values: int | None = None,
    nodes: int | None = None,
    topology: Literal["complete", "connected", "line", "ring"] | None = None,
    max_facts: int | None = None,
    policy: Literal["any", "domain-guided"] | None = None,
    spec: Path | None = None,
    well_founded: bool = False,
    require: Iterable[str] = (),
    transducer: bool = False,
    horizon: int | None = None,
    lose: int = 0,
    crash: int = 0,
    restart: int = 0,
    max_int: int | None = None,
    threads: int | None = None,
    timeout: float | None = None,
    max_memory: int | None = None,
) -> CalmReport:
    """Judges a program on every input, every distribution of it and every network within a scope.

    Args:
        program: A program with `#input`, or its path. Give the path of one whose meaning depends
            on the scope: a transducer, or one that reads `policy_R`.
        values: The facts of the `#input` relations range over the integers from 1 to this.
        nodes: The networks have from 1 to so many nodes.
        topology: The graphs of those networks.
        max_facts: An input has at most so many facts.
        policy: Take only the distributions that a policy of this kind gives.
        spec: The file of the Datalog query that the program should compute.
        well_founded: That query may recurse through negation.
        require: The verdicts that decide the outcome. By default they are "consistent",
            "distribution-independent" and, with a `spec`, "computes".
        transducer: The file at the path is a relational transducer.

    The other arguments are those of `check`.
    """
    scope = {
        "values": values,
        "nodes": nodes,
        "topology": topology,
        "max_facts": max_facts,
        "policy": policy,
        "spec": None if spec is None else {"file": os.fspath(spec)},
        "well_founded": well_founded,
        "require": names(require),
    }
    if not isinstance(program, Program):
        parts = [{"file": os.fspath(program)}]
        program = read(parts, dialect="transducer" if transducer else "native", scope=scope)
    elif transducer:
        raise UsageError("`transducer` says how to read a path, and this program has been read")
    chosen = options(
        horizon=horizon,
        lose=lose,
        crash=crash,
        restart=restart,
        max_int=max_int,
        threads=threads,
        timeout=timeout,
        max_memory=max_memory,
    )
    return CalmReport(native(program).calm(json.dumps(scope), chosen))


def verify(
    program: Program,
    log: Iterable[Mapping[str, Any]] | Trace | Path,
    *,
    observe: Iterable[str] | None = None,
    ignore_keys: Iterable[str] = (),
    complete: bool = False,
    drained: bool = False,
    partial: bool = False,
    properties: bool = False,
    horizon: int | None = None,
    semantics: Semantics = "causal",
    lose: int = 0,
    crash: int = 0,
    restart: int = 0,
    max_int: int | None = None,
    threads: int | None = None,
    timeout: float | None = None,
    max_memory: int | None = None,
) -> Judgement:
    """Judges whether the program allows an execution that some implementation has logged.

    >>> from dedalus_sm import parse
    >>> program = parse("hello() | x <- Start(), Id(x). #node a.")
    >>> log = [{"node": "a", "step": step, "received": [("hello",)]} for step in (1, 2)]
    >>> verify(program, log).first_unexplained  # It is sent only once.
    ('a', 2)

    Args:
        log: A dict for each step, a trace, or the path of a log file. A step has "node" and
            "step", and any of "received" and "facts", which are lists of facts, and "sent", a list
            of dicts with "to" and "fact". What is left out was not observed.
        observe: The relations that "facts" lists. By default, all that head a rule.
        ignore_keys: Keys of your own in the steps, whose values could be taken for facts.
        complete: The log has every node's last step.
        drained: It is complete, and a message that was never received is a fault.
        partial: Accept a log that only steps after a node's last line explain.
        properties: Judge each `#never` on the logged run too.

    The other arguments are those of `check`.

    Raises:
        InputError: If the log is malformed or empty, or names what the program lacks. The line is
            the position of the step in the list, from 1, and one more with `observe`.
    """
    path, text = None, ""
    if isinstance(log, (str, os.PathLike, Trace)) and observe is not None:
        raise UsageError("`observe` goes with a list of steps; a file has it in its first line")
    if isinstance(log, (str, os.PathLike)):
        path = log
    elif isinstance(log, Trace):
        text = log.to_json()
    else:
        heading = [] if observe is None else [{"observe": names(observe)}]
        text = "\n".join(map(json.dumps, [*heading, *map(_step, log)]))
    claims = dict(
        ignore_keys=names(ignore_keys),
        complete=complete,
        drained=drained,
        partial=partial,
        properties=properties,
    )
    chosen = options(
        horizon=horizon,
        semantics=semantics,
        lose=lose,
        crash=crash,
        restart=restart,
        max_int=max_int,
        threads=threads,
        timeout=timeout,
        max_memory=max_memory,
    )
    judgement = Judgement(native(program).verify(path, text, json.dumps(claims), chosen))
    for warning in judgement._summary["warnings"]:
        warnings.warn(warning, stacklevel=2)
    return judgement


def _step(step: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(step, Mapping):
        raise TypeError(f'a step is a dict with "node" and "step", not {step!r}')
    wire = dict(step)
    for key in {"facts", "received", "sent"} & set(step):
        if step[key] is None:
            raise TypeError(f'"{key}" is None; give a list, or leave out what was not observed')
        wire[key] = [_message(it) for it in step[key]] if key == "sent" else encode_all(step[key])
    return wire


def _message(message: Mapping[str, Any]) -> dict[str, Any]:
    if not isinstance(message, Mapping) or "fact" not in message:
        raise TypeError(f'a message is a dict with "to" and "fact", not {message!r}')
    return {**message, "fact": encode(message["fact"])}


def verify_output(
    program: Program,
    output: Facts,
    *,
    horizon: int | None = None,
    semantics: Semantics = "causal",
    lose: int = 0,
    crash: int = 0,
    restart: int = 0,
    max_int: int | None = None,
    threads: int | None = None,
    timeout: float | None = None,
    max_memory: int | None = None,
) -> Judgement:
    """Judges whether some run of the program ends with this output.

    `output` is a list of facts, or a dict with such a list for each node. The other arguments are
    those of `check`, and the default horizon is 10.
    """
    if isinstance(output, Mapping) and (unknown := set(output) - set(native(program).nodes())):
        raise UsageError(f"there is no node {unknown.pop()!r}, only {program.nodes}")
    facts: list[Any] = (
        [[node, fact] for node, own in output.items() for fact in encode_all(own)]
        if isinstance(output, Mapping)
        else encode_all(output)
    )
    chosen = options(
        horizon=horizon,
        semantics=semantics,
        lose=lose,
        crash=crash,
        restart=restart,
        max_int=max_int,
        threads=threads,
        timeout=timeout,
        max_memory=max_memory,
    )
    return Judgement(native(program).verify_output(json.dumps(facts), chosen))
