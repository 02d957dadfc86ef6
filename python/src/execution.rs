//! A run that Python makes by hand.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use dedalus_sm::{Fact, Limits, Message};
use pyo3::prelude::*;
use serde_json::{Value, json};

use crate::answer::Answer;
use crate::failure::Failure;
use crate::interrupt;
use crate::questions::Program;
use crate::settings::{self, parse};

#[pyclass(frozen, module = "dedalus_sm._native")]
pub(crate) struct Execution {
    program: dedalus_sm::Program,
    run: Arc<Mutex<dedalus_sm::Execution>>,
    limits: Limits,
}

#[pymethods]
impl Execution {
    #[new]
    fn new(py: Python<'_>, program: &Program, options: &str) -> PyResult<Self> {
        let options = settings::options(py, options)?;
        let run = Arc::new(Mutex::new(dedalus_sm::Execution::new(&program.0, &options)));
        Ok(Self { program: program.0.clone(), run, limits: options.limits })
    }

    fn trace(&self, py: Python<'_>) -> PyResult<Answer> {
        let program = self.program.clone();
        self.with(py, move |run| Ok(Answer::of_trace(&program, run.trace())))
    }

    fn in_flight(&self, py: Python<'_>) -> PyResult<String> {
        self.with(py, |run| Ok(Value::from_iter(run.in_flight().iter().map(wire)).to_string()))
    }

    fn deliver(&self, py: Python<'_>, message: String) -> PyResult<()> {
        self.with(py, move |run| Ok(run.deliver(&find(run, &message)?)?))
    }

    fn lose(&self, py: Python<'_>, message: String) -> PyResult<()> {
        self.with(py, move |run| Ok(run.lose(&find(run, &message)?)?))
    }

    fn crash(&self, py: Python<'_>, node: String) -> PyResult<()> {
        self.with(py, move |run| Ok(run.crash(&node)?))
    }

    fn restart(&self, py: Python<'_>, node: String) -> PyResult<()> {
        self.with(py, move |run| Ok(run.restart(&node)?))
    }

    fn offers(&self, py: Python<'_>, node: String, chosen: String) -> PyResult<String> {
        self.with(py, move |run| Ok(json!(run.offers(&node, &facts(&chosen)?)?).to_string()))
    }

    fn step(&self, py: Python<'_>, node: String, chosen: String) -> PyResult<String> {
        self.with(py, move |run| Ok(json!(run.step(&node, &facts(&chosen)?)?).to_string()))
    }
}

impl Execution {
    fn with<T: Send + 'static>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut dedalus_sm::Execution) -> Result<T, Failure> + Send + 'static,
    ) -> PyResult<T> {
        let (run, cancel) = (self.run.clone(), self.limits.cancel.clone());
        interrupt::run(py, &self.limits, move || {
            let mut run = run.lock().map_err(|_| Failure::panic())?;
            // A Ctrl-C during an earlier move does not stop this one.
            cancel.store(false, Ordering::Relaxed);
            work(&mut run)
        })
    }
}

fn facts(json: &str) -> Result<Vec<Fact>, Failure> {
    parse(json)
}

fn wire(message: &Message) -> Value {
    json!([message.to, message.fact, message.from])
}

fn find(run: &dedalus_sm::Execution, message: &str) -> Result<Message, Failure> {
    let (to, fact, from): (String, Fact, Option<(String, usize)>) = parse(message)?;
    let mut all = run.in_flight().into_iter();
    let found = all.find(|it| (&it.to, &it.fact, &it.from) == (&to, &fact, &from));
    found.ok_or_else(|| Failure::usage("that message is not in flight"))
}
