//! The plan that a saved vector describes.

use itertools::Itertools;

use super::execution::{Execution, Move};
use super::plan::{Candidate, Plan};
use super::wire::Step;
use crate::cancel::CancelToken;
use crate::data::Value;
use crate::model::interpreter::Interpreter;
use crate::query::Error;

impl Plan {
    /// The one schedule with these steps. What they should give is worked out anew, so a vector
    /// outlives small changes to its program.
    pub(super) fn replay(
        interpreter: &Interpreter,
        steps: &[Step],
        cancel: &CancelToken,
    ) -> Result<Self, Error> {
        let mut execution = Execution::new(interpreter.program());
        let mut candidate = Candidate::default();
        for step in steps {
            cancel.check()?;
            let next = possible(interpreter, &execution, step).map_err(|cause| {
                let node = Value::from(&*step.node);
                Error::Option(format!(
                    "the saved schedule does not fit the program at step {} of {node}: {cause}",
                    step.step
                ))
            })?;
            if !candidate.take(interpreter, &mut execution, next)? {
                break;
            }
        }
        Ok(Self::of(interpreter, [candidate]))
    }
}

fn possible(interpreter: &Interpreter, execution: &Execution, step: &Step) -> Result<Move, String> {
    let node = interpreter.program().node_id(Value::from(&*step.node));
    let node = node.ok_or("there is no such node")?;
    if execution.clock(node).raw() != step.step {
        return Err(format!("its next step is {}", execution.clock(node)));
    }
    let received = step.received.iter().map(|fact| fact.0.clone()).sorted().dedup().collect_vec();
    match received.iter().find(|fact| !execution.is_in_flight(node, fact)) {
        Some(fact) => Err(format!("{fact} is not in flight to it")),
        None => Ok(Move { node, received }),
    }
}
