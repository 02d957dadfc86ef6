//! No file of the user's is lost, and no earlier result stays beside the new ones.

#![cfg(target_os = "linux")]

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::process::Command;

use crate::conform::RUNTIME;
use crate::harness::{BINARY, Outcome, ROOT, Scratch, command, finish};

const RACE: &str = r#"
#input R/0. #output both.
a() | y <- Start(), Id(y), not R().
b() | y <- Start(), Id(y).
both() <- a(), b().
#persist both.
#never "joins": finally not both().
"#;

/// A folder with `race.ded`, which is inconsistent, and `fix.ded`, which mends it.
fn project() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("race.ded", RACE);
    scratch.write("fix.ded", "#persist a, b.");
    scratch
}

/// The binary with a line of words, in the folder. `RUNTIME` stands for the example runtime.
fn within(scratch: &Scratch, line: &str) -> Command {
    let runtime = format!("{ROOT}/{RUNTIME}");
    let words = line.split(' ').map(|word| if word == "RUNTIME" { &runtime } else { word });
    let mut command = command(&words.collect::<Vec<_>>());
    command.current_dir(scratch.path(""));
    command
}

fn run(scratch: &Scratch, line: &str) -> Outcome {
    finish(&mut within(scratch, line), "")
}

/// The command is refused before it has any result, and leaves `file` as it is.
#[track_caller]
fn spares(scratch: &Scratch, line: &str, file: &str, reason: &str) {
    let before = scratch.read(file);
    assert_eq!(run(scratch, line).exits(2).complains(reason).stdout, "", "{line}");
    assert_eq!(scratch.read(file), before, "{line}");
}

/// The names in a folder, but for the manifest's.
fn names(scratch: &Scratch, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(scratch.path(folder)).unwrap();
    let mut names: Vec<_> =
        entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.retain(|name| name != ".dedalus-sm-saved");
    names.sort();
    names
}

#[test]
fn a_file_of_the_users_is_never_replaced() {
    let writers = [
        ("race.ded --out .", "counterexample-2.json"),
        ("race.ded --out .", "property-joins.json"),
        ("diff race.ded --out .", "run-1.json"),
        ("diff race.ded --prefix --horizon 2 --out .", "only-sz-3.json"),
        ("models race.ded --out .", "model-2.json"),
        ("run race.ded --seed 4 --out .", "seed-4.json"),
        ("verify race.ded --trace mine.json --out .", "witness.json"),
        ("vectors race.ded --out .", "vector-0010.jsonl"),
        ("conform race.ded --out . -- true", "race.jsonl"),
        ("calm race.ded --out .", "consistent.ded"),
        ("manual --out .", "dedalus-sm-run.1"),
        ("race.ded --html rules.dedalus", "rules.dedalus"),
        ("race.ded --html index.html", "index.html"),
        ("race.ded --out .", ".dedalus-sm-saved"),
    ];
    let trace = run(&project(), "run race.ded --format json").stdout;
    for (line, file) in writers {
        let scratch = project();
        scratch.write("mine.json", &trace);
        scratch.write(file, if file.ends_with("html") { "<!DOCTYPE html>\n" } else { &trace });
        spares(&scratch, line, file, "did not save there");
        assert!(names(&scratch, "").len() <= 4, "{line}");
    }
}

#[test]
fn an_empty_file_and_one_of_ours_are_replaced() {
    let scratch = project();
    for (line, file) in [
        ("run race.ded --html page.html", "page.html"),
        ("run race.ded --out .", "seed-0.json"),
        ("manual --out .", "dedalus-sm.1"),
    ] {
        scratch.write(file, "");
        run(&scratch, line).exits(0);
        assert_ne!(scratch.read(file), "");
        run(&scratch, line).exits(0);
    }
}

#[test]
fn a_file_that_is_read_is_never_written_by_any_path() {
    let (scratch, read) = (project(), "reads that file");
    run(&scratch, "run race.ded --out .").exits(0);
    run(&scratch, "verify race.ded --trace seed-0.json --out w").exits(0);
    symlink("w/witness.json", scratch.path("soft.json")).unwrap();
    fs::hard_link(scratch.path("w/witness.json"), scratch.path("hard.json")).unwrap();
    for log in ["w/witness.json", "w/../w/witness.json", "soft.json", "hard.json"] {
        spares(&scratch, &format!("verify race.ded --trace {log} --out w"), "w/witness.json", read);
    }
    let mut redirected = within(&scratch, "verify race.ded --trace - --out w");
    redirected.stdin(File::open(scratch.path("w/witness.json")).unwrap());
    Outcome::from(redirected.output().unwrap()).exits(2).complains(read);

    run(&scratch, "calm race.ded --out c").exits(1);
    spares(&scratch, "calm c/consistent.ded --out c", "c/consistent.ded", read);

    scratch.write("empty.txt", "");
    scratch.write("outer.ded", "#include \"empty.txt\".");
    spares(&scratch, "race.ded outer.ded --html empty.txt", "empty.txt", read);
}

#[test]
fn the_earlier_results_of_a_command_are_removed_and_no_others() {
    let scratch = project();
    run(&scratch, "race.ded --out runs").exits(1);
    run(&scratch, "models race.ded --out runs").exits(0);
    for copy in ["runs/counterexample-3.json", "runs/property-mine.json"] {
        scratch.write(copy, scratch.read("runs/counterexample-1.json"));
    }
    run(&scratch, "race.ded fix.ded --out runs").exits(0).complains("Removed 5 earlier results");
    let left = ["causal-1", "counterexample-3", "model-1", "model-2", "property-mine", "sz-1"];
    assert_eq!(names(&scratch, "runs"), left.map(|stem| format!("{stem}.json")));
}

#[test]
fn every_command_removes_its_earlier_results() {
    let reruns: [(_, _, &[&str]); 6] = [
        ("diff race.ded --out d", "diff race.ded fix.ded --out d", &[]),
        ("models race.ded --out d", "models race.ded -n 1 --out d", &["model-1.json"]),
        ("run race.ded --out d", "run race.ded --seed 1 --out d", &["seed-1.json"]),
        (
            "vectors race.ded --out d",
            "vectors race.ded -n 1 --format itf --out d",
            &["vector-0001.itf.json"],
        ),
        (
            "verify race.ded --output none.json --out d",
            "verify race.ded fix.ded --output none.json --out d",
            &[],
        ),
        (
            "conform race.ded --out d -- python3 RUNTIME --bug drop-to-self",
            "conform race.ded -n 1 --out d -- python3 RUNTIME",
            &[],
        ),
    ];
    for (first, second, left) in reruns {
        let scratch = project();
        scratch.write("none.json", "[]");
        run(&scratch, first);
        assert_ne!(names(&scratch, "d"), left, "{first}");
        run(&scratch, second);
        assert_eq!(names(&scratch, "d"), left, "{second}");
    }
}

#[test]
fn the_default_folder_keeps_the_failures_of_other_programs() {
    let scratch = project();
    scratch.write("other.ded", RACE);
    run(&scratch, "conform race.ded -- python3 RUNTIME --bug drop-to-self").exits(1);
    run(&scratch, "conform other.ded -- python3 RUNTIME --bug drop-to-self").exits(1);
    run(&scratch, "conform other.ded -- false").exits(3);
    run(&scratch, "conform race.ded -n 1 -- python3 RUNTIME").exits(0);
    assert_eq!(names(&scratch, "conform-failures"), ["other.jsonl"]);
}

#[test]
fn a_result_that_was_edited_is_the_users() {
    let scratch = project();
    run(&scratch, "run race.ded --out d").exits(0);
    scratch.write("d/seed-0.json", scratch.read("d/seed-0.json").replace("causal", "sz"));
    spares(&scratch, "run race.ded --out d", "d/seed-0.json", "has changed since");
    run(&scratch, "run race.ded --seed 1 --out d").exits(0);
    assert_eq!(names(&scratch, "d"), ["seed-0.json", "seed-1.json"]);
}

#[test]
fn a_link_to_a_result_that_was_moved_away_is_not_written_through() {
    let scratch = project();
    run(&scratch, "run race.ded --out d").exits(0);
    fs::rename(scratch.path("d/seed-0.json"), scratch.path("kept.json")).unwrap();
    symlink("../kept.json", scratch.path("d/seed-0.json")).unwrap();
    spares(&scratch, "run race.ded --steps 3 --out d", "kept.json", "did not save there");
}

#[test]
fn commands_may_share_a_folder_at_the_same_time() {
    let scratch = project();
    for _ in 0..4 {
        std::thread::scope(|scope| {
            for (name, status) in [("check", 1), ("models", 0), ("diff", 1), ("run", 0)] {
                let (scratch, line) = (&scratch, format!("{name} race.ded --horizon 3 --out d"));
                scope.spawn(move || run(scratch, &line).exits(status));
            }
        });
    }
}

#[test]
fn the_temporary_file_of_a_killed_run_is_removed_and_that_of_a_living_one_is_not() {
    for flag in ["--out d", "--html d/page.html"] {
        let scratch = project();
        fs::create_dir(scratch.path("d")).unwrap();
        // The system kills a process that passes the limit on the size of files.
        let line = format!("run race.ded --steps 200 {flag}");
        let mut killed = Command::new("sh");
        killed.args(["-c", r#"ulimit -c 0; ulimit -f 1; exec "$@""#, "sh", BINARY]);
        killed.args(line.split(' ')).current_dir(scratch.path("")).output().unwrap();
        let [left] = &names(&scratch, "d")[..] else { panic!("{:?}", names(&scratch, "d")) };

        let living = File::open(scratch.path(&format!("d/{left}"))).unwrap();
        living.lock().unwrap();
        run(&scratch, &line).exits(0);
        assert!(names(&scratch, "d").contains(left));
        living.unlock().unwrap();
        run(&scratch, &line).exits(0);
        assert!(!names(&scratch, "d").contains(left));
    }
}

#[test]
fn a_page_may_go_into_the_folder_of_out() {
    let scratch = project();
    run(&scratch, "run race.ded --out k/runs --html k/x.html").exits(0);
    run(&scratch, "run race.ded --out m --html ./m/x.html").exits(0);
    assert_eq!(names(&scratch, "m"), ["seed-0.json", "x.html"]);
    assert_eq!(run(&scratch, "run race.ded --out n --html n").exits(2).stdout, "");
    run(&scratch, "run race.ded --html nodir/x.html")
        .exits(2)
        .complains("No such file or directory");
}
