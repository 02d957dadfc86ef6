//! `calm --shard` and `--merge`, alone and under GNU parallel.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;
use std::{env, fs};

use crate::harness::{BINARY, Outcome, ROOT, Scratch, finish, run};

const SEARCH: [&str; 4] = ["calm", "examples/calm/difference.ded", "--nodes", "2"];

fn part(scratch: &Scratch, name: &str, flags: &[&str]) -> String {
    scratch.write(name, run(&[&SEARCH, flags].concat()).exits(0).stdout)
}

fn merge(arguments: &[&str]) -> Outcome {
    run(&[&["calm", "--merge"], arguments].concat())
}

#[test]
fn a_merge_gives_the_report_and_the_status_of_one_run() {
    let scratch = Scratch::new();
    let required = ["--require", "sound"];
    let [one, two] = ["1/2", "2/2"]
        .map(|shard| part(&scratch, &shard[..1], &[&required[..], &["--shard", shard]].concat()));
    let whole = run(&[&SEARCH[..], &required].concat()).exits(1);
    assert_eq!(merge(&[&two, &one]).exits(1).stdout, whole.stdout);
    merge(&[&one, &two, "--require", "consistent"]).exits(0);
    merge(&[&one, &two, "--nodes", "2", "--horizon", "10"]).exits(1);
    for flag in ["--values", "--nodes", "--max-facts", "--horizon", "--lose", "--crash"] {
        merge(&[&one, &two, flag, "3"]).exits(2).complains(&format!("with another `{flag}`"));
    }
    merge(&[&one, &two, "--encoding", "literal"]).exits(2).complains("another `--encoding`");
    let lossy = part(&scratch, "lossy", &["--shard", "1/1", "--lose", "1", "--values", "1"]);
    merge(&[&lossy, "--lose", "0"]).exits(2).complains("another `--lose`");
    merge(&[&one, &two, "--const", "n=1"]).exits(2);
}

#[test]
fn a_merge_refuses_any_other_set_of_parts() {
    let scratch = Scratch::new();
    let one = part(&scratch, "one", &["--shard", "1/2"]);
    let with = |flags: &[&str]| merge(&[&one, &part(&scratch, "two", flags)]).exits(2);
    merge(&[&one]).exits(2).complains("shard 2/2 is missing");
    with(&["--shard", "1/2"]).complains("shard 1/2 is repeated");
    with(&["--shard", "2/3"]).complains("number of shards");
    with(&["--shard", "2/2", "--values", "1"]).complains("`--values`");
    with(&["--shard", "2/2", "--horizon", "9"]).complains("`--horizon`");

    let two = run(&[&SEARCH[..], &["--shard", "2/2"]].concat()).stdout;
    let edited = |text: &str| merge(&[&one, &scratch.write("two", text)]).exits(2);
    edited(&two.replace("not seenS", "seenS")).complains("they differ in their program");
    edited(&scratch.read("one").replace("1/2", "2/2")).complains("run its shard again");
    edited(&two[..two.len() / 2]).complains("cut short");
    edited("").complains("empty");
}

#[test]
fn a_shard_that_is_out_of_range_or_stopped_leaves_no_part() {
    for shard in ["0/2", "3/2", "1", "1/0"] {
        run(&[&SEARCH[..], &["--shard", shard]].concat()).exits(2).complains("such as 2/8");
    }
    let stopped = run(&[&SEARCH[..], &["--shard", "1/2", "--timeout", "0"]].concat()).exits(3);
    assert_eq!(stopped.stdout, "");
}

/// Runs the manual's own lines, with a `dedalus-sm` that logs its calls and is killed once.
#[test]
fn the_recipe_for_gnu_parallel_reruns_only_a_killed_part() {
    let manual = fs::read_to_string(format!("{ROOT}/docs/calm.md")).unwrap();
    let recipe = manual.split("```sh\n").nth(1).unwrap().split("```").next().unwrap();
    let scratch = Scratch::new();
    fs::copy(format!("{ROOT}/{}", SEARCH[1]), scratch.path("program.ded")).unwrap();
    let wrapper = format!(
        "#!/bin/sh\necho \"$*\" >> calls\n\
         case \"$*\" in *3/8) mkdir killed 2> /dev/null && kill -KILL $$;; esac\n\
         exec '{BINARY}' \"$@\"\n"
    );
    let wrapper = scratch.write("dedalus-sm", wrapper);
    fs::set_permissions(wrapper, fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", scratch.path(""), env::var("PATH").unwrap());
    let follow = || {
        let mut shell = Command::new("sh");
        shell.args(["-c", recipe]).current_dir(scratch.path(""));
        finish(shell.env("PATH", &path).env("HOME", scratch.path("")), "")
    };
    follow().exits(2).complains("3.json");
    follow().exits(0).says("Holds within the scope");
    assert_eq!(scratch.read("calls").matches("--shard").count(), 8 + 1);
}

#[test]
fn a_part_that_does_not_say_what_it_covered_is_not_taken_on_trust() {
    let scratch = Scratch::new();
    let search = ["calm", "examples/calm/closure.ded", "--shard", "1/1"];
    let mut part = run(&search).exits(0).json();
    merge(&[&scratch.write("new", part.to_string()), "--require", "tolerant"]).exits(0);
    part["question"].as_object_mut().unwrap().remove("context").unwrap();
    let old = scratch.write("old", part.to_string());
    merge(&[&old]).exits(0);
    merge(&[&old, "--require", "tolerant"]).exits(3).says("run the shards again");
}

#[test]
fn a_shard_with_no_case_gives_no_part_after_a_limit() {
    let scratch = Scratch::new();
    let timer = "#input R/1. #output T. #persist T. c(0) <- Start().
                 c(n + 1)@next <- c(n), n < 12. T(x) <- R(x), c(12).";
    let timer = scratch.write("timer.ded", timer);
    assert_eq!(run(&["calm", &timer, "--shard", "9/9", "--timeout", "0"]).exits(3).stdout, "");
}
