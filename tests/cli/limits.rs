//! `--timeout`, `--max-memory` and signals end every command, and a library call leaves no work.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use dedalus_sm::{Encoding, Limits, Options, Program, Progress, Stop, Verdict, check};

use crate::harness::{Outcome, Scratch, command, files_in, run};
use crate::usage::commands;

/// Its prefixes are too many to list.
const PREFIXES: [&str; 5] = ["models", "examples/paxos.ded", "--prefix", "-n", "0"];

/// Starts the binary on pipes, with this action for SIGINT whatever the tests have inherited.
fn start(arguments: &[&str], on_sigint: libc::sighandler_t) -> Child {
    let mut command = command(arguments);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    // SAFETY: `signal` may be called between a fork and an exec.
    unsafe {
        command.pre_exec(move || {
            libc::signal(libc::SIGINT, on_sigint);
            Ok(())
        })
    };
    command.spawn().unwrap()
}

/// Writes more than a pipe holds, so the child has begun to read when this returns.
fn feed(child: &mut Child, program: &str) {
    let input = child.stdin.as_mut().unwrap();
    input.write_all(format!("{program}{}", "\n".repeat(2 << 20)).as_bytes()).unwrap();
}

fn interrupt(child: &Child) {
    // SAFETY: the child has not been waited for, so the number is still its own.
    assert_eq!(unsafe { libc::kill(child.id().cast_signed(), libc::SIGINT) }, 0);
}

/// Waits for the child, and keeps its standard input open until then.
fn ending(mut child: Child) -> Outcome {
    let _input = child.stdin.take();
    child.wait_with_output().unwrap().into()
}

#[test]
fn a_timeout_ends_every_command_that_waits_for_its_input() {
    let scratch = Scratch::new();
    let (folder, page) = (scratch.path("out"), scratch.path("page.html"));
    let start = |name: &String| {
        let rest: &[&str] = match name.as_str() {
            "completions" | "manual" | "lsp" => return None,
            "mpc" => return Some(start(&["mpc", "load", "-", "--timeout", "0.1"], libc::SIG_DFL)),
            "equiv" => &["examples/lock.ded"],
            "check" => &["--html", &page],
            "certify" => &["--certificate", "c.json"],
            "conform" => &["--", "true"],
            "explain" => &["--trace", "trace.json", "--fact", "T"],
            "faults" => &["-Na,b"],
            "vectors" => &["--out", &folder],
            "verify" => &["--trace", "log.jsonl"],
            _ => &[],
        };
        Some(start(&[&[name, "-", "--timeout", "0.1"], rest].concat(), libc::SIG_DFL))
    };
    let children: Vec<_> = commands().iter().filter_map(start).collect();
    for child in children {
        ending(child).exits(3).complains("the time limit was reached");
    }
    assert!(scratch.read("page.html").contains("the time limit was reached"));
    assert!(files_in(scratch.path(""), "tmp").is_empty());
}

#[test]
fn the_limits_hold_while_a_program_is_read() {
    let scratch = Scratch::new();
    let huge = scratch.write("huge.ded", "R(1..1000000, 1..9). T(x) <- R(x, _).");
    for name in ["check", "emit"] {
        run(&[name, &huge, "--timeout=0.1"]).exits(3).complains("the time limit was reached");
        run(&[name, &huge, "--max-memory=40M"]).exits(3).complains("the memory limit was reached");
    }
}

#[test]
fn ctrl_c_ends_a_command_that_waits_for_its_input() {
    let mut child = start(&["-"], libc::SIG_DFL);
    feed(&mut child, "");
    interrupt(&child);
    ending(child).exits(3).complains("interrupted");
}

#[test]
fn ctrl_c_reports_what_is_known() {
    let endless = ["examples/paxos.ded", "--encoding", "literal", "--horizon", "300"];
    let child = start(&endless, libc::SIG_DFL);
    std::thread::sleep(Duration::from_secs(2));
    interrupt(&child);
    ending(child).exits(3).says("interrupted");
}

#[test]
fn an_ignored_ctrl_c_stays_ignored() {
    let mut child = start(&["-", "--horizon", "3"], libc::SIG_IGN);
    feed(&mut child, "T() <- Start(). #persist T. #output T.");
    interrupt(&child);
    feed(&mut child, "");
    Outcome::from(child.wait_with_output().unwrap()).exits(0);
}

#[test]
fn ctrl_c_ends_a_command_whose_output_nobody_reads() {
    let mut child = start(&PREFIXES, libc::SIG_DFL);
    let mut output = BufReader::new(child.stdout.take().unwrap());
    output.read_line(&mut String::new()).unwrap();
    interrupt(&child);
    ending(child).exits(3).complains("interrupted");
}

#[test]
fn a_listing_stops_at_a_closed_pipe() {
    let mut child = start(&PREFIXES, libc::SIG_DFL);
    let first = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert!(first.contains("prefix 1"), "{first}");
    assert_eq!(ending(child).exits(0).stderr, "");
}

#[test]
fn a_cancelled_call_leaves_nothing_working_and_the_next_one_succeeds() {
    let race = "#output T. #persist T. A() | x <- Id(x), Start(). B() | x <- Id(x), Start().
                T() <- A(), B().";
    let (race, paxos) = (Program::parse(race).unwrap(), include_str!("../../examples/paxos.ded"));
    let paxos = Program::parse(paxos).unwrap();
    for (encoding, stop) in [
        (Encoding::Tuned, Stop::Cancelled),
        (Encoding::Literal, Stop::Cancelled),
        (Encoding::Literal, Stop::Timeout),
    ] {
        let mut options = Options::default();
        (options.encoding, options.threads, options.horizon) = (encoding, 2, 4);
        let mut endless = options.clone();
        (endless.horizon, endless.limits) = (300, Limits::default());
        endless.limits.timeout = (stop == Stop::Timeout).then_some(Duration::from_millis(500));
        // Every thread that works for the call holds the options, and with them this flag.
        let (cancel, held) =
            (endless.limits.cancel.clone(), Arc::downgrade(&endless.limits.cancel));
        endless.progress =
            Progress::new(move |_| cancel.store(stop == Stop::Cancelled, Ordering::Relaxed));
        assert_eq!(check(&paxos, &endless).unwrap().stopped(), Some(stop));
        drop(endless);
        assert_eq!(held.strong_count(), 0);
        assert_eq!(check(&race, &options).unwrap().consistent(), Verdict::No);
    }
}
