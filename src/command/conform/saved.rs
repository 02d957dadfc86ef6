//! Reads a vector, such as a saved failure.

use serde::Deserialize;
use serde_json::Value;

use super::protocol::{Departure, Reply, Request, Step};
use crate::cli::status::Failure;
use crate::load::{JsonFile, Loader};
use crate::program::Program;
use crate::query::difference::Difference;

#[derive(Debug, Default)]
pub(crate) struct Vector {
    init: Value,
    pub(crate) steps: Vec<Step>,
    /// The reply that each step expects.
    pub(crate) replies: Vec<Option<Reply>>,
    /// What the runtime got wrong at the last step, if this is a failure.
    pub(crate) differences: Vec<Difference>,
}

#[derive(Deserialize)]
#[serde(expecting = r#"a line of a vector: {"send": …, "expect": …}"#)]
struct Line {
    send: Sent,
    #[serde(default)]
    expect: Value,
    #[serde(default)]
    differences: Vec<Departure>,
}

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "lowercase")]
enum Sent {
    Init(Value),
    Step(Step),
    End {},
}

impl Vector {
    pub(crate) fn read(file: &JsonFile) -> Result<Self, Failure> {
        let (mut vector, mut last) = (Self::default(), None);
        for line in file.values() {
            let (Line { send, expect, differences }, bytes) = line?;
            last = Some((matches!(send, Sent::End {}), bytes));
            match send {
                Sent::Init(init) => vector.init = init,
                Sent::Step(step) => {
                    vector.steps.push(step);
                    vector.replies.push(serde_json::from_value(expect).ok());
                    vector.differences = differences.into_iter().map(Into::into).collect();
                }
                Sent::End {} => {}
            }
        }
        let remedy = "give a whole file that `conform` or `vectors` wrote";
        match last {
            Some((false, bytes)) => {
                Err(file.error(bytes, "the vector stops before `end`", remedy).into())
            }
            _ if vector.steps.is_empty() => {
                Err(file.error(0..0, "this file has no step", remedy).into())
            }
            _ => Ok(vector),
        }
    }

    /// The program in its `source`, unless the vector was made with more than that text.
    pub(super) fn program(&self, name: &str) -> Option<Program> {
        let program =
            Loader::new().text(format!("{name}.ded"), self.init["source"].as_str()?).load().ok()?;
        let own = serde_json::to_value(Request::init(&program)).ok()?;
        ["rules", "nodes", "timed"].iter().all(|key| own[key] == self.init[key]).then_some(program)
    }

    pub(super) fn restarts(&self) -> usize {
        self.steps.iter().filter(|step| step.restarted).count()
    }
}
