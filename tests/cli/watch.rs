//! `--watch`. The tests wait for what it prints, and never for a time.

use std::fs;
use std::io::{self, BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use crate::harness::{Scratch, command, run, run_with_input};

/// A test that waits so long has hung.
const HUNG: Duration = Duration::from_secs(120);

struct Watch {
    process: Child,
    /// Those of standard output and standard error.
    lines: Receiver<String>,
}

impl Watch {
    fn start(arguments: &[&str]) -> Self {
        let ((reader, writer), (sender, lines)) = (io::pipe().unwrap(), mpsc::channel());
        let mut command = command(&[arguments, &["--watch"]].concat());
        command.stdin(Stdio::null()).stdout(writer.try_clone().unwrap()).stderr(writer);
        thread::spawn(move || {
            BufReader::new(reader).lines().try_for_each(|it| sender.send(it.unwrap()))
        });
        Self { process: command.spawn().unwrap(), lines }
    }

    /// What it prints up to a line with these words.
    #[track_caller]
    fn until(&self, words: &str) -> String {
        let mut text = String::new();
        while !text.contains(words) {
            text +=
                &self.lines.recv_timeout(HUNG).unwrap_or_else(|_| panic!("no `{words}`:\n{text}"));
            text += "\n";
        }
        text
    }

    fn stop(&mut self) -> Option<i32> {
        if self.process.try_wait().unwrap().is_none() {
            // SAFETY: the child has not been waited for, so the number is still its own.
            unsafe { libc::kill(self.process.id().cast_signed(), libc::SIGTERM) };
        }
        self.process.wait().unwrap().code()
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.stop();
    }
}

/// Saves a file as editors do, so that no run reads half of it.
fn save(scratch: &Scratch, name: &str, text: &str) {
    fs::rename(scratch.write("draft", text), scratch.path(name)).unwrap();
}

#[test]
fn it_runs_again_when_the_program_an_include_or_a_table_changes() {
    let scratch = Scratch::new();
    let program = scratch.write("a.ded", "#include \"b.ded\". T(x + y) <- R(x), S(y).");
    let table = format!("S={}", scratch.write("s.csv", "10\n"));
    let mut watch = Watch::start(&[&program, "--facts", &table]);
    assert!(watch.until("exit status 2").contains("cannot read"));
    save(&scratch, "b.ded", "R(1).");
    assert!(watch.until("exit status 0. Watching 3 files").contains("{T(11)}"));
    save(&scratch, "s.csv", "20\n");
    let text = watch.until("exit status 0");
    assert!(text.contains("s.csv has changed.") && text.contains("{T(21)}"), "{text}");
    save(&scratch, "a.ded", "T(y) <- S(y).");
    assert!(watch.until("exit status 0. Watching 2 files").contains("{T(20)}"));
    assert_eq!(watch.stop(), Some(3), "a watch gives no verdict");
}

#[test]
fn a_change_cancels_the_run_before() {
    let scratch = Scratch::new();
    let program = scratch.write("a.ded", "#input R/2. #output T. T(x, y) <- R(x, y), not R(y, x).");
    let watch =
        Watch::start(&["calm", &program, "--values", "3", "--nodes", "3", "--threads", "1"]);
    watch.until("distributions");
    save(&scratch, "a.ded", "T(");
    let text = watch.until("The run ended");
    assert!(text.contains("the run before is cancelled") && text.contains("status 2"), "{text}");
}

#[test]
fn what_cannot_be_read_twice_is_refused() {
    run_with_input(&["-", "--watch"], "T(x) <- Id(x).").exits(2).complains("must be a plain file");
    run(&["fmt", "examples", "--watch"]).exits(2).complains("leave out `--watch`");
    run(&["completions", "bash", "--watch"]).exits(2).complains("leave out `--watch`");
}

#[test]
fn a_new_file_in_a_folder_is_a_change() {
    let (scratch, elsewhere) = (Scratch::new(), Scratch::new());
    scratch.write("a.ded", "R(1).\n");
    let watch = Watch::start(&["fmt", "--check", &scratch.path("")]);
    watch.until("exit status 0");
    fs::rename(elsewhere.write("b.ded", "R( 1 )."), scratch.path("b.ded")).unwrap();
    assert!(watch.until("exit status 1").contains("b.ded"));
}
