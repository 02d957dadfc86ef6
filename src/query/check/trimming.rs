//! Shortens the witnesses that a reader will be shown.

use super::{Report, Witnessed};
use crate::cancel::CancelToken;
use crate::model::interpreter::Interpreter;
use crate::model::trace::{Semantics, Trace};
use crate::query::compare::plainer;
use crate::query::trim::trim;

impl Report {
    pub(super) fn trim(&mut self, cancel: &CancelToken) {
        if self.counterexample.is_none()
            && self.properties.iter().all(|judged| judged.witness.is_none())
        {
            return;
        }
        let (program, faults, per_node) = (&self.program, self.faults, self.per_node);
        let interpreter = Interpreter::new(program, self.max_int);
        for Witnessed { output, witness } in self.counterexample.iter_mut().flatten() {
            let keeps_output = |trace: &Trace| {
                trace.output(|relation| program.signature(relation).output, per_node) == *output
            };
            let trimmed = trim(&interpreter, witness.clone(), faults, &keeps_output, cancel);
            *witness = plainer(&interpreter, trimmed, faults);
            for (semantics, outputs) in
                [(Semantics::Causal, &mut self.causal), (Semantics::Sz, &mut self.sz)]
            {
                if let Some(listed) =
                    outputs.listed.iter_mut().find(|listed| listed.output == *output)
                {
                    listed.witness = Trace { semantics, node_traces: witness.node_traces.clone() };
                }
            }
        }
        for judged in &mut self.properties {
            let property = &program.properties()[judged.property];
            let satisfies = |trace: &Trace| interpreter.satisfies(trace, property).found.is_some();
            judged.witness = judged.witness.take().map(|witness| {
                let trimmed = trim(&interpreter, witness, faults, &satisfies, cancel);
                let plain = (trimmed.semantics == Semantics::Sz)
                    .then(|| plainer(&interpreter, trimmed.clone(), faults));
                plain.filter(satisfies).unwrap_or(trimmed)
            });
        }
    }
}
