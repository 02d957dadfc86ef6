//! Finds, in a relaxed encoding that has no model, the first thing in the log that cannot be.
//!
//! The log is switched on piece by piece, in order of time: first what each step holds and sends,
//! with its receipts for free, and then that each receipt needs a message.

use itertools::Itertools;

use super::soft_constraints;
use crate::asp::Lit;
use crate::data::{Fact, Ordered};
use crate::encode::observed::{Encoding, StepAtoms};
use crate::model::trace::StepId;
use crate::query::Error;
use crate::solver::{Answer, Assignment, Solver};

pub(super) struct Blame {
    pub(super) at: StepId,
    /// The receipt that no message can serve. Without one, the step itself is impossible.
    pub(super) receipt: Option<Fact>,
    /// A run that fits all before it, and comes as near as it can.
    pub(super) model: Assignment,
}

/// `None` unless it is shown, within `conflicts`, that the whole log has no model.
pub(super) fn find(
    encoding: &Encoding,
    solver: &mut Solver,
    conflicts: Option<u32>,
) -> Result<Option<Blame>, Error> {
    let steps = encoding.steps.iter().flatten().filter(|step| step.enforced != Lit::TRUE);
    let steps = steps.ordered_by_key(|step| step.at).collect_vec();
    let requirements = steps.iter().flat_map(|&step| {
        step.receipts.iter().map(move |receipt| (receipt.required, step, Some(&receipt.fact)))
    });
    let switches: Vec<(Lit, &StepAtoms, _)> =
        steps.iter().map(|&step| (step.enforced, step, None)).chain(requirements).collect();
    let mut assumed = switches.iter().map(|(switch, ..)| *switch).collect_vec();
    if !matches!(solver.solve(&assumed, conflicts)?, Answer::NoModel) {
        return Ok(None);
    }

    assumed.insert(0, !encoding.escaped);
    let Answer::Model(mut model) = solver.solve(&assumed[..1], None)? else {
        return Err(Error::Internal("a log with nothing observed has no model".into()));
    };
    let (mut possible, mut impossible) = (0, switches.len());
    while impossible - possible > 1 {
        let middle = possible.midpoint(impossible);
        match solver.solve(&assumed[..=middle], None)? {
            Answer::Model(found) => (possible, model) = (middle, found),
            Answer::NoModel | Answer::Undecided => impossible = middle,
        }
    }
    assumed.truncate(possible + 1);
    let (_, step, receipt) = switches[possible];
    let soft = match receipt {
        Some(fact) => &encoding.copies[&(step.at.node, fact.clone())],
        None => &step.claims,
    };
    let model = soft_constraints::satisfy(solver, assumed, model, soft.iter().copied())?;
    Ok(Some(Blame { at: step.at, receipt: receipt.cloned(), model }))
}
