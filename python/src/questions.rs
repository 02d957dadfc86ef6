//! A program, and what can be asked of it.

use std::path::PathBuf;

use dedalus_sm::{Judgement, Limits, Log, Options, Output, Report, Semantics};
use pyo3::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::answer::{Answer, Traces, limit, word};
use crate::failure::Failure;
use crate::interrupt;
use crate::settings::{self, Reading, Scope, parse};

#[pyclass(frozen, module = "dedalus_sm._native")]
pub(crate) struct Program(pub(crate) dedalus_sm::Program);

#[pyfunction]
pub(crate) fn load(py: Python<'_>, reading: String) -> PyResult<Program> {
    let work = move || Ok(parse::<Reading>(&reading)?.loader()?.load()?);
    interrupt::run(py, &Limits::default(), work).map(Program)
}

/// What is said of a log, beside its steps.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Claims {
    ignore_keys: Vec<String>,
    complete: bool,
    drained: bool,
    partial: bool,
    properties: bool,
}

#[pymethods]
impl Program {
    fn nodes(&self) -> Vec<&str> {
        self.0.node_names().collect()
    }

    fn check(&self, py: Python<'_>, options: &str) -> PyResult<Answer> {
        self.ask(py, options, |program, it| Ok(report(program, dedalus_sm::check(program, it)?)))
    }

    fn prove(&self, py: Python<'_>, options: &str) -> PyResult<Answer> {
        self.ask(py, options, |program, it| Ok(report(program, dedalus_sm::prove(program, it)?)))
    }

    fn diff(&self, py: Python<'_>, options: &str) -> PyResult<Answer> {
        self.ask(py, options, |program, options| {
            let (found, mut traces) = (dedalus_sm::diff(program, options)?, Traces::of(program));
            found.runs().into_iter().flatten().for_each(|run| _ = traces.add(run));
            let summary =
                json!({ "differ": word(found.differ()), "stopped": limit(found.stopped()) });
            Ok(Answer::new(summary, traces, found))
        })
    }

    fn calm(&self, py: Python<'_>, scope: String, options: &str) -> PyResult<Answer> {
        self.ask(py, options, move |program, options| {
            let found = dedalus_sm::calm(program, &parse::<Scope>(&scope)?.into(), options)?;
            let summary = json!({
                "outcome": word(found.outcome()),
                "verdicts": Vec::from_iter(found.verdicts().map(|(name, it)| (name, word(it)))),
                "stopped": limit(found.stopped()),
            });
            Ok(Answer::new(summary, Traces::of(program), found))
        })
    }

    /// The answer, and the program that each repair gives.
    fn repair(&self, py: Python<'_>, options: &str) -> PyResult<(Answer, Vec<Self>)> {
        self.ask(py, options, |program, options| {
            let found = dedalus_sm::repair(program, options)?;
            let (diffs, mended): (Vec<_>, _) =
                found.iter().map(|(diff, it)| (diff, Self(it.clone()))).unzip();
            let summary = json!({ "outcome": word(found.outcome()), "diffs": diffs });
            Ok((Answer::new(summary, Traces::of(program), found), mended))
        })
    }

    /// The log is in the file at `path` if there is one, and otherwise in `text`.
    fn verify(
        &self,
        py: Python<'_>,
        path: Option<PathBuf>,
        text: String,
        claims: String,
        options: &str,
    ) -> PyResult<Answer> {
        self.ask(py, options, move |program, options| {
            let Claims { ignore_keys, complete, drained, partial, properties } = parse(&claims)?;
            let keys = Vec::from_iter(ignore_keys.iter().map(String::as_str));
            let log = match path {
                Some(path) => Log::load_ignoring(program, path, &keys)?,
                None => Log::parse_ignoring(program, &text, &keys)?,
            };
            let log = log.complete(complete).drained(drained).partial(partial);
            let log = log.with_properties(properties);
            let found = dedalus_sm::verify(&log, options.semantics, options)?;
            Ok(judgement(program, found, log.warnings()))
        })
    }

    fn verify_output(&self, py: Python<'_>, output: String, options: &str) -> PyResult<Answer> {
        self.ask(py, options, move |program, options| {
            let output = Output::parse(program, &output)?;
            let found = dedalus_sm::verify_output(program, &output, options.semantics, options)?;
            Ok(judgement(program, found, &[]))
        })
    }
}

impl Program {
    fn ask<T: Send + 'static>(
        &self,
        py: Python<'_>,
        options: &str,
        work: impl FnOnce(&dedalus_sm::Program, &Options) -> Result<T, Failure> + Send + 'static,
    ) -> PyResult<T> {
        let (program, options) = (self.0.clone(), settings::options(py, options)?);
        interrupt::run(py, &options.limits.clone(), move || work(&program, &options))
    }
}

fn report(program: &dedalus_sm::Program, report: Report) -> Answer {
    let mut traces = Traces::of(program);
    let [causal, sz] = [Semantics::Causal, Semantics::Sz].map(|semantics| {
        let listed = report.outputs(semantics).map(|(output, witness)| {
            json!([Vec::from_iter(output.facts_with_nodes()), traces.add(witness)])
        });
        json!({ "listed": Value::from_iter(listed), "complete": report.lists_all_outputs(semantics) })
    });
    let properties = report.properties().map(|(name, holds, witness)| {
        json!([name, word(holds), witness.map(|trace| traces.add(trace))])
    });
    let summary = json!({
        "outcome": word(report.outcome()),
        "consistent": word(report.consistent()),
        "tolerant": word(report.tolerant()),
        "confluent": word(report.confluent()),
        "properties": Value::from_iter(properties),
        "outputs": { "causal": causal, "sz": sz },
        "horizon": report.horizon(),
        "stopped": limit(report.stopped()),
    });
    Answer::new(summary, traces, report)
}

fn judgement(program: &dedalus_sm::Program, found: Judgement, warnings: &[String]) -> Answer {
    let mut traces = Traces::of(program);
    found.witness().into_iter().for_each(|run| _ = traces.add(run));
    let summary = json!({
        "outcome": word(found.outcome()),
        "accepted": word(found.accepted()),
        "properties": Vec::from_iter(found.properties().map(|(name, it)| (name, word(it)))),
        "first_unexplained": found.first_unexplained(),
        "unreceived": Vec::from_iter(found.unreceived()),
        "warnings": warnings,
    });
    Answer::new(summary, traces, found)
}
