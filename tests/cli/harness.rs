//! Runs the binary as a user would.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_dedalus-sm");
pub const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The binary with these arguments, set to run in the project's root and without colour.
pub fn command(arguments: &[&str]) -> Command {
    let mut command = Command::new(BINARY);
    command.args(arguments).current_dir(ROOT);
    command.env_remove("NO_COLOR").env_remove("CLICOLOR").env_remove("CLICOLOR_FORCE");
    command
}

/// Runs the binary in the project's root.
pub fn run(arguments: &[&str]) -> Outcome {
    run_with_input(arguments, "")
}

/// Runs the binary with the words of a line as its arguments.
pub fn run_words(line: &str) -> Outcome {
    run(&line.split_whitespace().collect::<Vec<_>>())
}

/// Runs the binary in the project's root, with `input` on its standard input.
pub fn run_with_input(arguments: &[&str], input: impl AsRef<[u8]>) -> Outcome {
    finish(&mut command(arguments), input)
}

/// Runs any command to its end, with `input` on its standard input.
pub fn finish(command: &mut Command, input: impl AsRef<[u8]>) -> Outcome {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let (mut stdin, input) = (child.stdin.take().unwrap(), input.as_ref());
    let output = std::thread::scope(|scope| {
        // A command may end without reading its input.
        scope.spawn(move || stdin.write_all(input).ok());
        child.wait_with_output().unwrap()
    });
    Outcome::from(output)
}

/// How a command ended, and what it wrote.
#[derive(Debug, PartialEq, Eq)]
pub struct Outcome {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl From<std::process::Output> for Outcome {
    fn from(output: std::process::Output) -> Self {
        Self {
            status: output.status.code().expect("the command was killed by a signal"),
            stdout: String::from_utf8(output.stdout).unwrap(),
            stderr: String::from_utf8(output.stderr).unwrap(),
        }
    }
}

impl Outcome {
    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, status, "\n{}{}", self.stdout, self.stderr);
        self
    }

    /// Standard output has these words, wherever its lines are broken.
    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(has_words(&self.stdout, words), "`{words}` is not in:\n{}", self.stdout);
        self
    }

    /// Standard error has these words, wherever its lines are broken.
    #[track_caller]
    pub fn complains(self, words: &str) -> Self {
        assert!(has_words(&self.stderr, words), "`{words}` is not in:\n{}", self.stderr);
        self
    }

    /// Standard output as one JSON value.
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:?}"))
    }

    /// Standard output as JSON Lines.
    #[track_caller]
    pub fn json_lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

fn has_words(text: &str, words: &str) -> bool {
    let spaced = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    spaced(text).contains(&spaced(words))
}

/// A folder for a test's own files, which is removed when it is dropped.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// The full path of `name` in the folder, as an argument.
    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().to_owned()
    }

    /// Writes a file, and gives its full path.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> String {
        fs::write(self.path(name), contents).unwrap();
        self.path(name)
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }
}

/// The files with this extension in a folder, sorted. A relative folder is one of the project.
pub fn files_in(folder: impl AsRef<Path>, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(Path::new(ROOT).join(&folder)).unwrap();
    let mut paths: Vec<_> =
        entries.map(|entry| folder.as_ref().join(entry.unwrap().file_name())).collect();
    paths.retain(|path| path.extension().is_some_and(|found| found == extension));
    paths.sort();
    paths
}
