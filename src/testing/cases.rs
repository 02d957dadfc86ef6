//! The programs of `tests/cases`, and what a separate implementation found for them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::Answers;
use crate::model::Network;
use crate::model::trace::{Output, wire};
use crate::program::Program;
use crate::query::Verdict;

/// A line of `expected.jsonl`.
#[derive(Debug, Deserialize)]
pub(crate) struct Expected {
    pub(crate) case: String,
    pub(crate) horizon: usize,
    consistent: String,
    tolerant: String,
    causal: Vec<wire::Output>,
    sz: Vec<wire::Output>,
}

/// A line of `prefixes.jsonl`: the numbers of distinct prefix traces.
#[derive(Debug, Deserialize)]
pub(crate) struct Prefixes {
    pub(crate) case: String,
    pub(crate) horizon: usize,
    pub(crate) causal: usize,
    pub(crate) sz: usize,
}

/// A line of `environment/expected.jsonl`.
#[derive(Debug, Deserialize)]
pub(crate) struct Environment {
    pub(crate) case: String,
    flags: Vec<String>,
    pub(crate) horizon: usize,
    causal: Vec<wire::Output>,
    pub(crate) properties: BTreeMap<String, String>,
}

impl Environment {
    pub(crate) fn faults(&self) -> Network {
        let count = |flag| {
            self.flags.chunks(2).find(|it| it[0] == flag).map_or(0, |it| it[1].parse().unwrap())
        };
        Network { lose: count("--lose"), crash: count("--crash"), restart: count("--restart") }
    }

    pub(crate) fn outputs(&self) -> BTreeSet<Output> {
        self.causal.iter().cloned().map(Output::from).collect()
    }
}

pub(crate) fn word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Yes => "yes",
        Verdict::No => "no",
        Verdict::Unknown => "unknown",
        Verdict::NotApplicable => "n/a",
    }
}

impl Expected {
    pub(crate) fn answers(&self) -> Answers {
        let outputs = |listed: &[wire::Output]| listed.iter().cloned().map(Output::from).collect();
        let verdict = |word: &str| match word {
            "yes" => Verdict::Yes,
            "no" => Verdict::No,
            "unknown" => Verdict::Unknown,
            "n/a" => Verdict::NotApplicable,
            _ => panic!("{word} is no verdict"),
        };
        Answers {
            consistent: verdict(&self.consistent),
            tolerant: verdict(&self.tolerant),
            causal: outputs(&self.causal),
            sz: outputs(&self.sz),
            properties: Vec::new(),
        }
    }
}

pub(crate) fn expected() -> Vec<Expected> {
    lines("expected.jsonl")
}

pub(crate) fn environment() -> Vec<Environment> {
    lines("environment/expected.jsonl")
}

pub(crate) fn prefixes() -> Vec<Prefixes> {
    lines("prefixes.jsonl")
}

pub(crate) fn load(case: &str) -> Program {
    Program::load(path(&format!("{case}.ded"))).unwrap_or_else(|errors| panic!("{errors}"))
}

fn path(file: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases").join(file)
}

fn lines<T: DeserializeOwned>(file: &str) -> Vec<T> {
    let text = std::fs::read_to_string(path(file)).expect("the file is in the repository");
    text.lines().map(|line| serde_json::from_str(line).expect("each line is a record")).collect()
}
