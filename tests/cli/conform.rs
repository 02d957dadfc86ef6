//! `conform`, on runtimes that misbehave. `runtimes.rs` has those that compute wrong facts.

use std::time::Duration;
use std::{fs, thread};

use crate::harness::{Outcome, Scratch, command, files_in, finish, run};

pub const RUNTIME: &str = "runtimes/python/runtime.py";

const READY: &str = r#"read -r _; echo '{"ok":true,"observe":["T"]}'"#;

/// `conform` with these arguments, which keeps its failures in `scratch`.
pub fn conform(scratch: &Scratch, arguments: &[&str], runtime: &[&str]) -> Outcome {
    let out = scratch.path("failures");
    run(&[&["conform", "--out", &out], arguments, &["--"], runtime].concat())
}

/// A shell script as the runtime, for one step that should give `T(1)`.
fn scripted(script: &str) -> Outcome {
    scripted_with(script, &[])
}

fn scripted_with(script: &str, flags: &[&str]) -> Outcome {
    let scratch = Scratch::new();
    let program = scratch.write("p.ded", "T(u) <- R(u). U(u) <- R(u). R(1).");
    let arguments = [&[&program, "-n", "1", "--steps", "1"], flags].concat();
    conform(&scratch, &arguments, &["sh", "-c", script])
}

fn replying(reply: &str) -> String {
    format!("{READY}; read -r _; printf '%s\\n' '{reply}'; read -r _")
}

const RIGHT: &str = r#"{"facts":[["T",1]],"sent":[]}"#;

#[test]
fn a_right_runtime_passes_with_its_coverage() {
    let arguments = ["tests/cases/commit.ded", "-n", "10", "--format", "json"];
    let report = conform(&Scratch::new(), &arguments, &["python3", RUNTIME]).exits(0).json();
    assert_eq!(report["conforms"], "yes");
    let coverage = &report["programs"][0]["coverage"];
    assert_eq!(coverage["steps"], 10 * 4 * 10);
    for way in ["alone", "together", "late", "out_of_order"] {
        assert_ne!(coverage["arrivals"][way], 0, "{way}");
    }
}

#[test]
fn coverage_names_a_rule_that_never_fires() {
    let arguments = ["tests/cases/twice.ded", "-n", "2"];
    conform(&Scratch::new(), &arguments, &["python3", RUNTIME])
        .exits(0)
        .says("fired 3 of 5 rules")
        .says("never fired line 7, line 8");
}

#[test]
fn only_observed_relations_are_compared() {
    scripted(&replying(RIGHT)).exits(0).says("Not observed, so not compared: U.");
}

#[test]
fn a_byte_order_mark_blank_lines_and_other_keys_do_no_harm() {
    let reply = "\u{feff}{\"facts\":[[\"T\",1],[\"R\",1]],\"sent\":[],\"took\":3}\r\n\r";
    scripted(&replying(reply)).exits(0);
}

#[test]
fn each_kind_of_wrong_reply_is_a_mismatch() {
    for (reply, words) in [
        (r#"{"facts":[],"sent":[]}"#, "missing fact T(1)"),
        (r#"{"facts":[["T",1],["T","1"]],"sent":[]}"#, r#"extra fact T("1")"#),
        (r#"{"facts":[["T",1],["V"]],"sent":[]}"#, "No rule has the head V."),
        (r#"{"facts":[["T",1]],"sent":[{"to":7,"fact":["T",1]}]}"#, "The addressee is no node"),
    ] {
        scripted(&replying(reply)).exits(1).says(words);
    }
}

#[test]
fn a_message_that_is_not_repeated_is_named() {
    let scratch = Scratch::new();
    let program = scratch.write("p.ded", "T() | x <- Id(x).");
    let (first, second) =
        (r#"{"facts":[],"sent":[{"to":"n0","fact":["T"]}]}"#, r#"{"facts":[],"sent":[]}"#);
    let step =
        |number| format!(r#"{{"send":{{"op":"step","node":"n0","step":{number},"received":[]}}}}"#);
    let vector = scratch.write("v.jsonl", step(0) + &step(1) + r#"{"send":{"op":"end"}}"#);
    let script = format!("{}; echo '{second}'; read -r _", replying(first));
    run(&["conform", &program, "--replay", &vector, "--", "sh", "-c", &script])
        .exits(1)
        .says("sends it again. A rule sends at every step at which its body holds.");
}

#[test]
fn a_runtime_that_breaks_down_is_unknown() {
    let answering = |reply: &str| format!("read -r _; echo '{reply}'; read -r _");
    for (script, words) in [
        ("exit 0".to_owned(), "ended (exit status: 0) at `init`"),
        (format!("{READY}; read -r _; exit 4"), "ended (exit status: 4) at step 0 of n0"),
        ("sleep 60 & exit 0".to_owned(), "ended (exit status: 0)"),
        ("exec >&-; sleep 60".to_owned(), "closed its standard output"),
        (answering("hello"), "printed `hello`, which is no valid reply"),
        (answering("{}"), "neither"),
        (answering(r#"{"unsupported":"joins"}"#), "unsupported: joins"),
        (answering(r#"{"ok":true,"observe":[]}"#), "no fact could be checked"),
        (answering(r#"{"ok":true,"observe":["R"]}"#), "no fact could be checked"),
        (answering(r#"{"ok":true,"observe":["t"]}"#), "names what the program lacks: t"),
        (replying(r#"{"facts":[["T",1]]}"#), "missing field `sent`"),
        (replying(r#"[[["T",1]],[]]"#), "no JSON object"),
        (r"printf '\377\n'".to_owned(), "invalid utf-8"),
        ("cat /dev/zero".to_owned(), "limit on reply size"),
        (replying(RIGHT) + "; echo more", "`end` has no reply"),
        (replying(RIGHT) + "; exit 5", "ended (exit status: 5) at `end`"),
    ] {
        scripted(&script).exits(3).says(words);
    }
}

#[test]
fn a_hang_is_unknown() {
    scripted_with("sleep 60", &["--reply-timeout", "0.1"]).exits(3).says("hangs at `init`");
    scripted_with("sleep 60", &["--timeout", "1"]).exits(3);
    let lingering = replying(RIGHT) + "; sleep 60";
    scripted_with(&lingering, &["--reply-timeout", "2"]).exits(3).says("hangs at `end`");
}

#[test]
fn a_command_that_cannot_start_is_bad_usage() {
    conform(&Scratch::new(), &["suite/join.ded"], &["./no-such-runtime"])
        .exits(2)
        .complains("cannot start `./no-such-runtime`");
    conform(&Scratch::new(), &["suite/join.ded"], &["python3 runtime.py"])
        .exits(2)
        .complains("no quotes around all of it");
}

#[test]
fn a_program_that_cannot_be_tested_never_passes() {
    let scratch = Scratch::new();
    for (text, status) in
        [("R(1).", 2), ("R(0). T(1 / u) <- R(u).", 2), ("n(0). n(i + 1) <- n(i).", 3)]
    {
        let program = scratch.write("p.ded", text);
        conform(&scratch, &[&program, "-n", "1"], &["python3", RUNTIME]).exits(status);
    }
}

/// The pipe of standard error stays open, and so `finish` waits, while any descendant lives.
#[test]
fn no_process_outlives_a_pass_or_a_kill() {
    let scratch = Scratch::new();
    let (started, survived) = (scratch.path("started"), scratch.path("survived"));
    let straggler = format!("(sleep 20; touch '{survived}') >/dev/null &");
    scripted(&format!("{straggler} {}", replying(RIGHT))).exits(0);

    let script = format!("{straggler} touch '{started}'; wait");
    let mut conform = command(&["conform", "suite/join.ded", "--", "sh", "-c", &script]);
    let mut conform = conform.stderr(std::process::Stdio::piped()).spawn().unwrap();
    while !fs::exists(&started).unwrap() && conform.try_wait().unwrap().is_none() {
        thread::sleep(Duration::from_millis(10));
    }
    conform.kill().unwrap();
    conform.wait_with_output().unwrap();
    assert!(fs::exists(started).unwrap() && !fs::exists(survived).unwrap());
}

#[test]
fn state_that_outlives_init_is_named() {
    let wrong = r#"{"facts":[],"sent":[]}"#;
    let script = format!(
        "{READY}; read -r _; echo '{RIGHT}'; while {READY}; read -r _; do echo '{wrong}'; done"
    );
    scripted_with(&script, &["-n", "2"]).exits(1).says("`init` must reset all state");
}

#[test]
fn a_failure_is_shrunk_saved_and_replayed() {
    let scratch = Scratch::new();
    let (program, buggy) =
        ("suite/messages-together.ded", ["python3", RUNTIME, "--bug", "one-message"]);
    conform(&scratch, &[program], &buggy).exits(1).says("No shorter schedule fails.");
    let saved = scratch.path("failures/messages-together.jsonl");
    // `init`, a step of each sender, the step that receives both, and `end`.
    assert_eq!(fs::read_to_string(&saved).unwrap().lines().count(), 5);
    let replay = |program, runtime: &[&str]| {
        run(&[&["conform", program, "--replay", &saved, "--"], runtime].concat())
    };
    replay(program, &buggy).exits(1).says("step 0 of s");
    replay(program, &buggy[..2]).exits(0);
    replay("suite/join.ded", &buggy).exits(2).complains("does not fit the program");
}

#[test]
fn a_replay_that_is_empty_or_cut_off_is_bad_input() {
    let step = r#"{"send":{"op":"step","node":"n0","step":0,"received":[]}}"#;
    for (text, words) in [("", "no step"), (step, "stops before `end`"), ("{\n{", "<stdin>:2")] {
        let mut replay = command(&["conform", "suite/join.ded", "--replay", "-", "--", "true"]);
        finish(&mut replay, text).exits(2).complains(words);
    }
}

#[test]
fn the_built_in_suite_is_the_folder() {
    let declining = r#"while read -r line; do case $line in *'"init"'*) echo '{"unsupported":"x"}';; esac; done"#;
    let names = |source| {
        let arguments = [source, "-n", "1", "--allow-unsupported", "--format", "json"];
        let report = conform(&Scratch::new(), &arguments, &["sh", "-c", declining]).exits(3).json();
        let programs = report["programs"].as_array().unwrap().iter();
        let mut names: Vec<_> = programs.map(|program| program["name"].to_string()).collect();
        names.sort();
        names
    };
    assert_eq!(names("--suite"), names("suite"));
    assert_eq!(names("suite").len(), files_in("suite", "ded").len());
}

#[test]
fn unsupported_programs_pass_only_on_request() {
    let scratch = Scratch::new();
    scratch.write("a.ded", "T(1) <- Id(x).");
    scratch.write("b.ded", "T(1) <- Id(x).");
    let script = format!(r#"read -r _; echo '{{"unsupported":"x"}}'; {}"#, replying(RIGHT));
    let folder = scratch.path("");
    let with = |more: &[&str]| {
        let arguments = [&[&folder, "-n", "1", "--steps", "1"], more].concat();
        conform(&scratch, &arguments, &["sh", "-c", &script])
    };
    with(&[]).exits(3).says("1 passed, 0 failed, 1 unsupported");
    with(&["--allow-unsupported"]).exits(0);
}

#[test]
fn a_runtime_that_keeps_dying_is_given_up() {
    conform(&Scratch::new(), &["--suite"], &["false"]).exits(3).says("3 unknown").says("not run");
}

#[test]
fn a_runtime_that_observes_only_what_never_holds_does_not_pass() {
    let scratch = Scratch::new();
    let program = scratch.write("p.ded", "T(u) <- R(u), u > 1. U(u) <- R(u). R(1).");
    let script = replying(r#"{"facts":[],"sent":[]}"#);
    conform(&scratch, &[&program, "-n", "1", "--steps", "1"], &["sh", "-c", &script])
        .exits(3)
        .says("nothing was compared");
}
