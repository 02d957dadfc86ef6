//! A result of any kind, as Python holds it.

use std::sync::Arc;

use dedalus_sm::{Limits, Program, Stop, Trace, Verdict};
use pyo3::prelude::*;
use serde_json::Value;

use crate::interrupt;

/// The forms of a result that take work, and so are made only when they are asked for.
pub(crate) trait Forms: Send + Sync {
    fn text(&self) -> String;
    fn json(&self) -> String;
    fn svg(&self) -> Option<String>;
}

#[pyclass(frozen, module = "dedalus_sm._native")]
#[derive(Clone)]
pub(crate) struct Answer {
    /// The verdicts and the like, as JSON.
    #[pyo3(get)]
    summary: String,
    /// The summary refers to each by its position.
    #[pyo3(get)]
    traces: Vec<Answer>,
    forms: Arc<dyn Forms>,
}

#[pymethods]
impl Answer {
    fn text(&self, py: Python<'_>) -> PyResult<String> {
        self.made(py, |forms| forms.text())
    }

    fn json(&self, py: Python<'_>) -> PyResult<String> {
        self.made(py, |forms| forms.json())
    }

    fn svg(&self, py: Python<'_>) -> PyResult<Option<String>> {
        self.made(py, |forms| forms.svg())
    }
}

impl Answer {
    pub(crate) fn new(summary: Value, traces: Traces, forms: impl Forms + 'static) -> Self {
        Self { summary: summary.to_string(), traces: traces.all, forms: Arc::new(forms) }
    }

    pub(crate) fn of_trace(program: &Program, trace: &Trace) -> Self {
        Self::new(Value::Null, Traces::of(program), (program.clone(), trace.clone()))
    }

    fn made<T: Send + 'static>(&self, py: Python<'_>, make: fn(&dyn Forms) -> T) -> PyResult<T> {
        let forms = self.forms.clone();
        interrupt::run(py, &Limits::default(), move || Ok(make(&*forms)))
    }
}

/// The traces of one answer.
pub(crate) struct Traces {
    program: Program,
    all: Vec<Answer>,
}

impl Traces {
    pub(crate) fn of(program: &Program) -> Self {
        Self { program: program.clone(), all: Vec::new() }
    }

    /// Returns its position.
    pub(crate) fn add(&mut self, trace: &Trace) -> usize {
        self.all.push(Answer::of_trace(&self.program, trace));
        self.all.len() - 1
    }
}

macro_rules! forms {
    ($($result:ident),*) => {$(
        impl Forms for dedalus_sm::$result {
            fn text(&self) -> String {
                self.to_string()
            }

            fn json(&self) -> String {
                self.to_json()
            }

            fn svg(&self) -> Option<String> {
                self.to_svg()
            }
        }
    )*};
}

forms!(Report, Judgement, Difference, CalmReport);

impl Forms for dedalus_sm::Repairs {
    fn text(&self) -> String {
        self.to_string()
    }

    fn json(&self) -> String {
        self.to_json()
    }

    fn svg(&self) -> Option<String> {
        None
    }
}

impl Forms for (Program, Trace) {
    fn text(&self) -> String {
        self.1.to_text(&self.0).expect("the trace is of this program")
    }

    fn json(&self) -> String {
        self.1.to_json()
    }

    fn svg(&self) -> Option<String> {
        self.1.to_svg(&self.0)
    }
}

/// As the JSON formats spell it. A verdict that is not known here is no pass.
pub(crate) fn word(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Yes => "yes",
        Verdict::No => "no",
        Verdict::NotApplicable => "n/a",
        _ => "unknown",
    }
}

pub(crate) fn limit(stop: Option<Stop>) -> Option<&'static str> {
    stop.map(|stop| match stop {
        Stop::Timeout => "timeout",
        Stop::Memory => "memory",
        _ => "interrupted",
    })
}
