//! What the Python half asks for, from its JSON.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use dedalus_sm::{
    CalmOptions, Encoding, Fact, Loader, Options, Policy, Semantics, Table, Topology,
};
use pyo3::prelude::*;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::failure::Failure;

pub(crate) fn parse<T: DeserializeOwned>(json: &str) -> Result<T, Failure> {
    // By way of a value, an error has no line or column, which would mean nothing to the caller.
    serde_json::from_str(json).and_then(serde_json::from_value).map_err(Failure::usage)
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Settings {
    horizon: Option<usize>,
    semantics: SemanticsName,
    encoding: EncodingName,
    threads: NonZeroUsize,
    max_outputs: Option<usize>,
    per_node: bool,
    max_int: Option<u32>,
    lose: usize,
    crash: usize,
    restart: usize,
    only: Vec<String>,
    fail_fast: bool,
    timeout: Option<f64>,
    max_memory: Option<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum SemanticsName {
    Causal,
    Sz,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum EncodingName {
    Tuned,
    Literal,
}

pub(crate) fn options(py: Python<'_>, json: &str) -> PyResult<Options> {
    let read = || {
        let (given, mut options): (Settings, _) = (parse(json)?, Options::default());
        options.horizon = given.horizon.unwrap_or(options.horizon);
        options.semantics = match given.semantics {
            SemanticsName::Causal => Semantics::Causal,
            SemanticsName::Sz => Semantics::Sz,
        };
        options.encoding = match given.encoding {
            EncodingName::Tuned => Encoding::Tuned,
            EncodingName::Literal => Encoding::Literal,
        };
        options.threads = given.threads.get();
        options.max_outputs = given.max_outputs.unwrap_or(options.max_outputs);
        (options.per_node, options.max_int) = (given.per_node, given.max_int);
        (options.lose, options.crash, options.restart) = (given.lose, given.crash, given.restart);
        (options.only, options.fail_fast) = (given.only, given.fail_fast);
        let timeout = given.timeout.map(Duration::try_from_secs_f64).transpose();
        options.limits.timeout = timeout.map_err(Failure::usage)?;
        options.limits.max_memory = given.max_memory;
        Ok(options)
    };
    read().map_err(|failure: Failure| failure.raised(py))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Reading {
    parts: Vec<Part>,
    constants: BTreeMap<String, String>,
    /// Each list with its node, unless it is for all.
    facts: Vec<(Option<String>, Vec<Fact>)>,
    tables: Vec<TableFile>,
    dialect: DialectName,
    nodes: Vec<String>,
    /// The scope of `calm`, if the program is read for that.
    scope: Option<Scope>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Part {
    File(PathBuf),
    Text(String),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct TableFile {
    relation: String,
    path: PathBuf,
    by_node: bool,
    header: Option<bool>,
    separator: Option<char>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
enum DialectName {
    Native,
    Molly,
    Transducer,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Scope {
    values: Option<NonZeroUsize>,
    nodes: Option<NonZeroUsize>,
    topology: Option<Topology>,
    max_facts: Option<usize>,
    policy: Option<Policy>,
    spec: Option<Part>,
    well_founded: bool,
    require: Vec<String>,
}

impl Reading {
    pub(crate) fn loader(self) -> Result<Loader, Failure> {
        if self.dialect != DialectName::Molly && !self.nodes.is_empty() {
            return Err(Failure::usage("`nodes` goes with Molly's dialect; here, use `#node`"));
        }
        let mut loader = self.parts.into_iter().fold(Loader::new(), Part::added);
        for (name, value) in self.constants {
            loader = loader.constant(name, value);
        }
        for (node, facts) in self.facts {
            loader = loader.facts(node.as_deref(), facts);
        }
        for TableFile { relation, path, by_node, header, separator } in self.tables {
            let table = Table::new(relation, path).by_node(by_node).separator(separator);
            loader = loader.table(header.into_iter().fold(table, Table::header));
        }
        loader = match self.dialect {
            DialectName::Native => loader,
            DialectName::Molly => loader.molly(self.nodes),
            DialectName::Transducer => loader.transducer(),
        };
        Ok(self.scope.into_iter().fold(loader, |loader, scope| loader.for_calm(&scope.into())))
    }
}

impl Part {
    fn added(loader: Loader, part: Self) -> Loader {
        match part {
            Self::File(path) => loader.file(path),
            Self::Text(text) => loader.text("<text>", text),
        }
    }
}

impl From<Scope> for CalmOptions {
    fn from(given: Scope) -> Self {
        let mut scope = Self::default();
        (scope.values, scope.nodes, scope.topology) = (given.values, given.nodes, given.topology);
        (scope.max_facts, scope.policy) = (given.max_facts, given.policy);
        scope.spec = given.spec.map(|part| Part::added(Loader::new(), part));
        (scope.well_founded, scope.require) = (given.well_founded, given.require);
        scope
    }
}
