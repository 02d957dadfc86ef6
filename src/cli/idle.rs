//! The flags that would have no effect on a command, which are refused: an exit status of 0 would
//! seem to answer a question that was never asked.
//!
//! `--threads`, `--timeout`, `--max-memory`, `--color` and `--quiet` only forbid something, so
//! every command keeps their promise. What depends on the input is refused by the command itself.

use std::path::Path;

use super::given::Given;
use super::status::Failure;
use super::traces::is_trace;
use crate::model::Network;
use crate::program::Program;

const FAULTS: &[&str] = &["lose", "crash", "restart"];
const TABLES: &[&str] = &["separator", "header", "no-header"];
const PROGRAM: &[&str] = &["const", "facts", "dialect", "nodes"];
const SEARCH: &[&str] = &["horizon", "lose", "crash", "restart", "max-int", "encoding", "stats"];
const SCOPE: &[&str] =
    &["values", "nodes", "max-facts", "topology", "policy", "spec", "merge", "shard"];

const PREFIXES: &str = "takes prefixes here, in which a lost message is one in flight and a crashed node is a slow one";
const SCHEDULES: &str =
    "uses schedules, in which a lost message is one in flight and a crashed node is a slow one";

/// The shared flags that only some commands read, and what the others do not do.
const READERS: [(&str, &[&str], &str); 4] = [
    (
        "require",
        &["check", "prove", "repair", "calm", "verify --trace", "lsp"],
        "has no verdicts to choose among, as `check` has",
    ),
    ("max-outputs", &["check", "prove", "repair", "models", "diff --prefix"], "lists no outputs"),
    (
        "per-node",
        &[
            "check",
            "prove",
            "repair",
            "diff",
            "diff FILE A.json B.json",
            "models",
            "emit",
            "equiv",
            "verify --output",
            "lsp",
        ],
        "compares no outputs node by node",
    ),
    (
        "encoding",
        &[
            "check",
            "prove",
            "repair",
            "calm",
            "diff",
            "diff --prefix",
            "models",
            "emit",
            "equiv",
            "verify --output",
            "lsp",
        ],
        "has no choice of encoding",
    ),
];

/// Refuses the first flag that would have no effect.
pub(crate) fn refuse(given: &Given) -> Result<(), Failure> {
    let mode = mode(given);
    for (flags, reason) in idle_in(mode, given) {
        given.refuse(flags, &format!("`{mode}` {reason}"))?;
    }
    for (flag, _, reason) in READERS.iter().filter(|(_, readers, _)| !readers.contains(&mode)) {
        given.refuse(&[flag], &format!("`{mode}` {reason}"))?;
    }
    if !given.has("facts") {
        given.refuse(TABLES, "no table is given with `--facts`")?;
    }
    let overridden = [("horizon", "steps", "--steps"), ("max-outputs", "most", "-n")];
    for (flag, other, spelling) in overridden {
        if given.has(other) && given.value(other) != given.value(flag) {
            given.refuse(&[flag], &format!("`{spelling}` takes the place of `--{flag}`"))?;
        }
    }
    Ok(())
}

/// Refuses `--lose` and `--crash` where only prefixes are asked about, unless one of `program` shows them.
pub(crate) fn refuse_faults(given: &Given, program: &Program) -> Result<(), Failure> {
    let mode = mode(given);
    let reason = match mode {
        "verify --trace" if given.has("drained") => return Ok(()),
        "verify --trace" => {
            "without `--drained` takes prefixes, in which a lost message is one in flight and a crashed node is a slow one"
        }
        "emit --format aiger" | "diff --prefix" => PREFIXES,
        "models" | "emit" if given.has("prefix") => PREFIXES,
        "vectors" | "conform" => SCHEDULES,
        _ => return Ok(()),
    };
    given.refuse(&faults_unseen_on_prefixes(program), &format!("`{mode}` {reason}"))
}

/// The flags of the faults that change no prefix of `program`.
pub(crate) fn faults_unseen_on_prefixes(program: &Program) -> Vec<&'static str> {
    let Network { lose, crash, restart: _ } =
        Network { lose: 1, crash: 1, restart: 1 }.on_windows(program);
    [("lose", lose), ("crash", crash)]
        .into_iter()
        .filter(|(_, count)| *count == 0)
        .map(|(flag, _)| flag)
        .collect()
}

fn has_format(given: &Given, name: &str) -> bool {
    given.value("format").is_some_and(|format| format == name)
}

/// The command, with what makes it do another job.
fn mode(given: &Given) -> &str {
    let (traces, programs): (Vec<_>, Vec<_>) =
        given.values("files").iter().partition(|path| is_trace(Path::new(path)));
    match given.command.as_str() {
        "diff" if programs.is_empty() => "diff A.json B.json",
        "diff" if !traces.is_empty() => "diff FILE A.json B.json",
        "diff" if given.has("prefix") => "diff --prefix",
        "emit" if has_format(given, "aiger") => "emit --format aiger",
        "emit" if has_format(given, "dedalus") => "emit --format dedalus",
        "verify" if given.has("trace") => "verify --trace",
        "verify" => "verify --output",
        command => command,
    }
}

/// The other flags that are idle in `mode`, each group with the reason.
fn idle_in(mode: &str, given: &Given) -> Vec<(&'static [&'static str], &'static str)> {
    let names_other = |flag, allowed: &[&str]| {
        given.value(flag).is_some_and(|value| !allowed.iter().any(|one| value == *one))
    };
    let lockstep = "takes `--eot`, `--eff` and `--crashes`, and the flags of an asynchronous \
                    network go with `check --dialect molly`";
    let graph = "with `--format dot` draws the relations and searches nothing";
    let is_graph = has_format(given, "dot");
    let (prefix, count) = (given.has("prefix"), given.has("count"));
    let mut idle: Vec<(&[&str], _)> = Vec::new();
    let mut add = |applies: bool, groups: &[&'static [&'static str]], reason| {
        idle.extend(groups.iter().filter(|_| applies).map(|flags| (*flags, reason)));
    };
    add(
        has_format(given, "aiger") && given.command != "emit",
        &[&["format"]],
        "writes no circuit, as `emit` does",
    );
    add(
        has_format(given, "dedalus") && given.command != "emit",
        &[&["format"]],
        "prints no program, as `emit` does",
    );
    match mode {
        "emit --format dedalus" => add(
            true,
            &[SEARCH, &["semantics", "prefix", "ground", "property", "copies"]],
            "prints the program itself",
        ),
        "decide" => add(
            true,
            &[FAULTS, &["horizon", "max-int", "facts"]],
            "is about every input, and every run with no fault",
        ),
        "mpc correct" => {
            add(true, &[FAULTS, &["horizon", "max-int"]], "is about one round with no fault")
        }
        "mpc transfer" | "mpc shares" => {
            add(true, &[FAULTS, &["horizon", "max-int", "facts"]], "is about queries alone")
        }
        "mpc load" => add(true, &[FAULTS], "runs rounds with no fault"),
        "prove" => add(true, &[&["horizon"]], "is about every run, and `check` takes a horizon"),
        "certify" => add(true, &[&["horizon", "max-int"]], "takes its bounds from the certificate"),
        "emit --format aiger" => {
            add(
                true,
                &[&["horizon", "prefix", "ground"]],
                "writes one circuit for all causal prefixes",
            );
            add(names_other("semantics", &["causal"]), &[&["semantics"]], "has only causal runs");
        }

        "diff FILE A.json B.json" => add(true, &[&["out"]], "makes no trace to save"),
        "diff A.json B.json" => {
            add(true, &[&["out"]], "makes no trace to save");
            let needs_program = &["horizon", "max-int", "per-node"];
            add(true, &[PROGRAM, FAULTS, needs_program], "is given no program to run");
        }
        "models" | "emit" => {
            add(true, &[&["copies"]], "counts copies only with `--format aiger`");
            add(prefix, &[&["per-node"]], "with `--prefix` has no outputs");
            add(given.has("property"), &[&["per-node"]], "with `--property` has no outputs");
            let no_list = "with `--count` prints only a number";
            add(count, &[&["max-outputs"]], no_list);
            add(count && names_other("format", &["text", "json"]), &[&["format"]], no_list);
            let is_tuned = mode == "emit" && names_other("encoding", &["literal"]);
            add(is_tuned, &[&["encoding"]], "prints only the literal encoding");
        }
        "vectors" | "conform" => {
            add(true, &[&["lose"]], SCHEDULES);
            add(
                given.has("fuzz"),
                &[FAULTS, PROGRAM, &["horizon", "max-int"]],
                "with `--fuzz` draws its own programs and runs",
            );
            add(given.has("suite"), &[FAULTS], "with `--suite` has no faults");
            add(given.has("suite"), &[PROGRAM], "with `--suite` runs its programs as they are");
        }
        "faults" => add(true, &[FAULTS, &["horizon", "require"]], lockstep),
        "calm" => {
            add(is_graph, &[SCOPE, SEARCH, &["out", "html", "require"]], graph);
            let is_not_json = given.has("html") || names_other("format", &["json"]);
            let part = "with `--shard` prints its part as JSON, and `--merge` gives the report";
            add(given.has("shard") && is_not_json, &[&["html", "format"]], part);
        }
        "completions" | "manual" => add(true, &[PROGRAM, SEARCH, &["watch"]], "reads no program"),
        "fmt" => {
            add(true, &[&["const", "facts"], SEARCH], "reads only the text of a program");
            let rewrites = "without `--check` would rewrite a file while it is being edited";
            add(!given.has("check"), &[&["watch"]], rewrites);
        }
        "lsp" => add(true, &[PROGRAM, &["stats", "watch"]], "is told of its files by the editor"),
        _ => {}
    }
    let is_plain = matches!(mode, "completions" | "manual" | "fmt" | "lsp");
    add(is_plain && names_other("format", &["text"]), &[&["format"]], "has only one format");
    idle
}
