//! A closed pipe, a full disk and a path that cannot be written each end a command cleanly.

#![cfg(target_os = "linux")]

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Command, Stdio};

use crate::harness::{BINARY, Outcome, ROOT, Scratch, command, files_in, finish, run};

const PROGRAM: &str = "tests/cases/emptiness.ded";

/// Commands that print, each with its exit status.
const PRINTING: [(&[&str], i32); 8] = [
    (&["tests/cases/nonemptiness.ded", "--horizon", "4"], 1),
    (&[PROGRAM, "--horizon", "4", "--format", "json"], 0),
    (&["models", PROGRAM, "--horizon", "4"], 0),
    (&["emit", PROGRAM], 0),
    (&["run", PROGRAM], 0),
    (&["--help"], 0),
    (&["completions", "bash"], 0),
    (&["manual"], 0),
];

fn closed_pipe() -> Stdio {
    io::pipe().unwrap().1.into()
}

fn full_disk() -> Stdio {
    File::options().write(true).open("/dev/full").unwrap().into()
}

#[test]
fn a_closed_pipe_leaves_the_exit_status_as_it_is() {
    for (arguments, status) in PRINTING {
        let outcome = Outcome::from(command(arguments).stdout(closed_pipe()).output().unwrap());
        assert_eq!(outcome.exits(status).stderr, "");
    }
}

#[test]
fn a_result_that_cannot_be_written_is_never_a_pass() {
    for (arguments, _) in PRINTING {
        let outcome = Outcome::from(command(arguments).stdout(full_disk()).output().unwrap());
        outcome.exits(2).complains("cannot write to standard output");
    }
}

#[test]
fn an_error_that_cannot_be_shown_keeps_its_exit_status() {
    for stderr in [closed_pipe(), full_disk()] {
        Outcome::from(command(&["missing.ded"]).stderr(stderr).output().unwrap()).exits(2);
    }
}

#[test]
fn a_path_that_cannot_be_written_is_refused_before_any_result() {
    let scratch = Scratch::new();
    let file = scratch.write("notes", "mine");
    for folder in [file.clone(), format!("{file}/below")] {
        let outcome = run(&["run", PROGRAM, "--out", &folder]).exits(2).complains("cannot write");
        assert_eq!(outcome.stdout, "");
    }
    for page in [format!("{file}/page.html"), scratch.path("no/page.html")] {
        let outcome = run(&["run", PROGRAM, "--html", &page]).exits(2).complains("cannot write");
        assert_eq!(outcome.stdout, "");
    }
    assert_eq!(scratch.read("notes"), "mine");
}

#[test]
fn a_file_that_is_written_again_keeps_its_links_and_its_permissions() {
    let scratch = Scratch::new();
    let (page, link) = (scratch.write("page.html", ""), scratch.path("link.html"));
    fs::set_permissions(&page, fs::Permissions::from_mode(0o600)).unwrap();
    symlink(&page, &link).unwrap();
    run(&["run", PROGRAM, "--html", &link]).exits(0);
    assert!(fs::symlink_metadata(&link).unwrap().is_symlink());
    assert!(scratch.read("page.html").contains("</html>"));
    assert_eq!(fs::metadata(&page).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_write_that_fails_midway_leaves_the_older_file_whole() {
    let scratch = Scratch::new();
    let folder = scratch.path("out");
    let contents = || -> Vec<_> {
        files_in(&folder, "json").iter().map(|file| fs::read(file).unwrap()).collect()
    };
    run(&["run", PROGRAM, "--steps", "2", "--out", &folder]).exits(0);
    let before = contents();

    // A limit on the size of files stands in for a disk that fills up.
    let mut limited = Command::new("sh");
    limited.current_dir(ROOT).args(["-c", r#"trap '' XFSZ; ulimit -f 1; exec "$@""#, "sh", BINARY]);
    limited.args(["run", PROGRAM, "--steps", "200", "--out", &folder]);
    finish(&mut limited, "").exits(2).complains("cannot write");
    assert_eq!((before.len(), contents()), (1, before));
    assert!(files_in(&folder, "tmp").is_empty());
    run(&["run", PROGRAM, "--steps", "3", "--out", &folder]).exits(0);
}
